use clap::Args;

use super::{Outcome, Workshop, info};
use crate::author::try_example;
use crate::cli::flags::{Output, OutputFlag};
use crate::diagnostic::{Diagnostic, Span};
use crate::engine::{self, Effort, Event, Identity, Ledger};
use crate::report::{self, Format, Verbosity};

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
        let format = if self.format.output == Output::Json { Format::Json } else { Format::Text };
        let events = report::events(workshop.console, format, Verbosity::Normal, false);
        let registry = workshop.one(&self.target).await?;
        if registry.provisions().all(|provision| provision.examples.is_empty()) {
            return Err(Diagnostic::error(format!(
                "{} has no `examples` in its manifest, so there is nothing to test",
                self.target
            )));
        }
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
                events(&Event::StepStarted { name: &name });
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
                let step = Identity {
                    name,
                    action: None,
                    server: None,
                    tool: None,
                    resource: None,
                    span: Span::default(),
                };
                ledger.record(step, outcome, Effort { duration: started.elapsed(), attempts: 1 });
            }
        }
        let summary = ledger.close(false);
        events(&Event::Ended(&summary));
        Ok(summary.ending)
    }
}
