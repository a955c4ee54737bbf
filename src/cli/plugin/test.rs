use std::sync::Arc;

use clap::Args;

use super::{Outcome, Workshop, info};
use crate::author::try_example;
use crate::cli::flags::{Output, OutputFlag};
use crate::diagnostic::Diagnostic;
use crate::engine::{self, Effort, Event, Identity, Ledger};
use crate::lock;
use crate::report::{self, Detail, Report, TextReport, Transcriber, Transcript, Verbosity};
use crate::value::Fields;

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
    pub(super) async fn run(self, workshop: &Workshop<'_>) -> Outcome {
        let (is_json, transcript) = (self.format.output == Output::Json, Arc::default());
        let report: Box<dyn Report> = if is_json {
            Box::new(Transcriber::new(&transcript, false))
        } else {
            Box::new(TextReport::new(Verbosity::Normal))
        };
        let events = report::events(workshop.console, Detail::USUAL, vec![report]);
        let registry = workshop.one(&self.target).await?;
        if registry.provisions().all(|provision| provision.examples.is_empty()) {
            return Err(Diagnostic::error(format!(
                "{} has no `examples` in its manifest, so there is nothing to test",
                self.target
            )));
        }
        events(&Event::Playing {
            title: &self.target,
            description: None,
            file: self.target.as_ref(),
            row: None,
            built_in: &Fields::new(),
        });
        let mut ledger = Ledger::new(&events);
        for provision in registry.provisions() {
            if provision.examples.is_empty() {
                events(&Event::Diagnostic(&Diagnostic::warning(format!(
                    "the {} `{}` has no examples",
                    provision.kind, provision.name
                ))));
            }
            for example in &provision.examples {
                let name = info::in_words(&provision, example);
                events(&Event::StepStarted { name: &name, sets_secret: false });
                let started = std::time::Instant::now();
                let on_log = |level, text: &str| events(&Event::Log(level, text));
                let outcome = match try_example(&workshop.sandbox, provision, example, &on_log).await {
                    Ok(()) => engine::Outcome::Passed { output: None },
                    Err(failure) => engine::Outcome::Failed {
                        diagnostics: vec![failure],
                        handled: None,
                        is_unreachable: false,
                    },
                };
                let effort = Effort { duration: started.elapsed(), attempts: 1, ..Effort::default() };
                ledger.record(Identity { name, ..Identity::default() }, outcome, effort);
            }
        }
        let summary = ledger.close(false);
        events(&Event::Ended(&summary));
        if is_json {
            let transcript =
                Transcript { summary: summary.clone(), ..std::mem::take(&mut *lock(&transcript)) };
            workshop.console.out(&report::json_report(&transcript, None));
        }
        Ok(summary.ending)
    }
}
