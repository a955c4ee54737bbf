//! Numbers with more digits than a double holds. They are compared by their digits.
//!
//! Shorter numbers are compared as doubles, because some servers print `0.1` as `0.10000000000000001`.

use std::collections::BTreeMap;

use kit::{Result, decode};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use crate::decimal::Decimal;

/// No program needs more significant digits to print a double.
const MAX_DOUBLE_DIGITS: usize = 17;

/// Returns `None` unless `text` is a number that is too long for a double.
pub fn parse_long_number(text: &str) -> Option<Decimal> {
    Decimal::parse(text.trim()).filter(|number| number.digits.len() > MAX_DOUBLE_DIGITS)
}

/// Parses JSON. A number that would be rounded becomes a string of its digits.
pub fn decode_exactly(json: &str) -> Result<Json> {
    let mut tree = decode(json)?;
    restore_digits(&mut tree, json)?;
    Ok(tree)
}

/// `node` was parsed from `source`.
fn restore_digits(node: &mut Json, source: &str) -> Result<()> {
    if !has_long_run_of_digits(source) {
        return Ok(());
    }
    match node {
        Json::Array(elements) => {
            for (element, raw) in elements.iter_mut().zip(decode::<Vec<&RawValue>>(source)?) {
                restore_digits(element, raw.get())?;
            }
        }
        Json::Object(_) => {
            for (key, raw) in decode::<BTreeMap<String, &RawValue>>(source)? {
                restore_digits(&mut node[key], raw.get())?;
            }
        }
        Json::Number(number) if number.is_f64() => {
            if let Some(long_number) = parse_long_number(source) {
                *node = long_number.to_string().into();
            }
        }
        _ => {}
    }
    Ok(())
}

fn has_long_run_of_digits(text: &str) -> bool {
    let mut runs = text.as_bytes().split(|byte| !byte.is_ascii_digit() && *byte != b'.');
    runs.any(|run| run.len() > MAX_DOUBLE_DIGITS)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_numbers_that_would_be_rounded_become_strings() {
        let source = r#"{"a": [100000000000000000001, 1.0000000000000000010], "b": 18446744073709551615,
            "c": 0.10000000000000001, "d": 100000000000000000000}"#;
        let expected = json!({"a": ["100000000000000000001", "1.000000000000000001"], "b": u64::MAX, "c": 0.1, "d": 1e20});
        assert_eq!(decode_exactly(source).unwrap(), expected);
    }
}
