use std::sync::Arc;

use clap::Args;

use super::{CommandResult, Workshop, info};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::sync::lock;
use crate::base::value::Fields;
use crate::cli::flags::{Output, OutputFlag};
use crate::engine::{self, Event, ResultTracker, StepExecution, StepInfo};
use crate::report::{self, OutputOptions, Report, TextReport, Transcriber, Transcript, Verbosity};
use crate::tools::author::try_example;

#[derive(Args)]
pub struct Test {
    /// A .wasm file, or a plugin's name
    #[arg(value_name = "FILE")]
    target: String,
    #[command(flatten)]
    format: OutputFlag,
}

impl Test {
    /// Each example is reported as a step is.
    pub(super) async fn run(self, workshop: &Workshop<'_>) -> CommandResult {
        let (is_json, transcript) = (self.format.output == Output::Json, Arc::default());
        let report: Box<dyn Report> = if is_json {
            Box::new(Transcriber::new(&transcript))
        } else {
            Box::new(TextReport::new(Verbosity::Normal))
        };
        let events = report::event_sink(workshop.console, OutputOptions::default(), vec![report]);
        let registry = workshop.one(&self.target).await?;
        if registry.provided_words().iter().all(|provision| provision.examples.is_empty()) {
            return Err(Diagnostic::error(
                Code::Usage,
                format!("{} has no `examples` in its manifest, so there is nothing to test", self.target),
            ));
        }
        events(&Event::RunStarted {
            title: &self.target,
            description: None,
            file: self.target.as_ref(),
            row: None,
            built_in: &Fields::new(),
        });
        let mut ledger = ResultTracker::new(&events);
        for provision in registry.provided_words() {
            if provision.examples.is_empty() {
                events(&Event::Diagnostic(&Diagnostic::warning(
                    Code::Usage,
                    format!("the {} `{}` has no examples", provision.kind, provision.name),
                )));
            }
            for example in &provision.examples {
                let name = info::in_words(provision, example);
                events(&Event::StepStarted { name: &name, sets_secret: false });
                let started = std::time::Instant::now();
                let on_log = |level, text: &str| events(&Event::Log(level, text));
                let outcome = match try_example(&workshop.sandbox, provision, example, &on_log).await {
                    Ok(()) => engine::StepOutcome::Passed { output: None },
                    Err(failure) => engine::StepOutcome::Failed {
                        diagnostics: vec![failure],
                        handled: None,
                        is_unreachable: false,
                    },
                };
                let execution =
                    StepExecution { duration: started.elapsed(), attempts: 1, ..StepExecution::default() };
                ledger.record(StepInfo { name, ..StepInfo::default() }, outcome, execution);
            }
        }
        let summary = ledger.close(false);
        events(&Event::RunFinished(&summary));
        if is_json {
            let transcript =
                Transcript { summary: summary.clone(), ..std::mem::take(&mut *lock(&transcript)) };
            workshop.console.out(&report::json_report(&transcript, None));
        }
        Ok(summary.status)
    }
}
