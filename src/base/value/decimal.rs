//! A number with every digit that it was written with. A double keeps only the first 17.
//!
//! The plugin `basics` compiles this file too, so it uses nothing else from this crate.

use std::fmt;

/// A number that needs more zeros than this is written with an exponent.
const MAX_ZEROS: u64 = 40;

/// Two ways to write one number, such as `1.50` and `15e-1`, give equal values and the same text.
#[derive(Debug, PartialEq, Eq)]
pub struct Decimal {
    is_negative: bool,
    /// They neither start nor end with a zero, so zero has none.
    pub digits: String,
    /// The power of ten that the digits are multiplied by.
    exponent: i64,
}

impl Decimal {
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all_digits = format!("{whole}{fraction}");
        if all_digits.is_empty() || !all_digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let exponent: i32 = exponent.parse().ok()?;
        let digits = all_digits.trim_matches('0').to_owned();
        if digits.is_empty() {
            return Some(Self { is_negative: false, digits, exponent: 0 });
        }
        let trailing_zeros = all_digits.len() - all_digits.trim_end_matches('0').len();
        let exponent = i64::from(exponent) + trailing_zeros as i64 - fraction.len() as i64;
        Some(Self { is_negative: text.starts_with('-'), digits, exponent })
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { digits, exponent, .. } = self;
        let sign = if self.is_negative { "-" } else { "" };
        let whole_length = digits.len() as i64 + exponent;
        let zeros = |count: i64| "0".repeat(count.unsigned_abs() as usize);
        if digits.is_empty() {
            write!(formatter, "0")
        } else if *exponent < 0 && whole_length > 0 {
            let (whole, fraction) = digits.split_at(whole_length as usize);
            write!(formatter, "{sign}{whole}.{fraction}")
        } else if *exponent >= 0 && exponent.unsigned_abs() <= MAX_ZEROS {
            write!(formatter, "{sign}{digits}{}", zeros(*exponent))
        } else if *exponent < 0 && whole_length.unsigned_abs() <= MAX_ZEROS {
            write!(formatter, "{sign}0.{}{digits}", zeros(whole_length))
        } else {
            write!(formatter, "{sign}{digits}e{exponent}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_number_has_one_text() {
        for (written, text) in [
            ("1.50", "1.5"),
            ("15e-1", "1.5"),
            ("1E+2", "100"),
            ("-0.0", "0"),
            ("-0.00120", "-0.0012"),
            ("100000000000000000001", "100000000000000000001"),
            ("0.1000000000000000000000001", "0.1000000000000000000000001"),
            ("120e999", "12e1000"),
            ("1e-999", "1e-999"),
        ] {
            assert_eq!(Decimal::parse(written).unwrap().to_string(), text);
        }
    }

    #[test]
    fn other_text_is_no_number() {
        for text in ["", "-", ".", "1e", "0x10", "1.2.3", "NaN"] {
            assert_eq!(Decimal::parse(text), None, "{text}");
        }
    }
}
