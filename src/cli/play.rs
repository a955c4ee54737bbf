//! The flags of `ocarina play`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::flags::{DetailFlags, RondoFlags, tool_access};
use super::reports::ReportFlags;
use super::signals::cancel_on_signals;
use crate::analysis::{OnFailure, ProgramOptions, SnapshotMode, TagFilter};
use crate::base::diagnostic::Diagnostic;
use crate::engine::RunStatus;
use crate::project::{self, PlayMode, PlayOptions, Shard};
use crate::report::Console;

#[derive(Args)]
pub struct PlayCommand {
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
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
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

impl PlayCommand {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let options = PlayOptions {
            mode: self.mode(),
            program: self.program_options(),
            paths: self.paths,
            inputs: self.inputs.into_inputs(),
            data: self.data,
            tool_access: tool_access(self.safe),
            jobs: self.jobs.get(),
            shard: self.shard,
            watch: self.watch,
            min_coverage: self.min_coverage.or(self.coverage.then_some(0.0)),
            reports: self.reports.plan(),
            output: self.detail.get(),
        };
        cancel_on_signals(async |cancellation| project::play(&options, console, cancellation).await).await
    }

    fn mode(&self) -> PlayMode {
        if let Some(cassette) = &self.record {
            PlayMode::Record(cassette.clone())
        } else if let Some(cassette) = &self.replay {
            PlayMode::Replay(cassette.clone())
        } else if self.dry_run {
            PlayMode::DryRun
        } else {
            PlayMode::Live
        }
    }

    fn program_options(&self) -> ProgramOptions {
        let trimmed = |tags: &[String]| tags.iter().map(|tag| tag.trim().to_owned()).collect();
        ProgramOptions {
            tags: TagFilter { only: trimmed(&self.tags), skip: trimmed(&self.skip_tags) },
            on_failure: if self.keep_going { OnFailure::KeepGoing } else { OnFailure::Stop },
            snapshots: if self.update {
                SnapshotMode::Update
            } else if self.snapshot {
                SnapshotMode::Compare
            } else {
                SnapshotMode::Off
            },
        }
    }
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').parse() {
        Ok(fraction) if 0.0 < fraction && fraction < 1.0 && !text.ends_with('%') => {
            Err("it is in percent; write 80 for four fifths")
        }
        Ok(percent @ 0.0..=100.0) => Ok(percent),
        _ => Err("expected a number from 0 to 100"),
    }
}
