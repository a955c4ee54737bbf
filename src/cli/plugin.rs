use std::fmt::Write;

use clap::Subcommand;
use serde::Serialize;

use super::flags::{Output, OutputFlag};
use crate::engine::Ending;
use crate::plugin::{Kind, Manifest, Registry};
use crate::report::{BOLD, Console, DIM, one_line, printable};

#[derive(Subcommand)]
pub enum Plugin {
    /// List the plugins and what each provides
    List(OutputFlag),
}

#[derive(Serialize)]
struct Listed<'a> {
    origin: &'static str,
    #[serde(flatten)]
    manifest: &'a Manifest,
}

impl Plugin {
    pub fn run(self, console: &Console) -> Ending {
        let Self::List(format) = self;
        let registry = Registry::bundled();
        let plugins: Vec<Listed> =
            registry.manifests().map(|manifest| Listed { origin: "bundled", manifest }).collect();
        console.out(&match format.output {
            Output::Json => {
                printable(&format!("{:#}\n", serde_json::json!({ "plugins": plugins }))).into_owned()
            }
            Output::Text => table(&plugins, console.columns),
        });
        Ending::Held
    }
}

fn table(plugins: &[Listed], columns: usize) -> String {
    const KIND_WIDTH: usize = 9;
    let width = |field: fn(&Listed) -> usize, heading: &str| {
        plugins.iter().map(field).fold(heading.len(), usize::max)
    };
    let name_width = width(|plugin| plugin.manifest.name.len(), "PLUGIN");
    let version_width = width(|plugin| plugin.manifest.version.len(), "VERSION");
    let origin_width = width(|plugin| plugin.origin.len(), "ORIGIN");
    let start = |name: &str, version: &str, origin: &str| {
        format!(
            "{:name_width$}  {:version_width$}  {origin:origin_width$}  ",
            one_line(name),
            one_line(version)
        )
    };
    let room = columns.saturating_sub(start("", "", "").len() + KIND_WIDTH + 2);

    let mut table =
        format!("{BOLD}{}{:KIND_WIDTH$}  PROVIDES{BOLD:#}\n", start("PLUGIN", "VERSION", "ORIGIN"), "KIND");
    for Listed { origin, manifest } in plugins {
        let mut first_columns = Some(start(&manifest.name, &manifest.version, origin));
        for kind in Kind::ALL {
            let names = manifest
                .provides
                .iter()
                .filter(|entry| entry.kind == kind)
                .map(|entry| one_line(&entry.name));
            for (row, names) in wrapped(names, room).iter().enumerate() {
                let first_columns = first_columns.take().unwrap_or_else(|| start("", "", ""));
                let kind = if row == 0 { kind.as_str() } else { "" };
                writeln!(table, "{first_columns}{DIM}{kind:KIND_WIDTH$}{DIM:#}  {names}").ok();
            }
        }
    }
    table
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
