use std::path::Path;

use anyhow::Context;
use clap::Args;

use super::{CommandResult, Workshop, info};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::plugin::{PluginLocation, PluginSource, Registry};

#[derive(Args)]
pub struct Add {
    /// The plugin's .wasm file
    #[arg(value_name = "FILE|URL")]
    source: String,
    /// Install for all your projects
    #[arg(long)]
    global: bool,
    /// Refuse a file with any other hash
    #[arg(long, value_name = "HASH")]
    sha256: Option<String>,
}

impl Add {
    pub(super) async fn run(self, workshop: &Workshop<'_>) -> CommandResult {
        let place =
            PluginLocation::for_installing(self.global).context("there is no home folder to install into")?;
        let loader = workshop.loader();
        let plugin = loader
            .open(
                place.clone(),
                PluginSource::new(&self.source, Path::new("")),
                self.sha256.map(|pin| pin.to_lowercase()).as_deref(),
            )
            .await?;
        let name = plugin.manifest.name.clone();
        Registry::refuse_bundled_name(&name)?;
        let path = place.folder().unwrap_or(Path::new("")).join(format!("{name}.wasm"));

        // A neighbour that is broken is no reason to refuse this one.
        let mut together = loader.installed(&place, &mut Vec::new()).await;
        let replaced = together.extract_if(.., |other| other.file() == Some(&path)).next();
        if let Some(other) = replaced.as_ref().filter(|other| other.manifest.name != name) {
            return Err(Diagnostic::error(
                Code::Usage,
                format!("{} holds another plugin, `{}`", path.display(), other.manifest.name),
            ));
        }
        if let Some(clash) = together.iter().find_map(|other| plugin.clash_with(other)) {
            return Err(clash.help("`ocarina plugin remove` takes the other away"));
        }
        files::save(&path, plugin.wasm())?;

        let replacing =
            replaced.map(|old| format!(", in place of {}", old.manifest.version)).unwrap_or_default();
        workshop.say(&format!("added {name} {} as {}{replacing}", plugin.manifest.version, path.display()));
        workshop.say(&format!("sha256 {}", plugin.sha256()));
        if plugin.manifest.needs().next().is_some() {
            workshop.say(&format!("a rondo that uses it has to grant {}", info::needs(&plugin.manifest)));
        }
        let bundled = Registry::bundled();
        let hidden =
            plugin.manifest.provides.iter().filter(|entry| bundled.find(entry.kind, &entry.name).is_ok());
        let mut warnings: Vec<Diagnostic> = hidden
            .map(|entry| {
                Diagnostic::warning(
                    Code::Usage,
                    format!(
                        "a bundled plugin keeps the word `{0}`; write `{name}.{0}` for this one",
                        entry.name
                    ),
                )
            })
            .collect();
        warnings.extend(
            workshop
                .sandbox
                .optimise(&plugin)
                .await
                .err()
                .map(|fault| Diagnostic::warning(Code::Usage, fault.message)),
        );
        Ok(workshop.report(&warnings))
    }
}
