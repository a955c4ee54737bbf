//! `ocarina schema`, which prints the JSON Schema of the rondo format for editors.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use crate::base::diagnostic::Diagnostic;
use crate::base::environment::Environment;
use crate::engine::{RunStatus, new_sandbox};
use crate::plugin::Loader;
use crate::report::{self, Console, OutputOptions};
use crate::tools::editor::rondo_schema;

#[derive(Args)]
pub struct SchemaCommand {
    /// Include the keys of the plugins that this rondo can use
    rondo: Option<PathBuf>,
}

impl SchemaCommand {
    pub async fn run(self, console: &Arc<Console>) -> RunStatus {
        let sandbox = new_sandbox(&report::event_sink(console, OutputOptions::default(), Vec::new()));
        let mut diagnostics = Vec::new();
        let loader = Loader { sandbox: &sandbox, environment: &Environment::default() };
        let registry = loader.visible_to(self.rondo.as_deref(), &mut diagnostics).await;
        for diagnostic in &diagnostics {
            console.print_diagnostic(diagnostic);
        }
        if diagnostics.iter().any(Diagnostic::is_error) {
            return RunStatus::Invalid;
        }
        console.json(&rondo_schema(&registry));
        RunStatus::Passed
    }
}
