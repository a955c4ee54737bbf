//! Texts that fit a schema. None names a real host or address, or a path outside the given folder.

use std::sync::LazyLock;

use fastrand::Rng;
use indexmap::IndexSet;
use regex::Regex;

use super::ValueMaker;
use super::constraints::Constraints;
use super::pattern::PatternChoice;
use super::real_names::is_harmless;

pub const PLACEHOLDER: &str = "example";
/// No name under `.invalid` can exist.
pub const UNREAL_HOST: &str = "example.invalid";
const MAX_CHARACTERS: usize = 20_000;
/// The length of a long text where the schema sets no limit.
const LONG_TEXT_CHARACTERS: usize = 5_000;

const AWKWARD_TEXTS: [&str; 22] = [
    "",
    " ",
    "a",
    "two words",
    " padded ",
    "Mixed Case",
    "it's",
    "say \"hi\"",
    "back\\slash\\",
    "first\nsecond\r\n",
    "tab\there",
    "nul\0byte",
    "é ß İ",
    "日本語",
    "مرحبا",
    "😀👩\u{200d}🚀",
    "100%s {0} {",
    "a(b[*+?",
    "<b>&amp;",
    "a,b;c:d=e#f",
    "0",
    "-1",
];

/// Each format with its values, the most ordinary first. The addresses are those reserved for documentation.
const FORMATS: [(&[&str], &[&str]); 11] = [
    (&["date"], &["2026-01-31", "2024-02-29", "1970-01-01", "0001-01-01", "9999-12-31"]),
    (
        &["date-time", "datetime", "timestamp"],
        &[
            "2026-01-31T12:00:00Z",
            "2024-02-29T23:59:59.999+14:00",
            "1969-12-31T00:00:00-08:00",
            "9999-12-31T23:59:59Z",
        ],
    ),
    (&["time"], &["12:00:00", "12:00", "00:00:00Z", "23:59:59+02:00"]),
    (&["duration"], &["PT1S", "PT0S"]),
    (&["uuid"], &["3f2b8c1e-5d4a-4b7e-9a10-6c2d8e4f0a11", "00000000-0000-0000-0000-000000000000"]),
    (&["email", "idn-email"], &["someone@example.invalid", "First.O'Last+tag@mail.example.invalid"]),
    (
        &["uri", "url", "uri-reference", "iri", "link", "href", "endpoint"],
        &["https://example.invalid/", "http://example.invalid:8080/a%20b?c=d#e"],
    ),
    (&["hostname", "idn-hostname", "host", "domain"], &[UNREAL_HOST]),
    (&["ipv4", "ip"], &["192.0.2.1"]),
    (&["ipv6"], &["2001:db8::1"]),
    (&["byte", "base64"], &["ZXhhbXBsZQ==", ""]),
];

/// What a field wants, by the last word of its name, where the schema does not say.
const VALUES_BY_NAME: [(&[&str], &str); 8] = [
    (&["revision"], "HEAD"),
    (&["timezone", "zone", "tz"], "UTC"),
    (&["sql"], "SELECT 1"),
    (&["json"], "{}"),
    (&["language", "lang", "locale"], "en"),
    (&["currency"], "EUR"),
    (&["color", "colour"], "#336699"),
    (&["expression"], "1 + 1"),
];

const HOST_WORDS: [&str; 8] = ["host", "hostname", "domain", "ip", "address", "server", "url", "endpoint"];
const PATH_WORDS: [&str; 8] = ["path", "filepath", "file", "filename", "dir", "directory", "folder", "cwd"];
/// These are paths only if their description says so.
const AMBIGUOUS_PATH_WORDS: [&str; 6] = ["source", "destination", "target", "output", "root", "location"];
/// A path with one of these in its name is for something that is not there yet.
const NEW_PATH_WORDS: [&str; 4] = ["destination", "dest", "new", "output"];

/// The words of `noteId`, `note_id` or `note-ids`, in lower case and without a plural's `s`.
pub fn name_words(name: &str) -> Vec<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[A-Z]+[a-z0-9]*|[a-z0-9]+").unwrap());
    let singular = |word: String| match word.strip_suffix('s') {
        Some(stem) if stem.len() > 1 && !stem.ends_with(['s', 'u']) => stem.to_owned(),
        _ => word,
    };
    WORD.find_iter(name).map(|word| singular(word.as_str().to_lowercase())).collect()
}

impl ValueMaker<'_> {
    pub(super) fn allows_text(&self, constraints: &Constraints, text: &str) -> bool {
        let (min_length, max_length) = constraints.count_range("minLength", "maxLength");
        let mut patterns = constraints.values_of("pattern").filter_map(|pattern| pattern.as_str());
        (min_length..=max_length.unwrap_or(usize::MAX)).contains(&text.chars().count())
            && patterns.all(|pattern| self.patterns.get(pattern).matches(text))
    }

    /// Texts that a tool is likely to make sense of, the likeliest first.
    pub(super) fn typical_texts(&self, constraints: &Constraints) -> Vec<String> {
        let words = name_words(constraints.name);
        let last_word = words.last().map_or("", String::as_str);
        let description = constraints.text_of("description").unwrap_or_default();
        let mut texts: Vec<String> = Vec::new();
        if is_path(constraints) {
            if words.iter().any(|word| NEW_PATH_WORDS.contains(&word.as_str())) {
                texts.push(self.path_to("new-example"));
            }
            texts.extend([self.path_to(PLACEHOLDER), self.folder.to_owned(), self.path_to("example.txt")]);
        } else if let Some(values) = format_values(constraints.text_of("format").unwrap_or_default()) {
            texts.extend(values.iter().take(2).map(|value| (*value).to_owned()));
        } else {
            texts.extend(
                format_values(last_word).into_iter().flatten().take(2).map(|value| (*value).to_owned()),
            );
            let by_name = VALUES_BY_NAME.iter().find(|(names, _)| names.contains(&last_word));
            texts.extend(by_name.map(|(_, value)| (*value).to_owned()));
            if description.contains("CREATE TABLE") && !description.contains("SELECT") {
                texts.push("CREATE TABLE example (id INTEGER)".to_owned());
            } else if description.contains("SQL") {
                texts.push("SELECT 1".to_owned());
            }
            let examples = examples_in(description);
            // Other quoted words are often the choices, but they may as well be the names of other fields.
            let guesses = if examples.is_empty() { quoted_in(description) } else { Vec::new() };
            texts.extend([examples, vec![PLACEHOLDER.to_owned()], guesses].concat());
        }
        texts = IndexSet::<String>::from_iter(texts).into_iter().collect();
        texts.retain(|text| self.allows_text(constraints, text));
        if texts.is_empty() {
            texts = self.texts_from_limits(constraints);
            texts.sort_by_key(String::is_empty);
            texts.truncate(3);
        }
        texts
    }

    /// The shortest and the longest text, each branch of a pattern, and characters that programs mishandle.
    pub(super) fn boundary_texts(&self, constraints: &Constraints) -> Vec<String> {
        let mut texts = self.typical_texts(constraints);
        if let Some(values) = format_values(constraints.text_of("format").unwrap_or_default()) {
            texts.extend(values.iter().map(|value| (*value).to_owned()));
        } else if is_path(constraints) && texts.iter().any(|text| text.starts_with(self.folder)) {
            texts.extend(AWKWARD_TEXTS.iter().chain(&["missing/example"]).map(|name| self.path_to(name)));
        } else {
            let (min_length, _) = constraints.count_range("minLength", "maxLength");
            texts.extend(
                AWKWARD_TEXTS.iter().map(|text| format!("{text:a<0$}", min_length.min(u16::MAX.into()))),
            );
            texts.extend(self.texts_from_limits(constraints));
        }
        texts.retain(|text| self.allows_text(constraints, text) && !could_mislead(constraints, text));
        texts
    }

    pub(super) fn random_text(&self, constraints: &Constraints, rng: &mut Rng) -> Option<String> {
        let boundaries = self.boundary_texts(constraints);
        let first = rng.choice(&boundaries)?.clone();
        if constraints.text_of("format").is_some() || first.contains('/') || rng.bool() {
            return Some(first);
        }
        let mixed = match constraints.text_of("pattern") {
            Some(pattern) => {
                let choice =
                    PatternChoice { branch: rng.usize(..100), repetitions: rng.usize(..12), is_mixed: true };
                self.patterns.get(pattern).text(choice).unwrap_or_default()
            }
            None => {
                let letters: String = (0..rng.usize(1..9)).map(|_| rng.alphanumeric()).collect();
                format!("{letters}{}{}", rng.choice(AWKWARD_TEXTS)?, rng.choice(AWKWARD_TEXTS)?)
            }
        };
        Some(if self.allows_made_up(constraints, &mixed) { mixed } else { first })
    }

    fn texts_from_limits(&self, constraints: &Constraints) -> Vec<String> {
        let (min_length, max_length) = constraints.count_range("minLength", "maxLength");
        let lengths = [min_length.max(1), min_length, max_length.unwrap_or(LONG_TEXT_CHARACTERS)]
            .map(|length| length.min(MAX_CHARACTERS));
        let mut texts = Vec::new();
        for pattern in constraints.values_of("pattern").filter_map(|pattern| pattern.as_str()) {
            let pattern = self.patterns.get(pattern);
            let mut add = |branch, repetitions, is_mixed| {
                texts.extend(pattern.text(PatternChoice { branch, repetitions, is_mixed }))
            };
            for branch in 0..pattern.branch_count() {
                add(branch, lengths[0], false);
            }
            // The rest of the pattern takes some of the length too.
            for repetitions in [
                0,
                3,
                lengths[0].saturating_sub(1),
                lengths[0] / 2,
                lengths[2].min(200),
                lengths[2].min(200) - lengths[2].min(1),
            ] {
                add(0, repetitions, false);
            }
            add(0, lengths[0].max(12), true);
        }
        texts.extend(lengths.map(|length| PLACEHOLDER.chars().cycle().take(length).collect()));
        texts.retain(|text| self.allows_made_up(constraints, text));
        if is_path(constraints) {
            let in_folder = |text: String| {
                Some(self.path_to(&text)).filter(|path| self.allows_text(constraints, path)).unwrap_or(text)
            };
            texts = texts.into_iter().map(in_folder).collect();
        }
        texts
    }

    fn allows_made_up(&self, constraints: &Constraints, text: &str) -> bool {
        self.allows_text(constraints, text)
            && is_harmless(text)
            && !could_mislead(constraints, text)
            && !(text.starts_with('/') && is_path(constraints))
    }

    fn path_to(&self, name: &str) -> String {
        format!("{}/{name}", self.folder)
    }
}

fn format_values(format: &str) -> Option<&'static [&'static str]> {
    FORMATS.iter().find(|(names, _)| names.contains(&format)).map(|(_, values)| *values)
}

/// Where a host is wanted, a bare number is an address. `0` is this machine.
fn could_mislead(constraints: &Constraints, text: &str) -> bool {
    text.trim().parse::<u32>().is_ok()
        && name_words(constraints.name).last().is_some_and(|word| HOST_WORDS.contains(&word.as_str()))
}

pub fn is_path_name(name: &str) -> bool {
    let words = name_words(name);
    words.last().is_some_and(|word| PATH_WORDS.contains(&word.as_str()))
        || words.ends_with(&["file".to_owned(), "name".to_owned()])
}

pub fn is_path(constraints: &Constraints) -> bool {
    let description = || name_words(constraints.text_of("description").unwrap_or("path"));
    is_path_name(constraints.name)
        || constraints.text_of("format").is_some_and(|format| format.ends_with("path"))
        || (name_words(constraints.name)
            .last()
            .is_some_and(|word| AMBIGUOUS_PATH_WORDS.contains(&word.as_str()))
            && description().iter().any(|word| PATH_WORDS.contains(&word.as_str())))
}

/// The quoted values after "e.g." or "such as" in a description.
fn examples_in(description: &str) -> Vec<String> {
    static LEAD_IN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)e\.g\.|for example|examples?:|such as|one of|like ").unwrap());
    LEAD_IN.find(description).map_or_else(Vec::new, |lead_in| quoted_in(&description[lead_in.end()..]))
}

fn quoted_in(description: &str) -> Vec<String> {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?:^|\W)['"`]([^'"`\n]{1,60})['"`]"#).unwrap());
    let quoted = QUOTED.captures_iter(description).map(|found| found[1].to_owned());
    // One with a dot may be a real host or file.
    quoted.filter(|text| !text.contains('.') && is_harmless(text)).take(3).collect()
}
