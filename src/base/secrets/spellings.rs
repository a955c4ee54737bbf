//! The ways in which a secret turns up in other text.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;
use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

/// Shorter runs are in other text by chance.
const SHORTEST_BASE64: usize = 5;
const SHORTEST_FRAGMENT: usize = 4;
const CUT: char = '…';

pub struct Spellings {
    secret: String,
    /// Its base64, from each place in a group.
    encoded: Vec<String>,
    /// The commonest spellings, for finding a part that a plugin has cut off.
    usual: Vec<String>,
    /// It takes milliseconds to build, so that waits until there is need. It is `None` for a secret of many kilobytes.
    pattern: OnceLock<Option<Regex>>,
}

impl Spellings {
    pub fn of(secret: &str) -> Self {
        let escape = |text: &str| {
            let quoted = serde_json::Value::from(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        let escaped = escape(secret);
        let encoded: BTreeSet<String> = [secret, &escaped].into_iter().flat_map(in_base64).collect();
        let usual = [
            secret.to_owned(),
            escape(&escaped),
            escaped,
            utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string(),
        ];
        let usual: BTreeSet<String> = usual.into_iter().chain(encoded.iter().cloned()).collect();
        Self {
            secret: secret.to_owned(),
            encoded: Vec::from_iter(encoded),
            usual: Vec::from_iter(usual),
            pattern: OnceLock::new(),
        }
    }

    fn pattern(&self) -> Option<&Regex> {
        let url_safe = |core: &String| {
            let either = |c| match c {
                '+' => format!("(?:{}|-)", character(c)),
                '/' => format!("(?:{}|_)", character(c)),
                _ => c.to_string(),
            };
            // The character after it holds the secret's last bits.
            format!("{}(?:[A-Za-z0-9+/_-]?=+)?", core.chars().map(either).collect::<String>())
        };
        let branches = [self.secret.chars().map(character).collect()]
            .into_iter()
            .chain(self.encoded.iter().map(url_safe));
        self.pattern.get_or_init(|| Regex::new(&branches.collect::<Vec<_>>().join("|")).ok()).as_ref()
    }

    /// No spelling changes a run of letters and digits, so counting the longest shows whether there is any but the plain one.
    fn may_be_respelt_in(&self, text: &str) -> bool {
        let runs = |spelling: &str| {
            text.matches(
                spelling
                    .split(|c: char| !c.is_ascii_alphanumeric())
                    .max_by_key(|run| run.len())
                    .unwrap_or_default(),
            )
            .count()
        };
        let plain = if self.secret.starts_with(['"', '\'', '/', '\\']) {
            0
        } else {
            text.matches(&self.secret).count()
        };
        runs(&self.secret) > plain || self.encoded.iter().any(|core| runs(core) > 0)
    }

    pub fn find_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> =
            match self.may_be_respelt_in(text).then(|| self.pattern()).flatten() {
                Some(pattern) => pattern.find_iter(text).map(|found| found.range()).collect(),
                None => self
                    .usual
                    .iter()
                    .flat_map(|usual| text.match_indices(usual))
                    .map(|(at, usual)| at..at + usual.len())
                    .collect(),
            };
        for (at, _) in text.match_indices(CUT) {
            let (before, after) = (&text[..at], at + CUT.len_utf8());
            for usual in &self.usual {
                let parts = || (SHORTEST_FRAGMENT..usual.len()).rev();
                let start =
                    parts().find(|length| usual.get(..*length).is_some_and(|start| before.ends_with(start)));
                let end = parts().find(|length| {
                    usual.get(usual.len() - length..).is_some_and(|end| text[after..].starts_with(end))
                });
                found.extend(
                    start
                        .map(|length| at - length..at)
                        .into_iter()
                        .chain(end.map(|length| after..after + length)),
                );
            }
        }
        found
    }
}

/// A pattern for the character as it is, escaped for JSON any number of times, or percent-encoded.
fn character(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.to_string();
    }
    const BACKSLASHES: &str = r"(?:\\|%5[Cc])";
    let (mut units, mut percent) = (String::new(), String::new());
    for unit in character.encode_utf16(&mut [0; 2]) {
        write!(units, "{BACKSLASHES}+u{unit:04x}").ok();
    }
    for byte in character.encode_utf8(&mut [0; 4]).bytes() {
        write!(percent, "%(?:25)*{byte:02x}").ok();
    }
    let other = match character {
        '\n' => format!("|{BACKSLASHES}+n"),
        '\r' => format!("|{BACKSLASHES}+r"),
        '\t' => format!("|{BACKSLASHES}+t"),
        ' ' => r"|\+".to_owned(),
        // As SQL has it.
        '\'' => "|''".to_owned(),
        _ => String::new(),
    };
    let may_be_escaped = if "\"'/\\".contains(character) { format!("{BACKSLASHES}*") } else { String::new() };
    format!(
        "(?:{may_be_escaped}(?:{}|(?i-u:{percent}))|(?i-u:{units}){other})",
        regex::escape(&character.to_string())
    )
}

/// In longer text it may start at any of three places in a group. These are the characters that
/// depend on it alone.
fn in_base64(secret: &str) -> impl Iterator<Item = String> {
    let shifted = move |shift: usize| {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..shift], secret.as_bytes()].concat());
        encoded.get((shift * 8).div_ceil(6)..(shift + secret.len()) * 8 / 6).map(str::to_owned)
    };
    (0..3).filter_map(shifted).filter(|core| core.len() >= SHORTEST_BASE64)
}
