use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use clap::Args;

use super::flags::{DetailFlags, RondoFlags};
use super::perform::{Part, Performance, Performed};
use super::reports::ReportFlags;
use super::setup::Setup;
use super::signals::Signals;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::sync::lock;
use crate::engine::{Coverage, Event, EventSink, Options, RunStatus, Snapshots};
use crate::mcp::Cassette;
use crate::project::{self, DataRows, LoadedRondo, Shard, Watch};
use crate::report::{
    self, BOLD, CassetteFile, CassetteWriter, Console, DIM, OtlpExporter, Report, TextReport, Transcriber,
    Transcript, WriteOutcome, one_line, pluralize,
};
use crate::syntax::TagFilter;

#[derive(Args)]
pub struct Play {
    /// Rondos, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    inputs: RondoFlags,
    /// Play once for each row of this CSV, TSV, JSON or JSON Lines file
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// Run only the steps with one of these tags (repeatable, or with commas)
    #[arg(long, value_delimiter = ',')]
    tags: Vec<String>,
    /// Leave out the steps with one of these tags
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    skip_tags: Vec<String>,
    /// Check the rondo and show what each step would send, starting nothing
    #[arg(long, conflicts_with_all = ["snapshot", "update", "coverage", "min_coverage"])]
    dry_run: bool,
    /// Refuse tools that the server does not mark read-only
    #[arg(long)]
    safe: bool,
    /// Run the remaining steps after a failure
    #[arg(long)]
    keep_going: bool,
    /// Compare each call's output with its `result`
    #[arg(long)]
    snapshot: bool,
    /// Record each call's output as its `result`
    #[arg(long, conflicts_with_all = ["snapshot", "data", "watch"])]
    update: bool,
    /// How many rondos to play side by side
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Play only part I of N, counted from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Play again when a rondo, motif, data file or plugin changes
    #[arg(long)]
    watch: bool,
    /// Show which of each server's tools were called, and which were checked
    #[arg(long)]
    coverage: bool,
    /// Fail unless this share of each server's tools was called
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    min_coverage: Option<f64>,
    /// Write the exchanges with the servers to this cassette
    #[arg(long, value_name = "FILE", conflicts_with_all = ["replay", "dry_run"])]
    record: Option<PathBuf>,
    /// Play from this cassette, with no server and no credentials
    #[arg(long, value_name = "FILE", conflicts_with_all = ["redirects", "dry_run"])]
    replay: Option<PathBuf>,
    #[command(flatten)]
    reports: ReportFlags,
    #[command(flatten)]
    detail: DetailFlags,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').parse() {
        Ok(share) if 0.0 < share && share < 1.0 && !text.ends_with('%') => {
            Err("it is in percent; write 80 for four fifths")
        }
        Ok(percent @ 0.0..=100.0) => Ok(percent),
        _ => Err("expected a number from 0 to 100"),
    }
}

/// Where one rondo, or the suite as a whole, reports to.
struct Outlet {
    console: Arc<Console>,
    events: EventSink,
    transcript: Arc<Mutex<Transcript>>,
}

impl Play {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let mut signals = Signals::listen();
        let inputs = || self.data.iter().chain(&self.replay).chain(self.inputs.environment.files());
        let mut taken: Vec<&Path> = self.paths.iter().chain(inputs()).map(PathBuf::as_path).collect();
        if let Some(cassette) = &self.record {
            files::ensure_writable(cassette, &taken)?;
            Cassette::ensure_overwritable(cassette)?;
            taken.push(cassette);
        }
        self.reports.plan().validate(&taken)?;
        loop {
            let mut watch = self.watch.then(|| Watch::new(&self.paths, inputs().cloned().collect()));
            let status = self.once(console, &mut signals, watch.as_mut()).await;
            let Some(watch) = watch.filter(|_| status != RunStatus::Interrupted) else { return Ok(status) };
            console.err(&format!("{DIM}Waiting for a change. Ctrl-C ends this.{DIM:#}\n\n"));
            tokio::select! {
                () = watch.change() => {}
                () = signals.next() => return Ok(RunStatus::Interrupted),
            }
        }
    }

    async fn once(
        &self,
        console: &Arc<Console>,
        signals: &mut Signals,
        watch: Option<&mut Watch>,
    ) -> RunStatus {
        let collector = OtlpExporter::from_environment(
            &self.inputs.environment.load().unwrap_or_else(|_| Environment::default()),
        );
        let keeps_transcript = self.reports.plan().needs_transcript() || matches!(collector, Ok(Some(_)));
        let tape = self.record.as_deref().map(CassetteFile::new);
        let outlet = |console: Arc<Console>| self.outlet(console, keeps_transcript, tape.as_ref());
        let (whole, mut outlets) = (outlet(console.clone()), Vec::new());
        let say = |diagnostic: Diagnostic| (whole.events)(&Event::Diagnostic(&diagnostic));

        let mut performed = Performed::default();
        match self.read(&whole.events, watch).await {
            Err(diagnostics) => diagnostics.into_iter().for_each(say),
            Ok((setup, scores, data)) => {
                let is_crowded = self.jobs.get() > 1 && scores.len() > 1;
                outlets.extend(
                    scores
                        .iter()
                        .map(|_| outlet(if is_crowded { console.buffered() } else { console.clone() })),
                );
                let parts: Vec<Part> = scores
                    .iter()
                    .zip(&outlets)
                    .map(|(score, outlet)| Part { score, events: outlet.events.clone() })
                    .collect();
                let on_turn = |index: usize| {
                    if index > 0
                        && self.reports.plan().stdout_is_text()
                        && self.detail.get().verbosity != report::Verbosity::Quiet
                    {
                        console.out("\n");
                    }
                    outlets[index].console.release_buffer();
                };
                performed = Performance { setup: &setup, data: data.as_ref(), jobs: self.jobs.get() }
                    .give(&parts, signals, on_turn)
                    .await;
            }
        }
        if performed.summary.status != RunStatus::Invalid {
            tape.iter()
                .filter(|_| performed.summary.status == RunStatus::Passed)
                .for_each(|tape| tape.create());
            let mut failures = self.sum_up(&performed, console);
            failures.extend(tape.as_ref().and_then(|tape| tape.error()));
            performed.summary.status = performed.summary.status.max(if failures.is_empty() {
                RunStatus::Passed
            } else {
                RunStatus::Failed
            });
            failures.into_iter().for_each(say);
        }

        let mut transcript = Transcript::default();
        for outlet in [&whole].into_iter().chain(&outlets) {
            transcript.append(std::mem::take(&mut *lock(&outlet.transcript)));
        }
        (transcript.summary, transcript.coverage) =
            (performed.summary, self.wants_coverage().then_some(performed.coverage));
        transcript.mask_again();
        let is_written = self.reports.plan().write_all(&transcript, console) == WriteOutcome::Written;
        let traced = match collector {
            Ok(Some(collector)) if !self.dry_run => collector.export(&transcript).await,
            other => other.map(drop),
        };
        if let Err(warning) = traced {
            console.print_diagnostic(&warning);
        }
        transcript.summary.status.max(if is_written { RunStatus::Passed } else { RunStatus::Failed })
    }

    fn outlet(
        &self,
        console: Arc<Console>,
        keeps_transcript: bool,
        tape: Option<&Arc<CassetteFile>>,
    ) -> Outlet {
        let (transcript, detail) = (Arc::default(), self.detail.get());
        let mut reports: Vec<Box<dyn Report>> = Vec::new();
        if self.reports.plan().stdout_is_text() {
            reports.push(Box::new(TextReport::new(detail.verbosity)));
        }
        if keeps_transcript {
            reports.push(Box::new(if self.reports.plan().needs_details() {
                Transcriber::with_details(&transcript)
            } else {
                Transcriber::new(&transcript)
            }));
        }
        if let Some(tape) = tape {
            reports.push(Box::new(CassetteWriter::new(tape)));
        }
        Outlet { events: report::event_sink(&console, detail, reports), console, transcript }
    }

    fn wants_coverage(&self) -> bool {
        self.coverage || self.min_coverage.is_some()
    }

    async fn read(
        &self,
        events: &EventSink,
        watch: Option<&mut Watch>,
    ) -> Result<(Setup, Vec<LoadedRondo>, Option<DataRows>), Vec<Diagnostic>> {
        let data = self.data.as_deref().map(DataRows::read).transpose().map_err(|mistake| vec![mistake])?;
        let trimmed = |tags: &[String]| tags.iter().map(|tag| tag.trim().to_owned()).collect();
        let options = Options {
            columns: data.iter().flat_map(|data| data.columns.clone()).collect(),
            header_hints: data.iter().flat_map(|data| data.header_hints.clone()).collect(),
            tags: TagFilter { only: trimmed(&self.tags), skip: trimmed(&self.skip_tags) },
            dry_run: self.dry_run,
            safe: self.safe,
            keep_going: self.keep_going,
            snapshots: if self.update {
                Snapshots::Update
            } else if self.snapshot {
                Snapshots::Compare
            } else {
                Snapshots::Off
            },
            coverage: self.wants_coverage(),
            replay: self
                .replay
                .as_deref()
                .map(Cassette::read)
                .transpose()
                .map_err(|mistake| vec![mistake])?
                .map(Arc::new),
            ..Options::default()
        };
        let setup = Setup::new(&self.inputs, options, events).map_err(|mistake| vec![mistake])?;
        let mut diagnostics = Vec::new();
        let mut scores = setup.read(&self.paths, &mut diagnostics).await;
        watch.into_iter().for_each(|watch| watch.add(&scores));
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(diagnostics);
        }
        project::keep_selected(&mut scores, &setup.options.tags);
        self.shard.inspect(|shard| shard.keep(&mut scores));
        diagnostics.extend(scores.is_empty().then(|| {
            Diagnostic::warning(Code::Usage, "this shard has no rondo, as there are more shards than rondos")
        }));
        diagnostics.iter().for_each(|warning| events(&Event::Diagnostic(warning)));
        Ok((setup, scores, data))
    }

    /// What comes after the last run. It returns the failures in that.
    fn sum_up(&self, performed: &Performed, console: &Console) -> Vec<Diagnostic> {
        let show = |text: &str| {
            if self.reports.plan().stdout_is_text() { console.out(text) } else { console.err(text) }
        };
        if self.reports.plan().stdout_is_text()
            && !self.dry_run
            && (performed.runs > 1 || self.data.is_some())
        {
            let runs = pluralize(performed.runs, if self.data.is_some() { "run" } else { "rondo" });
            let failed = if performed.failed_runs > 0 {
                format!("{} of {runs} failed", performed.failed_runs)
            } else {
                runs
            };
            console.out(&format!("\n{BOLD}{failed}{BOLD:#}: {}\n", report::summary_line(&performed.summary)));
        }
        let mut failures = Vec::new();
        if self.update {
            let updated = project::update(&performed.recordings);
            if updated.is_empty() {
                show("No `result` was changed.\n");
            }
            for outcome in updated {
                match outcome {
                    Ok((path, count)) => show(&format!(
                        "Recorded {} in {}\n",
                        pluralize(count, "result"),
                        one_line(&path.display().to_string())
                    )),
                    Err(failure) => failures.push(failure),
                }
            }
        }
        if self.wants_coverage() {
            show(&report::coverage_text(&performed.coverage));
        }
        failures
            .extend(self.min_coverage.into_iter().flat_map(|least| shortfalls(&performed.coverage, least)));
        failures
    }
}

fn shortfalls(coverage: &Coverage, least: f64) -> Vec<Diagnostic> {
    let short =
        |what: String| Diagnostic::error(Code::Usage, format!("{what}, and `--min-coverage` is {least}%"));
    if coverage.is_empty() && least > 0.0 {
        return vec![short("no server was started".to_owned())];
    }
    let lacking = coverage.iter().filter(|(_, tools)| tools.percent_called() < least);
    lacking
        .map(|(server, tools)| {
            short(format!("the coverage of {server} is {}%", (tools.percent_called() * 10.0).floor() / 10.0))
        })
        .collect()
}
