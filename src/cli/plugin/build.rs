use std::path::PathBuf;

use clap::Args;

use super::{Outcome, Workshop};
use crate::diagnostic::Diagnostic;
use crate::plugin::{Locator, Place};
use crate::rondo::Access;
use crate::{author, folders};

#[derive(Args)]
pub struct Build {
    /// The project's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

impl Build {
    /// What was built is loaded before it is written, so a broken plugin never replaces a good one.
    pub(super) async fn run(self, workshop: &Workshop<'_>) -> Outcome {
        let mut warnings = Vec::new();
        let wasm = author::build(&self.folder, &mut warnings)?;
        let plugin = workshop
            .loader()
            .open_bytes(
                Place::Listed,
                Locator::File(self.folder.canonicalize().unwrap_or_default()),
                wasm,
                None,
            )
            .await?;
        let path = self.folder.join(format!("{}.wasm", plugin.manifest.name));
        folders::save(&path, plugin.wasm())?;
        workshop.say(&format!("built {} ({} KiB)", path.display(), plugin.wasm().len().div_ceil(1024)));
        let unknown = |key| {
            Diagnostic::warning(format!("`needs.{key}` gives the plugin nothing"))
                .suggest(key, Access::ALL.map(Access::key))
        };
        warnings.extend(plugin.manifest.unknown_needs().map(unknown));
        Ok(workshop.report(&warnings))
    }
}
