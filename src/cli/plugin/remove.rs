use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;

use super::{CommandResult, Workshop};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::RunStatus;
use crate::plugin::{PluginLocation, Registry};

#[derive(Args)]
pub struct Remove {
    /// The plugin's name
    name: String,
    /// Remove it from your own plugins, not from the project's
    #[arg(long)]
    global: bool,
}

impl Remove {
    pub(super) async fn run(self, workshop: &Workshop<'_>) -> CommandResult {
        let name = &self.name;
        let mut missing = Diagnostic::error(
            Code::Usage,
            format!(
                "no plugin named `{name}` is installed {}",
                if self.global { "for you" } else { "in this project" }
            ),
        );
        for place in PluginLocation::search_path(Path::new("")) {
            let Some(file) = self.file_in(&place, workshop).await else { continue };
            if matches!(place, PluginLocation::User(_)) == self.global {
                std::fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
                workshop.say(&format!("removed {}", file.display()));
                return Ok(RunStatus::Passed);
            }
            missing = missing.help(format!(
                "{} goes {} `--global`",
                file.display(),
                if self.global { "without" } else { "with" }
            ));
        }
        if Registry::refuse_bundled_name(name).is_err() {
            missing = missing.help("that one is bundled; a rondo's `plugins` can override its words");
        }
        Err(missing)
    }

    /// By its file's name first, as a plugin that cannot be loaded has to be removable too.
    async fn file_in(&self, place: &PluginLocation, workshop: &Workshop<'_>) -> Option<PathBuf> {
        let by_file = place
            .files()
            .ok()?
            .into_iter()
            .find(|file| file.file_stem().is_some_and(|stem| *stem == *self.name));
        if by_file.is_some() {
            return by_file;
        }
        let installed = workshop.loader().installed(place, &mut Vec::new()).await;
        installed.iter().find(|plugin| plugin.manifest.name == self.name)?.file().cloned()
    }
}
