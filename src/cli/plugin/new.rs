use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Outcome, Workshop};
use crate::author::{self, Language};
use crate::engine::Ending;
use crate::plugin::Kind;

#[derive(Args)]
pub struct New {
    /// The plugin's name, and its folder's
    name: String,
    /// The language to write it in
    #[arg(long, default_value = "rust")]
    lang: Language,
    /// What it is to provide
    #[arg(long, default_value = "assertion", value_parser = kind())]
    kind: Kind,
}

fn kind() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::ALL.map(Kind::as_str)).try_map(|word| serde_json::from_value(word.into()))
}

impl New {
    pub(super) fn run(self, workshop: &Workshop) -> Outcome {
        let Self { name, lang, kind } = self;
        author::scaffold(&name, lang, kind)?;
        workshop.say(&format!(
            "created {name}: its function is in {}, and its description in manifest.json",
            lang.source()
        ));
        workshop.say(&format!("next: cd {name} && ocarina plugin build && ocarina plugin test {name}.wasm"));
        Ok(Ending::Held)
    }
}
