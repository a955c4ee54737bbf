use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{CommandResult, Workshop};
use crate::engine::RunStatus;
use crate::plugin::WordKind;
use crate::tools::author::{self, Language};

#[derive(Args)]
pub struct New {
    /// The plugin's name, and its folder's
    name: String,
    /// The language to write it in
    #[arg(long, default_value = "rust")]
    lang: Language,
    /// What it is to provide
    #[arg(long, default_value = "assertion", value_parser = kind())]
    kind: WordKind,
}

fn kind() -> impl TypedValueParser<Value = WordKind> {
    PossibleValuesParser::new(WordKind::ALL.map(WordKind::as_str))
        .try_map(|word| serde_json::from_value(word.into()))
}

impl New {
    pub(super) fn run(self, workshop: &Workshop) -> CommandResult {
        let Self { name, lang, kind } = self;
        author::scaffold(&name, lang, kind)?;
        workshop.say(&format!(
            "created {name}: its function is in {}, and its description in manifest.json",
            lang.source()
        ));
        workshop.say(&format!("next: cd {name} && ocarina plugin build && ocarina plugin test {name}.wasm"));
        Ok(RunStatus::Passed)
    }
}
