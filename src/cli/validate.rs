use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde_json::json;

use super::setup::sandbox;
use super::survey::{Contracts, Survey, SurveyFlags, lock_path, review};
use crate::diagnostic::Diagnostic;
use crate::engine::{Ending, Engine};
use crate::report::{BAD, Console, DIM, GOOD, Verbosity, counted, one_line};
use crate::rondo::Server;
use crate::suite::{self, Data, Score};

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
    pub async fn run(self, console: &Arc<Console>) -> Result<Ending, Diagnostic> {
        let mut survey = Survey::new(&self.flags, self.offline, console)?;
        let mut mistakes = Vec::new();
        let data = self
            .data
            .as_deref()
            .and_then(|path| Data::read(path).map_err(|mistake| mistakes.push(mistake)).ok());
        if let Some(data) = data {
            survey.setup.options.columns.extend(data.columns);
            survey.setup.options.misreadings = data.misreadings;
        }
        let scores = survey.setup.read(&self.paths, &mut mistakes).await;
        survey.say(&mistakes);
        let is_refused = mistakes.iter().any(Diagnostic::is_error);
        let mut ending = if is_refused { Ending::Refused } else { self.verdict(survey.counts()) };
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
            survey.say(diagnostics.iter().filter(|diagnostic| suite::holds(diagnostic, &found)));
            let checked = self.check(score, engine, &survey).await;
            let (errors, warnings) = (survey.counts().0 - errors, survey.counts().1 - warnings);
            let own = checked.err().unwrap_or(self.verdict((errors, warnings)));
            ending = ending.max(own);
            let against = checked.unwrap_or("nothing");
            files.push(json!({ "file": score.path, "ok": own == Ending::Held, "against": against, "errors": errors, "warnings": warnings }));
            if !survey.is_json && (own != Ending::Held || survey.verbosity != Verbosity::Quiet) {
                console.out(&line(score, own, against, errors, warnings));
            }
        }
        let (errors, warnings) = survey.counts();
        Ok(survey.conclude(ending, json!({ "errors": errors, "warnings": warnings, "files": files })))
    }

    fn verdict(&self, (errors, warnings): (usize, usize)) -> Ending {
        if errors > 0 || (self.strict && warnings > 0) { Ending::Failed } else { Ending::Held }
    }

    /// It says what the calls were checked against.
    async fn check(
        &self,
        score: &Score,
        engine: Option<Engine<'_>>,
        survey: &Survey<'_>,
    ) -> Result<&'static str, Ending> {
        let engine = engine.ok_or(Ending::Refused)?;
        let plan = engine.plan().await;
        survey.say(&plan.mistakes);
        if !plan.mistakes.is_empty() {
            return Err(Ending::Refused);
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

fn locked(score: &Score, engine: &Engine, survey: &Survey) -> Result<Contracts, Ending> {
    let mut contracts = Contracts::new();
    let Some(mut lock) = survey.lock_of(&score.path)? else { return Ok(contracts) };
    for (index, server) in
        engine.rondo.servers.iter().enumerate().filter(|(index, _)| engine.uses_server(*index))
    {
        match lock.0.swap_remove(server.key.as_str()) {
            Some(contract) => drop(contracts.insert(index, contract)),
            None => {
                let lacking = format!(
                    "{} lacks {}, so its calls are not checked",
                    lock_path(&score.path).display(),
                    Server::called(&server.key)
                );
                survey.say([&Diagnostic::warning(lacking).at(&server.key.span)]);
            }
        }
    }
    Ok(contracts)
}

fn line(score: &Score, ending: Ending, against: &str, errors: usize, warnings: usize) -> String {
    let mark = if ending == Ending::Held { format!("{GOOD}✓{GOOD:#}") } else { format!("{BAD}✗{BAD:#}") };
    let counts = [(errors, "error"), (warnings, "warning")].into_iter().filter(|(count, _)| *count > 0);
    let counts: String = counts.map(|(count, what)| format!(", {}", counted(count, what))).collect();
    let against = match against {
        "server" => "checked against the live server",
        "lock" => "checked against its lock file",
        _ => "checked against no server",
    };
    format!("{mark} {} {DIM}{against}{DIM:#}{counts}\n", one_line(&score.path.display().to_string()))
}
