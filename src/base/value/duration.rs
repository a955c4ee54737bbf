//! Durations in Go's syntax without a sign, such as `500ms` or `1h30m`.
//!
//! The `basics` plugin compiles this file too, so that `timeout` and `sleep` accept the same text.
//! It may therefore use only the standard library, and a change to it means rebuilding `plugins/dist`.

use std::fmt;
use std::time::Duration;

const NANOSECONDS_PER_UNIT: [(&str, f64); 8] = [
    ("ns", 1.0),
    ("us", 1e3),
    ("\u{b5}s", 1e3),  // The micro sign.
    ("\u{3bc}s", 1e3), // The Greek letter mu, which looks the same.
    ("ms", 1e6),
    ("s", 1e9),
    ("m", 60e9),
    ("h", 3600e9),
];

/// The error for text that is not a duration.
#[derive(Debug, PartialEq, Eq)]
pub struct InvalidDuration {
    text: String,
}

impl fmt::Display for InvalidDuration {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let text = &self.text;
        write!(formatter, "`{text}` is not a duration; write a number and a unit, as in 500ms, 1.5s or 1h30m")
    }
}

impl std::error::Error for InvalidDuration {}

/// Parses one or more numbers, each followed by a unit. Only `0` needs no unit.
pub fn parse_duration(text: &str) -> Result<Duration, InvalidDuration> {
    match parse_nanoseconds(text) {
        Some(nanoseconds) => Ok(Duration::from_nanos(nanoseconds)),
        None => Err(InvalidDuration { text: text.to_owned() }),
    }
}

fn parse_nanoseconds(text: &str) -> Option<u64> {
    if text == "0" {
        return Some(0);
    }
    let is_number_character = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text;
    let mut total = 0.0;
    loop {
        // Every number needs a unit.
        let unit_start = rest.find(|c| !is_number_character(c))?;
        let (number, after_number) = rest.split_at(unit_start);
        let unit_length = after_number.find(is_number_character).unwrap_or(after_number.len());
        let (unit, after_unit) = after_number.split_at(unit_length);
        let (_, scale) = NANOSECONDS_PER_UNIT.iter().find(|(name, _)| *name == unit)?;
        total += number.parse::<f64>().ok()? * scale;
        rest = after_unit;
        if rest.is_empty() {
            break;
        }
    }
    // The limit is Go's, which is about 292 years.
    if total < i64::MAX as f64 { Some(total.round() as u64) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_is_understood() {
        let cases = [
            ("7ns", 7),
            ("7us", 7_000),
            ("7\u{b5}s", 7_000),
            ("7\u{3bc}s", 7_000),
            ("7ms", 7_000_000),
            ("7s", 7_000_000_000),
            ("7m", 420_000_000_000),
            ("7h", 25_200_000_000_000),
        ];
        for (text, nanoseconds) in cases {
            assert_eq!(parse_duration(text), Ok(Duration::from_nanos(nanoseconds)), "{text}");
        }
    }

    #[test]
    fn parts_add_up_and_may_have_fractions() {
        assert_eq!(parse_duration("1h30m"), Ok(Duration::from_secs(5400)));
        assert_eq!(parse_duration("1.5s"), Ok(Duration::from_millis(1500)));
        assert_eq!(parse_duration(".5s1ms"), Ok(Duration::from_millis(501)));
    }

    #[test]
    fn only_zero_needs_no_unit() {
        assert_eq!(parse_duration("0"), Ok(Duration::ZERO));
        assert_eq!(
            parse_duration("5").unwrap_err().to_string(),
            "`5` is not a duration; write a number and a unit, as in 500ms, 1.5s or 1h30m"
        );
    }

    #[test]
    fn malformed_text_is_an_error() {
        for text in ["", "s", "-1s", "1 s", "1S", "1d", "1.2.3s", "1m30", "1e3s"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn the_limit_is_that_of_go() {
        assert_eq!(parse_duration("2562047h").map(|duration| duration.as_secs() / 3600), Ok(2_562_047));
        assert!(parse_duration("2562048h").is_err());
    }
}
