use std::cmp::Ordering;

use kit::{Result, Verdict, quote};
use serde_json::Value as Json;

/// Whole numbers stay whole, since a double cannot tell neighbouring 64-bit ids apart.
#[derive(Clone, Copy)]
pub enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let real = || text.parse().ok().filter(|real: &f64| real.is_finite()).map(Self::Real);
        text.parse().ok().map(Self::Whole).or_else(real)
    }

    fn require(text: &str) -> Result<Self> {
        Self::parse(text).ok_or_else(|| format!("{} is not a number", quote(text)))
    }

    fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    fn order(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Whole(left), Self::Whole(right)) => left.cmp(&right),
            _ => self.real().partial_cmp(&other.real()).unwrap_or(Ordering::Equal),
        }
    }
}

pub fn same_number(left: &str, right: &str) -> bool {
    Number::parse(left).zip(Number::parse(right)).is_some_and(|(left, right)| left.order(right).is_eq())
}

pub fn compare(bound: &str, text: &str, relation: &str, holds: fn(Ordering) -> bool) -> Result<Verdict> {
    let order = Number::require(text)?.order(Number::require(bound)?);
    Ok(Verdict::new(holds(order), format!("a number {relation} {bound}")).got(text.trim()))
}

pub fn close_to(config: &Json, text: &str) -> Result<Verdict> {
    let (value, within) = (config["value"].to_string(), config["within"].to_string());
    let (actual, target) = (Number::require(text)?, Number::require(&value)?);
    let distance = match (actual, target) {
        (Number::Whole(actual), Number::Whole(target)) => actual.abs_diff(target) as f64,
        // In binary 1.1 - 1.0 is a little over 0.1, and the bound is meant to be included.
        _ => {
            (actual.real() - target.real()).abs()
                - f64::EPSILON * actual.real().abs().max(target.real().abs())
        }
    };
    let passed = distance <= Number::require(&within)?.real();
    Ok(Verdict::new(passed, format!("a number within {within} of {value}")).got(text.trim()))
}
