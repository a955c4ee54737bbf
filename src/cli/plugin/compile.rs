use std::path::Path;

use clap::Args;

use super::{CommandResult, Workshop};

#[derive(Args)]
pub struct Compile {
    /// Plugins' names, .wasm files, or rondos for all that they can use [default: all that are bundled or installed]
    #[arg(value_name = "NAME|FILE|RONDO")]
    targets: Vec<String>,
}

impl Compile {
    pub(super) async fn run(self, workshop: &Workshop<'_>) -> CommandResult {
        let mut diagnostics = Vec::new();
        let mut registries = Vec::new();
        if self.targets.is_empty() {
            registries.push(workshop.loader().visible_to(None, &mut diagnostics).await);
        }
        for target in &self.targets {
            let is_rondo = target.ends_with(".yaml") || target.ends_with(".yml");
            registries.push(if is_rondo {
                workshop.loader().visible_to(Some(Path::new(target)), &mut diagnostics).await
            } else {
                workshop.one(target).await?
            });
        }
        for plugin in registries.iter().flat_map(|registry| registry.plugins()) {
            match workshop.sandbox.optimise(plugin).await {
                Ok(()) => {
                    workshop.say(&format!("compiled {} {}", plugin.manifest.name, plugin.manifest.version))
                }
                Err(fault) => diagnostics.push(fault),
            }
        }
        Ok(workshop.report(&diagnostics))
    }
}
