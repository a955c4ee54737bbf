use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde_json::json;

use super::setup::sandbox;
use super::survey::{Contracts, Survey, SurveyFlags, lock_path, review};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::{Engine, RunStatus};
use crate::project::{self, DataRows, LoadedRondo};
use crate::report::{Console, DIM, GREEN, RED, Verbosity, one_line, pluralize};
use crate::syntax::ServerSpec;

#[derive(Args)]
pub struct Validate {
    /// Rondos, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Take the columns of this CSV, TSV, JSON or JSON Lines file as variables
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Start nothing and need no environment; check against RONDO.lock where there is one
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    flags: SurveyFlags,
}

impl Validate {
    pub async fn run(self, console: &Arc<Console>) -> Result<RunStatus, Diagnostic> {
        let mut survey = Survey::new(&self.flags, self.offline, console)?;
        let mut diagnostics = Vec::new();
        let data = self
            .data
            .as_deref()
            .and_then(|path| DataRows::read(path).map_err(|mistake| diagnostics.push(mistake)).ok());
        if let Some(data) = data {
            survey.setup.options.columns.extend(data.columns);
            survey.setup.options.header_hints = data.header_hints;
        }
        let scores = survey.setup.read(&self.paths, &mut diagnostics).await;
        survey.say(&diagnostics);
        let is_refused = diagnostics.iter().any(Diagnostic::is_error);
        let mut status = if is_refused { RunStatus::Invalid } else { self.verdict(survey.counts()) };
        let mut files = Vec::new();
        let sandboxes: Vec<_> =
            scores.iter().filter(|_| !is_refused).map(|_| sandbox(&survey.setup.events)).collect();
        let (mut engines, mut found) = (Vec::new(), Vec::new());
        for (score, sandbox) in scores.iter().zip(&sandboxes) {
            let (engine, diagnostics) = score.prepare(survey.setup.stage(score, sandbox)).await;
            sandbox.clear();
            engines.push(engine);
            found.push(diagnostics);
        }
        for ((score, engine), diagnostics) in scores.iter().zip(engines).zip(&found) {
            let (errors, warnings) = survey.counts();
            survey.say(diagnostics.iter().filter(|diagnostic| project::holds(diagnostic, &found)));
            let checked = self.check(score, engine, &survey).await;
            let (errors, warnings) = (survey.counts().0 - errors, survey.counts().1 - warnings);
            let own = checked.err().unwrap_or(self.verdict((errors, warnings)));
            status = status.max(own);
            let against = checked.unwrap_or("nothing");
            files.push(json!({ "file": score.path, "ok": own == RunStatus::Passed, "against": against, "errors": errors, "warnings": warnings }));
            if !survey.is_json && (own != RunStatus::Passed || survey.verbosity != Verbosity::Quiet) {
                console.out(&line(score, own, against, errors, warnings));
            }
        }
        let (errors, warnings) = survey.counts();
        Ok(survey.conclude(status, json!({ "errors": errors, "warnings": warnings, "files": files })))
    }

    fn verdict(&self, (errors, warnings): (usize, usize)) -> RunStatus {
        if errors > 0 || (self.strict && warnings > 0) { RunStatus::Failed } else { RunStatus::Passed }
    }

    /// It says what the calls were checked against.
    async fn check(
        &self,
        score: &LoadedRondo,
        engine: Option<Engine<'_>>,
        survey: &Survey<'_>,
    ) -> Result<&'static str, RunStatus> {
        let engine = engine.ok_or(RunStatus::Invalid)?;
        let plan = engine.plan().await;
        survey.say(&plan.diagnostics);
        if !plan.diagnostics.is_empty() {
            return Err(RunStatus::Invalid);
        }
        let contracts = if self.offline {
            locked(score, &engine, survey)?
        } else {
            survey.contracts(&engine, false).await?
        };
        let findings = review(engine.rondo, &plan, &contracts, None);
        survey.say(findings.iter().map(|finding| &finding.diagnostic));
        engine.close().await;
        Ok(if contracts.is_empty() {
            "nothing"
        } else if self.offline {
            "lock"
        } else {
            "server"
        })
    }
}

fn locked(score: &LoadedRondo, engine: &Engine, survey: &Survey) -> Result<Contracts, RunStatus> {
    let mut contracts = Contracts::new();
    let Some(mut lock) = survey.lock_of(&score.path)? else { return Ok(contracts) };
    for (index, server) in
        engine.rondo.servers.iter().enumerate().filter(|(index, _)| engine.uses_server(*index))
    {
        match lock.servers.swap_remove(server.key.as_str()) {
            Some(contract) => drop(contracts.insert(index, contract)),
            None => {
                let lacking = format!(
                    "{} lacks {}, so its calls are not checked",
                    lock_path(&score.path).display(),
                    ServerSpec::describe(&server.key)
                );
                survey.say([&Diagnostic::warning(Code::Usage, lacking).at(&server.key.span)]);
            }
        }
    }
    Ok(contracts)
}

fn line(score: &LoadedRondo, status: RunStatus, against: &str, errors: usize, warnings: usize) -> String {
    let mark =
        if status == RunStatus::Passed { format!("{GREEN}✓{GREEN:#}") } else { format!("{RED}✗{RED:#}") };
    let counts = [(errors, "error"), (warnings, "warning")].into_iter().filter(|(count, _)| *count > 0);
    let counts: String = counts.map(|(count, what)| format!(", {}", pluralize(count, what))).collect();
    let against = match against {
        "server" => "checked against the live server",
        "lock" => "checked against its lock file",
        _ => "checked against no server",
    };
    format!("{mark} {} {DIM}{against}{DIM:#}{counts}\n", one_line(&score.path.display().to_string()))
}
