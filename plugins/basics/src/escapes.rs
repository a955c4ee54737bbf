use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use kit::{Result, Value, quote};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

const URL_RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Numbers are quoted too: a bare `-1` after a minus sign would start a comment.
pub fn sql(subject: &Value) -> String {
    match subject.json.as_str() {
        "null" => "NULL".into(),
        _ => format!("'{}'", subject.text.replace('\'', "''")),
    }
}

pub fn url(text: &str) -> String {
    utf8_percent_encode(text, URL_RESERVED).to_string()
}

pub fn regex(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if r"\.+*?()|[]{}^$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

pub fn base64(text: &str) -> String {
    BASE64.encode(text)
}

/// Takes the URL-safe alphabet and wrapped lines too.
pub fn base64_decode(text: &str) -> Result<String> {
    let standard = text.split_whitespace().collect::<String>().replace('-', "+").replace('_', "/");
    let bytes = BASE64.decode(standard).map_err(|_| format!("{} is not base64", quote(text)))?;
    String::from_utf8(bytes).map_err(|_| format!("{} decodes to bytes that are not UTF-8 text", quote(text)))
}
