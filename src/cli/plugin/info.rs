use std::fmt::Write;

use clap::Args;

use super::{CommandResult, Workshop, list};
use crate::base::value::Value;
use crate::cli::flags::{Output, OutputFlag};
use crate::engine::RunStatus;
use crate::plugin::{AccessNeed, Example, Manifest, ManifestEntry, Plugin, WordKind};
use crate::report::{BOLD, DIM, one_line};
use crate::syntax::Access;

#[derive(Args)]
pub struct Info {
    /// A plugin's name, a word that one provides, a .wasm file or a URL
    #[arg(value_name = "NAME|FILE")]
    target: String,
    #[command(flatten)]
    format: OutputFlag,
}

impl Info {
    pub(super) async fn run(self, workshop: &Workshop<'_>) -> CommandResult {
        let registry = workshop.one(&self.target).await?;
        for plugin in registry.plugins() {
            match self.format.output {
                Output::Json => workshop.console.json(&list::as_json(plugin, &registry)),
                Output::Text => workshop.console.out(&page(plugin)),
            }
        }
        Ok(RunStatus::Passed)
    }
}

fn page(plugin: &Plugin) -> String {
    let manifest = &plugin.manifest;
    let mut page = format!(
        "{BOLD}{}{BOLD:#} {}  {}\n",
        manifest.name,
        one_line(&manifest.version),
        one_line(&manifest.description)
    );
    let row = |label: &str, text: &str| format!("  {DIM}{label:7}{DIM:#}  {}\n", one_line(text));
    page += &[
        row("from", &plugin.origin.to_string()),
        row("sha256", plugin.sha256()),
        row("needs", &needs(manifest)),
    ]
    .concat();
    for entry in &manifest.provides {
        writeln!(page, "\n{} {BOLD}{}{BOLD:#}  {}", entry.kind, entry.name, one_line(&entry.summary)).ok();
        page += &row("config", &entry.config.to_string());
        page.extend(entry.examples.iter().map(|example| row("example", &in_words(entry, example))));
    }
    page
}

pub fn needs(manifest: &Manifest) -> String {
    let need = |(access, need): (Access, AccessNeed)| match need {
        AccessNeed::These(items) => format!("{}: {}", access.key(), items.join(", ")),
        AccessNeed::Named => format!("{}: what the rondo names", access.key()),
    };
    let needs: Vec<String> = manifest.needs().map(need).collect();
    if needs.is_empty() { "nothing".to_owned() } else { needs.join("; ") }
}

pub fn in_words(entry: &ManifestEntry, example: &Example) -> String {
    let shown = |json: &serde_json::value::RawValue| Value::parse(json.get()).unwrap_or(Value::NULL).brief();
    let config = example.config.as_deref().map_or_else(|| "null".to_owned(), shown);
    let subject =
        example.subject.as_deref().map(|subject| format!(" on {}", shown(subject))).unwrap_or_default();
    let outcome = match (&example.error, example.result.as_deref(), entry.kind) {
        (Some(error), ..) => format!("an error with {error:?}"),
        (_, Some(result), _) => shown(result),
        (_, None, WordKind::Selector) => "no match".to_owned(),
        (_, None, _) => "null".to_owned(),
    };
    format!("{}: {config}{subject} → {outcome}", entry.name)
}
