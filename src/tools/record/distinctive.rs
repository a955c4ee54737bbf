//! Telling an id from a value that anyone might come up with.

use std::ops::Range;

const SHORTEST: usize = 5;
const LONGEST: usize = 512;

pub fn is_of_a_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

/// The distinctive ones.
pub fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    text.split(|character| !is_of_a_word(character))
        .filter(|word| is_distinctive(word))
        .map(move |word| start(word)..start(word) + word.len())
}

/// Whether the host can hardly have come by it otherwise than from the server.
pub fn is_distinctive(value: &str) -> bool {
    if !(SHORTEST..=LONGEST).contains(&value.len())
        || value.contains(char::is_whitespace)
        || !value.is_ascii()
        || is_a_date(value)
    {
        return false;
    }
    let digits = value.trim_start_matches('-');
    if digits.chars().all(|character| character.is_ascii_digit() || character == '.') {
        return digits.len() >= SHORTEST && !digits.contains('.') && !digits.ends_with("000");
    }
    let changes_of_case = value
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        .count();
    let is_hex = value.len() >= 8 && value.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_a_standard = matches!(
        value.to_lowercase().as_str(),
        "utf-8" | "utf-16" | "base64" | "sha256" | "oauth2" | "python3"
    );
    !is_a_standard
        && (value.contains(char::is_numeric)
            || is_hex
            || (changes_of_case >= 3 && changes_of_case * 5 >= value.len()))
}

/// For the key of a number.
pub fn is_a_measure(key: &str) -> bool {
    let measures = ["size", "count", "total", "length", "bytes", "limit", "amount", "price"];
    measures.iter().any(|measure| key.to_lowercase().ends_with(measure))
}

fn is_a_date(text: &str) -> bool {
    text.len() == 10
        && text.char_indices().all(|(at, character)| {
            if matches!(at, 4 | 7) { character == '-' } else { character.is_ascii_digit() }
        })
}
