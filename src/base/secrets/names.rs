//! Secrets that nobody has declared, and that are known by their names.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use reqwest::Url;

const ENDINGS: [&str; 11] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "secretkey",
    "accesskey",
    "privatekey",
    "credential",
    "credentials",
];
const WORDS: [&str; 10] =
    ["key", "pass", "pwd", "pat", "auth", "authorization", "bearer", "cookie", "dsn", "jwt"];
/// `TOKEN_FILE` says where a secret is, and is none itself.
const ABOUT_ONE: [&str; 10] =
    ["file", "path", "dir", "url", "endpoint", "host", "name", "mode", "type", "ttl"];
/// Masking these would garble every report and hide nothing.
const NO_SECRETS: [&str; 4] = ["true", "false", "none", "null"];
const SHORTEST: usize = 4;

pub fn looks_like_credential(name: &str) -> bool {
    let mut spaced = String::new();
    for (at, character) in name.char_indices() {
        let starts_word = character.is_uppercase() && name[..at].ends_with(char::is_lowercase);
        spaced.extend(starts_word.then_some(' ').into_iter().chain(character.to_lowercase()));
    }
    let words: Vec<&str> =
        spaced.split(|character: char| !character.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let is_telling =
        |word: &&str| WORDS.contains(word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
    name != "PWD"
        && words.iter().any(is_telling)
        && !words.last().is_some_and(|last| ABOUT_ONE.contains(last))
}

/// `key` and `auth` have other meanings, and `password` has none.
pub fn is_surely_credential(name: &str) -> bool {
    let letters = name.to_lowercase().replace(['_', '-'], "");
    ENDINGS.iter().any(|ending| letters.ends_with(ending))
}

/// For an environment variable. Whatever its name, its value may be a URL with a password.
pub fn add_if_credential(name: &str, value: &str) {
    if looks_like_credential(name) {
        add_guess(value);
    }
    add_in_url(value);
}

/// Those of the credentials in Ocarina's own environment that `text` has, whoever uses them.
pub fn add_inherited_in(text: &str) {
    for (name, value) in std::env::vars_os() {
        let value = value.to_string_lossy();
        if looks_like_credential(&name.to_string_lossy()) && text.contains(&*value) {
            add_guess(&value);
        }
    }
}

pub fn add_header(name: &str, value: &str) {
    if !looks_like_credential(name) {
        return;
    }
    let credential = value.split_once(' ').filter(|_| name.to_lowercase().ends_with("authorization"));
    add_guess(credential.map_or(value, |(_, credential)| credential));
    if let Some(("Basic", encoded)) = credential
        && let Ok(decoded) = BASE64_STANDARD.decode(encoded.trim())
        && let Some((_, password)) = String::from_utf8_lossy(&decoded).split_once(':')
    {
        add_guess(password);
    }
}

pub fn add_in_url(text: &str) {
    let Some(url) = text.contains("://").then(|| Url::parse(text).ok()).flatten() else { return };
    url.password()
        .into_iter()
        .for_each(|password| add_guess(&percent_decode_str(password).decode_utf8_lossy()));
    url.query_pairs()
        .filter(|(name, _)| looks_like_credential(name))
        .for_each(|(_, value)| add_guess(&value));
}

fn add_guess(value: &str) {
    if is_worth_masking(value) {
        super::add(value);
    }
}

pub(super) fn is_worth_masking(value: &str) -> bool {
    value.trim().len() >= SHORTEST && !NO_SECRETS.contains(&value.to_lowercase().as_str())
}
