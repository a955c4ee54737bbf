use std::fmt::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::{Value as Json, json};

use super::{CommandResult, Workshop};
use crate::cli::flags::{Output, OutputFlag};
use crate::plugin::{Plugin, PluginWord, Registry, WordKind};
use crate::report::{BOLD, DIM, one_line};

#[derive(Args)]
pub struct List {
    /// Show what this rondo can use, its own `plugins` included
    rondo: Option<PathBuf>,
    #[command(flatten)]
    format: OutputFlag,
}

impl List {
    /// A plugin that cannot be loaded is reported, and the others are listed all the same.
    pub(super) async fn run(self, workshop: &Workshop<'_>) -> CommandResult {
        let mut diagnostics = Vec::new();
        let registry = workshop.loader().visible_to(self.rondo.as_deref(), &mut diagnostics).await;
        match self.format.output {
            Output::Json => {
                let plugins: Vec<Json> =
                    registry.plugins().map(|plugin| as_json(plugin, &registry)).collect();
                workshop.console.json(&json!({ "plugins": plugins }));
            }
            Output::Text => {
                workshop.console.out(&(table(&registry, workshop.console.columns) + &footnotes(&registry)))
            }
        }
        Ok(workshop.report(&diagnostics))
    }
}

/// The entries of other plugins whose words `plugin` has taken.
fn overridden_by<'a>(plugin: &Plugin, registry: &'a Registry) -> Vec<&'a PluginWord> {
    let is_taken = |loser: &&PluginWord| {
        let winner = registry.find(loser.kind, &loser.name);
        !std::ptr::eq(loser.plugin(), plugin)
            && winner.is_ok_and(|winner| std::ptr::eq(winner.plugin(), plugin))
    };
    registry.provided_words().iter().filter(is_taken).collect()
}

pub fn as_json(plugin: &Plugin, registry: &Registry) -> Json {
    let overrides = overridden_by(plugin, registry).into_iter().map(|loser| {
        json!({ "kind": loser.kind, "name": loser.name, "plugin": loser.plugin().manifest.name, "origin": loser.plugin().origin.place.word() })
    });
    let mut listed = json!(plugin.manifest);
    listed["origin"] = plugin.origin.place.word().into();
    listed["source"] = plugin.origin.source.as_ref().map(ToString::to_string).into();
    listed["sha256"] = plugin.sha256().into();
    listed["overrides"] = overrides.collect();
    listed
}

fn table(registry: &Registry, columns: usize) -> String {
    const KIND_WIDTH: usize = 9;
    const ORIGIN_WIDTH: usize = 7;
    let width = |field: fn(&Plugin) -> usize, heading: &str| {
        registry.plugins().map(field).fold(heading.len(), usize::max)
    };
    let name_width = width(|plugin| plugin.manifest.name.len(), "PLUGIN");
    let version_width = width(|plugin| plugin.manifest.version.len(), "VERSION");
    let start = |name: &str, version: &str, origin: &str| {
        format!("{name:name_width$}  {:version_width$}  {origin:ORIGIN_WIDTH$}  ", one_line(version))
    };
    let room = columns.saturating_sub(start("", "", "").len() + KIND_WIDTH + 2);

    let mut table =
        format!("{BOLD}{}{:KIND_WIDTH$}  PROVIDES{BOLD:#}\n", start("PLUGIN", "VERSION", "ORIGIN"), "KIND");
    for Plugin { manifest, origin, .. } in registry.plugins() {
        let mut first_columns = Some(start(&manifest.name, &manifest.version, origin.place.word()));
        for kind in WordKind::ALL {
            let names =
                manifest.provides.iter().filter(|entry| entry.kind == kind).map(|entry| entry.name.clone());
            for (row, names) in wrapped(names, room).iter().enumerate() {
                let first_columns = first_columns.take().unwrap_or_else(|| start("", "", ""));
                let kind = if row == 0 { kind.as_str() } else { "" };
                writeln!(table, "{first_columns}{DIM}{kind:KIND_WIDTH$}{DIM:#}  {names}").ok();
            }
        }
    }
    table
}

/// Where each outside plugin is, and what any plugin overrides.
fn footnotes(registry: &Registry) -> String {
    let mut notes = String::new();
    for plugin in registry.plugins() {
        let name = &plugin.manifest.name;
        if plugin.origin.source.is_some() {
            writeln!(notes, "{name} is {}", one_line(&plugin.origin.to_string())).ok();
        }
        for loser in overridden_by(plugin, registry) {
            let (other, place) = (&loser.plugin().manifest.name, loser.plugin().origin.place.word());
            writeln!(notes, "{name} overrides the {} `{}` of {other} ({place})", loser.kind, loser.name).ok();
        }
    }
    if notes.is_empty() { notes } else { format!("\n{notes}") }
}

fn wrapped(words: impl Iterator<Item = String>, room: usize) -> Vec<String> {
    let mut rows: Vec<String> = Vec::new();
    for word in words {
        match rows.last_mut().filter(|row| row.len() + 1 + word.len() <= room) {
            Some(row) => *row = format!("{row} {word}"),
            None => rows.push(word),
        }
    }
    rows
}
