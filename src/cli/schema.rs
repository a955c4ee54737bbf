use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::setup::sandbox;
use crate::diagnostic::Diagnostic;
use crate::engine::Ending;
use crate::environment::Environment;
use crate::plugin::Loader;
use crate::report::{self, Console, Detail};

#[derive(Args)]
pub struct Schema {
    /// Include the keys of the plugins that this rondo can use
    rondo: Option<PathBuf>,
}

impl Schema {
    pub async fn run(self, console: &Arc<Console>) -> Ending {
        let sandbox = sandbox(&report::events(console, Detail::USUAL, Vec::new()));
        let mut mistakes = Vec::new();
        let loader = Loader { sandbox: &sandbox, environment: &Environment::default() };
        let registry = loader.visible_to(self.rondo.as_deref(), &mut mistakes).await;
        mistakes.iter().for_each(|mistake| console.diagnose(mistake));
        if mistakes.iter().any(Diagnostic::is_error) {
            return Ending::Refused;
        }
        console.json(&crate::editor::schema(&registry));
        Ending::Held
    }
}
