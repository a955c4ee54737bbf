use std::path::PathBuf;

use clap::Args;

use super::{CommandResult, Workshop};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::plugin::{PluginLocation, PluginSource};
use crate::syntax::Access;
use crate::tools::author;

#[derive(Args)]
pub struct Build {
    /// The project's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

impl Build {
    /// What was built is loaded before it is written, so a broken plugin never replaces a good one.
    pub(super) async fn run(self, workshop: &Workshop<'_>) -> CommandResult {
        let mut warnings = Vec::new();
        let wasm = author::build(&self.folder, &mut warnings)?;
        let plugin = workshop
            .loader()
            .open_bytes(
                PluginLocation::Listed,
                PluginSource::File(self.folder.canonicalize().unwrap_or_default()),
                wasm,
                None,
            )
            .await?;
        let path = self.folder.join(format!("{}.wasm", plugin.manifest.name));
        files::save(&path, plugin.wasm())?;
        workshop.say(&format!("built {} ({} KiB)", path.display(), plugin.wasm().len().div_ceil(1024)));
        let unknown = |key| {
            Diagnostic::warning(Code::Usage, format!("`needs.{key}` gives the plugin nothing"))
                .suggest(key, Access::ALL.map(Access::key))
        };
        warnings.extend(plugin.manifest.unknown_needs().map(unknown));
        Ok(workshop.report(&warnings))
    }
}
