//! Tests of masking. Each has its own registry, so none touches the secrets of the process.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;

use super::*;
use crate::base::testing::proptest_config;

/// Any characters between fixed ends, which keep the secret from matching other text by chance.
const SECRET: &str = r#"Zq7k(?:[ -~]|["'\\/%+ \n\r\té…😀]){0,8}Xw9j"#;

fn registry(secrets: &[&str]) -> SecretRegistry {
    let mut registry = SecretRegistry::new();
    for secret in secrets {
        registry.add(SecretScope::Process, secret);
    }
    registry
}

fn mask(secrets: &[&str], text: &str) -> String {
    registry(secrets).mask(SecretScope::Process, text).into_owned()
}

fn json_escaped(text: &str) -> String {
    let quoted = Json::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Writes `\uXXXX` for everything but letters and digits, as the strictest JSON encoders do.
fn unicode_escaped(text: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04X}"),
    };
    text.encode_utf16().map(escape).collect()
}

fn percent_encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

#[test]
fn every_occurrence_is_masked() {
    assert_eq!(mask(&[" hunter2\n"], "hunter2 and xhunter2x"), "*** and x***x");
}

#[test]
fn secrets_that_overlap_or_touch_share_one_mask() {
    assert_eq!(mask(&["abcdef", "defghi", "bcde"], "<abcdefghi> <defghiabcdef>"), "<***> <***>");
}

#[test]
fn blank_text_and_the_mask_itself_are_not_secrets() {
    assert!(registry(&["", " \n", "***"]).is_empty());
}

#[test]
fn a_long_line_of_a_secret_is_masked_by_itself() {
    assert_eq!(mask(&["seven77\n  eight888\n"], "eight888, seven77"), "***, seven77");
}

#[test]
fn the_values_in_a_json_secret_are_masked_by_themselves() {
    let secret = r#"{"user": "ann", "keys": ["hunter2", 123456], "admin": true}"#;
    assert_eq!(mask(&[secret], "user ann hunter2 123456 true"), "user ann *** *** true");
}

#[test]
fn four_bytes_of_a_secret_beside_an_ellipsis_are_masked() {
    assert_eq!(mask(&["correct-horse"], "a corr… b …orse c"), "a ***… b …*** c");
    assert_eq!(mask(&["correct-horse"], "a cor… b …rse c corr"), "a cor… b …rse c corr");
}

#[test]
fn escapes_around_a_secret_stay() {
    assert_eq!(
        mask(&["hunter2", "nine"], r#"C:\hunter2\x \"hunter2\" C:\nine"#),
        r#"C:\***\x \"***\" C:\***"#
    );
    assert_eq!(mask(&[r"pa\ssword", "a+b+c"], r"a password\n, a b c"), r"a password\n, a b c");
}

#[test]
fn a_run_masks_its_own_secrets_and_those_of_the_process() {
    let mut registry = registry(&["shared"]);
    registry.add(SecretScope::Run(1), "first");
    registry.add(SecretScope::Run(2), "second");
    let text = "shared first second";
    assert_eq!(registry.mask(SecretScope::Run(1), text), "*** *** second");
    assert_eq!(registry.mask(SecretScope::Process, text), "*** *** ***");
    registry.forget(SecretScope::Run(1));
    assert_eq!(registry.mask(SecretScope::Process, text), "*** first ***");
}

proptest! {
    #![proptest_config(proptest_config())]

    #[test]
    fn no_escaped_form_of_a_secret_survives(secret in SECRET) {
        let registry = registry(&[&secret]);
        let encodings = [
            secret.clone(),
            json_escaped(&secret),
            json_escaped(&json_escaped(&json_escaped(&secret))),
            json_escaped(&secret).replace('/', "\\/"),
            unicode_escaped(&secret),
            json_escaped(&unicode_escaped(&secret)),
            percent_encoded(&secret),
            percent_encoded(&secret).replace("%20", "+"),
            percent_encoded(&percent_encoded(&secret)),
            percent_encoded(&json_escaped(&secret)),
            secret.replace('\'', "''"),
        ];
        for encoded in encodings {
            let text = format!("<{encoded}>");
            prop_assert_eq!(registry.mask(SecretScope::Process, &text), "<***>", "in {}", text);
        }
    }

    #[test]
    fn base64_keeps_no_character_that_encodes_only_the_secret(
        secret in SECRET,
        before in "[ -~]{0,5}",
        after in "[ -~]{0,5}",
    ) {
        let registry = registry(&[&secret]);
        for inner in [secret.clone(), json_escaped(&secret)] {
            for engine in [BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD] {
                let encoded = engine.encode(format!("{before}{inner}{after}"));
                let start = (before.len() * 8).div_ceil(6);
                let end = (before.len() + inner.len()) * 8 / 6;
                let masked = registry.mask(SecretScope::Process, &encoded);
                let (kept_before, kept_after) = masked.split_once(MASK).expect("the secret is found");
                prop_assert_eq!(kept_before, &encoded[..start]);
                prop_assert!(encoded[end..].ends_with(kept_after), "{} became {}", encoded, masked);
            }
        }
    }

    #[test]
    fn text_without_the_secret_is_unchanged(secret in SECRET, other in "\\PC{0,40}") {
        // The start of the secret makes the search go past its quick first test.
        let text = format!("Zq7k {other}");
        let masked = registry(&[&secret]).mask(SecretScope::Process, &text);
        prop_assert!(matches!(masked, Cow::Borrowed(same) if same == text));
    }
}
