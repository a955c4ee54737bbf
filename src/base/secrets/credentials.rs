//! Recognising secrets that nobody declared, by the name of their variable, header or query parameter.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use reqwest::Url;

/// A word that ends in one of these names a credential.
const CREDENTIAL_SUFFIXES: [&str; 11] = [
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
/// These name a credential only as whole words: `key` does, and `monkey` does not.
const CREDENTIAL_WORDS: [&str; 10] =
    ["key", "pass", "pwd", "pat", "auth", "authorization", "bearer", "cookie", "dsn", "jwt"];
/// A name that ends in one of these, such as `TOKEN_FILE`, describes a credential but does not hold one.
const METADATA_WORDS: [&str; 10] =
    ["file", "path", "dir", "url", "endpoint", "host", "name", "mode", "type", "ttl"];
/// Masking these would garble every report and hide nothing.
const COMMON_VALUES: [&str; 4] = ["true", "false", "none", "null"];
/// A shorter value would match other text by chance.
const MIN_VALUE_BYTES: usize = 4;

/// Whether a value with this name is probably a credential.
pub fn looks_like_credential(name: &str) -> bool {
    // This is the shell's working directory, and not a password.
    if name == "PWD" {
        return false;
    }
    let lowercase = split_camel_case(name);
    let words: Vec<&str> =
        lowercase.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    if words.last().is_some_and(|last| METADATA_WORDS.contains(last)) {
        return false;
    }
    words.iter().any(|word| CREDENTIAL_WORDS.contains(word) || has_credential_suffix(word))
}

/// A stricter test than [`looks_like_credential`]: `key` and `auth` have other meanings, but `password` has none.
pub fn is_surely_credential(name: &str) -> bool {
    has_credential_suffix(&name.to_lowercase().replace(['_', '-'], ""))
}

fn has_credential_suffix(word: &str) -> bool {
    CREDENTIAL_SUFFIXES.iter().any(|suffix| word.ends_with(suffix))
}

/// Turns `apiKey` into `api key`.
fn split_camel_case(name: &str) -> String {
    let mut lowercase = String::new();
    for (offset, character) in name.char_indices() {
        if character.is_uppercase() && name[..offset].ends_with(char::is_lowercase) {
            lowercase.push(' ');
        }
        lowercase.extend(character.to_lowercase());
    }
    lowercase
}

/// Masks the credentials in an environment variable. Whatever its name, its value may be a URL with a password.
pub fn add_if_credential(name: &str, value: &str) {
    if looks_like_credential(name) {
        add_if_worth_masking(value);
    }
    add_in_url(value);
}

/// Masks each credential in the process's environment that occurs in `text`, even if no rondo uses it.
pub fn add_inherited_in(text: &str) {
    for (name, value) in std::env::vars_os() {
        let value = value.to_string_lossy();
        if looks_like_credential(&name.to_string_lossy()) && text.contains(&*value) {
            add_if_worth_masking(&value);
        }
    }
}

/// Masks the credentials in an HTTP header.
pub fn add_header(name: &str, value: &str) {
    for credential in credentials_in_header(name, value) {
        add_if_worth_masking(&credential);
    }
}

/// Masks the credentials in `text`, if it is a URL.
pub fn add_in_url(text: &str) {
    for credential in credentials_in_url(text) {
        add_if_worth_masking(&credential);
    }
}

pub fn credentials_in_header(name: &str, value: &str) -> Vec<String> {
    if !looks_like_credential(name) {
        return Vec::new();
    }
    if name.to_lowercase().ends_with("authorization")
        && let Some((scheme, token)) = value.split_once(' ')
    {
        let mut credentials = vec![token.to_owned()];
        if scheme == "Basic" {
            credentials.extend(basic_auth_password(token));
        }
        return credentials;
    }
    vec![value.to_owned()]
}

fn basic_auth_password(token: &str) -> Option<String> {
    let decoded = BASE64_STANDARD.decode(token.trim()).ok()?;
    String::from_utf8_lossy(&decoded).split_once(':').map(|(_, password)| password.to_owned())
}

fn credentials_in_url(text: &str) -> Vec<String> {
    let Some(url) = parse_url(text) else { return Vec::new() };
    let mut credentials = Vec::new();
    if let Some(password) = url.password() {
        credentials.push(percent_decode_str(password).decode_utf8_lossy().into_owned());
    }
    for (name, value) in url.query_pairs() {
        if looks_like_credential(&name) {
            credentials.push(value.into_owned());
        }
    }
    credentials
}

/// This requires `://`, because the URL parser also accepts text such as `Name: value`.
pub(super) fn parse_url(text: &str) -> Option<Url> {
    if text.contains("://") { Url::parse(text).ok() } else { None }
}

fn add_if_worth_masking(value: &str) {
    if is_worth_masking(value) {
        super::add(value);
    }
}

/// Whether a value that is only guessed to be secret is distinctive enough to mask.
pub(super) fn is_worth_masking(value: &str) -> bool {
    value.trim().len() >= MIN_VALUE_BYTES && !COMMON_VALUES.contains(&value.to_lowercase().as_str())
}

/// Whether a secret is so short, or so like a word, that masking it hides other text too.
pub fn masks_ordinary_words(secret: &str) -> bool {
    let secret = secret.trim();
    let is_short_word = secret.len() <= 8 && secret.bytes().all(|byte| byte.is_ascii_lowercase());
    !secret.is_empty()
        && (secret.len() < 6 || is_short_word || COMMON_VALUES.contains(&secret.to_lowercase().as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_judged_by_its_words() {
        for name in ["GITHUB_TOKEN", "accesstoken", "X-Api-Key", "sshKey", "DB_PWD", "KEY2", "KEY_COLOR"] {
            assert!(looks_like_credential(name), "{name}");
        }
        for name in ["PWD", "PATH", "MONKEY", "AUTHOR", "TOKENIZER", "TOKEN_FILE", "authUrl", ""] {
            assert!(!looks_like_credential(name), "{name}");
        }
    }

    #[test]
    fn only_an_unambiguous_ending_is_surely_a_credential() {
        assert_eq!(["API_KEY", "db-password"].map(is_surely_credential), [true, true]);
        assert_eq!(["SORT_KEY", "TOKEN_COUNT"].map(is_surely_credential), [false, false]);
    }

    #[test]
    fn short_and_common_values_are_not_worth_masking() {
        assert_eq!(["abcd", " abc ", "False"].map(is_worth_masking), [true, false, false]);
    }

    #[test]
    fn only_an_authorization_header_has_a_scheme_to_leave_out() {
        assert_eq!(credentials_in_header("Proxy-Authorization", "Bearer abc"), ["abc"]);
        assert_eq!(credentials_in_header("Authorization", "abc"), ["abc"]);
        assert_eq!(credentials_in_header("Cookie", "a=1; b=2"), ["a=1; b=2"]);
        assert_eq!(credentials_in_header("Accept", "text/plain"), [""; 0]);
    }

    #[test]
    fn basic_authentication_also_gives_its_password() {
        let token = BASE64_STANDARD.encode("ann:open:sesame");
        assert_eq!(
            credentials_in_header("Authorization", &format!("Basic {token}")),
            [&token, "open:sesame"]
        );
    }

    #[test]
    fn a_url_gives_its_password_and_credential_parameters_decoded() {
        assert_eq!(credentials_in_url("postgres://ann:p%40ss@db/x?page=2&api_key=a+b"), ["p@ss", "a b"]);
        assert_eq!(credentials_in_url("mailto:ann?token=abcd"), [""; 0]);
    }
}
