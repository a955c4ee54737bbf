//! `ocarina plugin list`: the plugins that a rondo can use.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::PluginManager;
use crate::engine::RunStatus;
use crate::plugin::{Plugin, Registry, WordKind};
use crate::report::{BOLD, DIM, OutputFormat, one_line};

const KIND_WIDTH: usize = "assertion".len();
const ORIGIN_WIDTH: usize = "bundled".len();

impl PluginManager<'_> {
    /// A plugin that cannot be loaded is reported, and the others are still listed.
    pub async fn list(&self, rondo: Option<&Path>, format: OutputFormat) -> RunStatus {
        let mut diagnostics = Vec::new();
        let registry = self.loader().visible_to(rondo, &mut diagnostics).await;
        match format {
            OutputFormat::Json => {
                let plugins: Vec<Json> =
                    registry.plugins().map(|plugin| plugin_json(plugin, &registry)).collect();
                self.console.json(&json!({ "plugins": plugins }));
            }
            OutputFormat::Text => {
                self.console.out(&(plugin_table(&registry, self.console.columns) + &footnotes(&registry)))
            }
        }
        self.report(&diagnostics)
    }
}

pub fn plugin_json(plugin: &Plugin, registry: &Registry) -> Json {
    let overrides = registry.overridden_by(plugin).into_iter().map(|word| {
        json!({
            "kind": word.kind,
            "name": word.name,
            "plugin": word.plugin_name(),
            "origin": word.plugin().origin.location.label(),
        })
    });
    let mut json = json!(plugin.manifest);
    json["origin"] = plugin.origin.location.label().into();
    json["source"] = plugin.origin.source.as_ref().map(ToString::to_string).into();
    json["sha256"] = plugin.sha256().into();
    json["overrides"] = overrides.collect();
    json
}

/// A plugin has a row for each kind of word. Its words are wrapped to fit `terminal_width`.
fn plugin_table(registry: &Registry, terminal_width: usize) -> String {
    let manifests = || registry.plugins().map(|plugin| &plugin.manifest);
    let name_width = manifests().map(|manifest| manifest.name.len()).fold("PLUGIN".len(), usize::max);
    let version_width = manifests().map(|manifest| manifest.version.len()).fold("VERSION".len(), usize::max);
    let plugin_cells = |name: &str, version: &str, origin: &str| {
        format!("{name:name_width$}  {:version_width$}  {origin:ORIGIN_WIDTH$}  ", one_line(version))
    };
    let blank_cells = plugin_cells("", "", "");
    let words_width = terminal_width.saturating_sub(blank_cells.len() + KIND_WIDTH + 2);

    let headings = plugin_cells("PLUGIN", "VERSION", "ORIGIN");
    let mut table = format!("{BOLD}{headings}{:KIND_WIDTH$}  PROVIDES{BOLD:#}\n", "KIND");
    for Plugin { manifest, origin, .. } in registry.plugins() {
        let mut cells = plugin_cells(&manifest.name, &manifest.version, origin.location.label());
        for kind in WordKind::ALL {
            let words =
                manifest.provides.iter().filter(|entry| entry.kind == kind).map(|entry| entry.name.as_str());
            for (index, line) in wrap_words(words, words_width).iter().enumerate() {
                let kind = if index == 0 { kind.as_str() } else { "" };
                table += &format!("{cells}{DIM}{kind:KIND_WIDTH$}{DIM:#}  {line}\n");
                cells.clone_from(&blank_cells);
            }
        }
    }
    table
}

/// Where each plugin that is not bundled comes from, and which words of others it overrides.
fn footnotes(registry: &Registry) -> String {
    let mut notes = String::new();
    for plugin in registry.plugins() {
        let name = &plugin.manifest.name;
        if plugin.origin.source.is_some() {
            notes += &format!("{name} is {}\n", one_line(&plugin.origin.to_string()));
        }
        for word in registry.overridden_by(plugin) {
            let other = word.plugin_name();
            let location = word.plugin().origin.location.label();
            notes += &format!("{name} overrides the {} `{}` of {other} ({location})\n", word.kind, word.name);
        }
    }
    if notes.is_empty() { notes } else { format!("\n{notes}") }
}

fn wrap_words<'a>(words: impl Iterator<Item = &'a str>, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= width => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
