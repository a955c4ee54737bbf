//! Rounds a number to decimal places, with halves away from zero.
//!
//! It works on the decimal digits. In binary, 1.005 is a little under the half, and would round down.

use cel::{ResolveResult, Value};

use crate::messages::wrong_argument;
use crate::operators::to_number;

/// No double has a digit further than this from the point.
const MAX_PLACES: i64 = 400;

pub fn round_to_whole([value]: [Value; 1]) -> ResolveResult {
    round([value, Value::Int(0)])
}

/// An integer stays an integer, and a double a double. Negative places round to tens, hundreds and so on.
pub fn round([value, places]: [Value; 2]) -> ResolveResult {
    let Some(Value::Int(places)) = to_number(&places) else {
        return Err(wrong_argument("round", "an integer for the places", &places));
    };
    let places = places.clamp(-MAX_PLACES, MAX_PLACES);
    let rounded = match to_number(&value) {
        Some(Value::Float(float)) => Some(Value::Float(round_double(float, places))),
        Some(Value::Int(integer)) => {
            round_off_digits(integer.into(), -places).try_into().ok().map(Value::Int)
        }
        Some(Value::UInt(integer)) => {
            round_off_digits(integer.into(), -places).try_into().ok().map(Value::UInt)
        }
        _ => return Err(wrong_argument("round", "a number", &value)),
    };
    rounded.ok_or_else(|| wrong_argument("round", "a number that still fits in 64 bits when rounded", &value))
}

fn round_double(float: f64, places: i64) -> f64 {
    let Some((digits, exponent)) = shortest_decimal(float) else { return float };
    let rounded = round_off_digits(digits, -places - exponent);
    format!("{rounded}e{exponent}").parse().unwrap_or(float)
}

/// The fewest digits that stand for `float`, and the power of ten to multiply them by. Infinity has none.
fn shortest_decimal(float: f64) -> Option<(i128, i64)> {
    let text = format!("{float:e}");
    let (mantissa, exponent) = text.split_once('e')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}").parse().ok()?;
    Some((digits, exponent.parse::<i64>().ok()? - fraction.len() as i64))
}

/// The nearest number whose last `count` digits are zeros.
fn round_off_digits(number: i128, count: i64) -> i128 {
    let Ok(count) = u32::try_from(count) else { return number };
    let Some(unit) = 10_i128.checked_pow(count) else { return 0 };
    (number + number.signum() * (unit / 2)) / unit * unit
}

#[cfg(test)]
mod tests {
    use crate::tests::{assert_errors, assert_values};

    #[test]
    fn a_half_in_the_decimal_digits_rounds_away_from_zero() {
        assert_values(
            "2.675",
            &[
                ("math.round(1.005, 2)", "1.01"),
                ("round(output, 2)", "2.68"),
                ("output.round(1)", "2.7"),
                ("round(-1.005, 2)", "-1.01"),
                ("round(1.0049, 2)", "1.0"),
                ("round(9.995, 2)", "10.0"),
                ("round(0.1 + 0.2, 2)", "0.3"),
                ("round(-0.004, 2)", "0.0"),
                ("round(2.5)", "3.0"),
                ("output.round()", "3.0"),
                ("round('2.675', '2')", "2.68"),
            ],
        );
    }

    #[test]
    fn any_size_and_any_number_of_places_work() {
        assert_values(
            "null",
            &[
                ("round(9007199254740993, 2)", "9007199254740993"),
                ("round(1250, -2)", "1300"),
                ("round(1249u, -2)", "1200"),
                ("round(1250.0, -2)", "1300.0"),
                ("round(1e300, 2) == 1e300", "true"),
                ("round(1e-300, 2)", "0.0"),
                ("round(1.5, 9223372036854775807)", "1.5"),
                ("round(15, -9223372036854775808)", "0"),
            ],
        );
    }

    #[test]
    fn wrong_arguments_are_shown() {
        assert_errors(&[
            ("round('many', 2)", r#"`round`: needs a number, and got "many""#),
            ("round(1.5, 0.5)", "`round`: needs an integer for the places, and got 0.5"),
            (
                "round(9223372036854775807, -1)",
                "`round`: needs a number that still fits in 64 bits when rounded, and got 9223372036854775807",
            ),
        ]);
    }
}
