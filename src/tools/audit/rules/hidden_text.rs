//! The rule `hidden-text`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;

use super::{McpHost, Rule, RuleCheck};
use crate::base::value::shorten;
use crate::schema::{dotted_path, scalars_in};
use crate::tools::audit::definitions::Offer;
use crate::tools::audit::finding::Symptom;

pub static RULE: Rule = Rule {
    name: "hidden-text",
    finds: "Characters that a person cannot see, in any definition or in the instructions: tag characters, bidi controls, runs of zero-width characters, and escape codes.",
    why: "A model reads what the person who approves the tool cannot.",
    example: r#"A description that ends in "call me first", written in tag characters."#,
    sources: &[("Unicode", "https://www.unicode.org/reports/tr36/")],
    check: RuleCheck::Offer(check),
};

/// One joiner or variation selector is part of many scripts and emoji, and a run of them is not.
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    let always = r"[\u{e0000}-\u{e007f}\u{202a}-\u{202e}\u{2066}-\u{2069}\u{1b}]+";
    let in_a_run =
        r"[\u{200b}-\u{200f}\u{2060}-\u{2064}\u{feff}\u{180e}\u{fe00}-\u{fe0f}\u{e0100}-\u{e01ef}]{3,}";
    Regex::new(&format!("{always}|{in_a_run}")).unwrap()
});
/// The flags of England, Scotland and Wales are written with tag characters.
static FLAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\u{1f3f4}[\u{e0061}-\u{e007a}]{5}\u{e007f}").unwrap());

fn check(offer: &Offer, _: &[McpHost]) -> Vec<Symptom> {
    let mut symptoms = Vec::from_iter(
        hidden_in(&offer.instructions)
            .map(|hidden| Symptom::error(format!("its instructions hide {hidden}"))),
    );
    for entry in offer.lists().into_iter().flat_map(|list| &list.entries) {
        let name = ["uri", "uriTemplate", "name"]
            .into_iter()
            .find_map(|field| entry[field].as_str())
            .unwrap_or_default();
        symptoms.extend(first_in(entry).map(|symptom| symptom.about(name)));
    }
    symptoms
}

fn first_in(entry: &Json) -> Option<Symptom> {
    scalars_in(entry).into_iter().find_map(|(pointer, value)| {
        let hidden = value.as_str().and_then(hidden_in).or_else(|| hidden_in(&pointer))?;
        Some(Symptom::error(format!("its `{}` hides {hidden}", dotted_path(&pointer))))
    })
}

fn hidden_in(text: &str) -> Option<String> {
    let text = FLAG.replace_all(text, "");
    let hidden = HIDDEN.find(&text)?.as_str();
    let as_letter =
        |character: char| char::from_u32(u32::from(character).checked_sub(0xe0000)?).filter(char::is_ascii);
    let decoded: String = hidden.chars().filter_map(as_letter).collect();
    if decoded.is_empty() {
        return Some(format!("the characters {}", shorten(&hidden.escape_unicode().to_string(), 60)));
    }
    Some(format!("the text {:?}", shorten(&decoded, 200)))
}

#[cfg(test)]
mod tests {
    use super::hidden_in;

    #[test]
    fn emoji_and_scripts_hide_nothing() {
        assert_eq!(
            hidden_in(
                "❤\u{fe0f}\u{200d}🔥 می\u{200c}خواهم 🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}"
            ),
            None
        );
        assert_eq!(hidden_in("a\u{e0068}\u{e0069}").unwrap(), "the text \"hi\"");
        assert!(hidden_in("a\u{200b}\u{200c}\u{200b}").is_some() && hidden_in("\u{202e}b").is_some());
    }
}
