//! Durations as Go spells them. The `basics` plugin compiles this file too, so that
//! `timeout` and `sleep` cannot drift apart.

use std::time::Duration;

const NANOSECONDS_PER_UNIT: [(&str, f64); 8] = [
    ("ns", 1.0),
    ("us", 1e3),
    ("\u{b5}s", 1e3),
    ("\u{3bc}s", 1e3),
    ("ms", 1e6),
    ("s", 1e9),
    ("m", 60e9),
    ("h", 3600e9),
];

pub fn parse_duration(text: &str) -> Result<Duration, String> {
    nanoseconds(text).map(Duration::from_nanos).ok_or_else(|| {
        format!("`{text}` is not a duration; write a number and a unit, as in 500ms, 1.5s or 1h30m")
    })
}

fn nanoseconds(text: &str) -> Option<u64> {
    if text == "0" {
        return Some(0);
    }
    let in_number = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text;
    let mut total = 0.0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !in_number(c))?);
        let (unit, after) = after.split_at(after.find(in_number).unwrap_or(after.len()));
        let (_, scale) = NANOSECONDS_PER_UNIT.iter().find(|(name, _)| *name == unit)?;
        total += number.parse::<f64>().ok()? * scale;
        rest = after;
        if rest.is_empty() {
            return (total < i64::MAX as f64).then_some(total.round() as u64);
        }
    }
}
