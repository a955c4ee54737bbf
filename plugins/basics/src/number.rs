//! Numbers read from text, and the assertions on them: `gt`, `gte`, `lt`, `lte` and `close_to`.

use std::cmp::Ordering;

use kit::{Result, Verdict, quote};
use serde_json::Value as Json;

use crate::long_number::parse_long_number;

/// A finite number. Integers stay integers, since a double cannot tell neighbouring 64-bit ids apart.
#[derive(Clone, Copy)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if let Ok(integer) = text.parse() {
            return Some(Self::Integer(integer));
        }
        let float: f64 = text.parse().ok()?;
        if float.is_finite() { Some(Self::Float(float)) } else { None }
    }

    fn parse_or_error(text: &str) -> Result<Self> {
        Self::parse(text).ok_or_else(|| format!("{} is not a number", quote(text)))
    }

    fn to_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }

    fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => left.cmp(&right),
            _ => self.to_f64().partial_cmp(&other.to_f64()).unwrap_or(Ordering::Equal),
        }
    }

    /// How far apart two numbers are, less the rounding error that doubles may have. In binary, 1.1 - 1.0
    /// is a little over 0.1, yet 1.1 is meant to be within 0.1 of 1.
    fn distance(self, other: Self) -> f64 {
        if let (Self::Integer(left), Self::Integer(right)) = (self, other) {
            return left.abs_diff(right) as f64;
        }
        let left = self.to_f64();
        let right = other.to_f64();
        let rounding_error = f64::EPSILON * left.abs().max(right.abs());
        (left - right).abs() - rounding_error
    }
}

/// Whether both texts are numbers, and of the same value.
pub fn is_same_number(left: &str, right: &str) -> bool {
    Number::parse(left).zip(Number::parse(right)).is_some_and(|(left, right)| left.compare(right).is_eq())
        && parse_long_number(left) == parse_long_number(right)
}

/// Passes if `accepts` the order of `subject` against `bound`. `relation` says the same in words.
pub fn compare(bound: &str, subject: &str, relation: &str, accepts: fn(Ordering) -> bool) -> Result<Verdict> {
    let order = Number::parse_or_error(subject)?.compare(Number::parse_or_error(bound)?);
    Ok(Verdict::new(accepts(order), format!("a number {relation} {bound}")).with_actual(subject.trim()))
}

pub fn close_to(config: &Json, subject: &str) -> Result<Verdict> {
    let target = config["value"].to_string();
    let tolerance = config["within"].to_string();
    let distance = Number::parse_or_error(subject)?.distance(Number::parse_or_error(&target)?);
    let passed = distance <= Number::parse_or_error(&tolerance)?.to_f64();
    Ok(Verdict::new(passed, format!("a number within {tolerance} of {target}")).with_actual(subject.trim()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_notation_of_a_number_makes_no_difference() {
        assert!(is_same_number("1000", " 1e3\n"));
        assert!(is_same_number("1.50", "1.5"));
        assert!(!is_same_number("9007199254740992", "9007199254740993"));
    }

    #[test]
    fn only_finite_numbers_are_numbers() {
        for text in ["", "inf", "NaN", "1e999", "1,5", "0x10"] {
            assert!(Number::parse(text).is_none(), "{text}");
        }
        assert_eq!(compare("1", "many", "over", Ordering::is_gt).unwrap_err(), r#""many" is not a number"#);
    }

    #[test]
    fn the_subject_is_compared_with_the_bound() {
        let verdict = compare("9", " 10 ", "greater than", Ordering::is_gt).unwrap();
        assert!(verdict.passed);
        assert_eq!(verdict.expected, "a number greater than 9");
        assert_eq!(verdict.actual.unwrap(), "10");
        assert!(!compare("9", "9.0", "greater than", Ordering::is_gt).unwrap().passed);
    }

    #[test]
    fn close_to_includes_its_bounds() {
        let is_close = |subject| close_to(&json!({"value": 1, "within": 0.1}), subject).unwrap().passed;
        assert!(is_close("1.1"));
        assert!(is_close("0.9"));
        assert!(!is_close("1.1000001"));
        let exact_id = json!({"value": 9007199254740992_u64, "within": 0});
        assert!(!close_to(&exact_id, "9007199254740993").unwrap().passed);
    }
}
