//! The functions `min` and `max`.

use std::cmp::Ordering;

use cel::{ExecutionError, ResolveResult, Value};

use crate::messages::wrong_argument;
use crate::operators::{is_number, order, to_number};

pub fn min([list]: [Value; 1]) -> ResolveResult {
    extreme("min", &list, Ordering::Less)
}

pub fn max([list]: [Value; 1]) -> ResolveResult {
    extreme("max", &list, Ordering::Greater)
}

fn extreme(function: &str, list: &Value, wanted: Ordering) -> ResolveResult {
    let Value::List(elements) = list else {
        return Err(wrong_argument(function, "a list", list));
    };
    let candidates = read_numbers(elements);
    let Some(mut best) = candidates.first() else {
        return Err(ExecutionError::function_error(function, "the list is empty"));
    };
    for candidate in &candidates {
        if order(candidate, best)? == wanted {
            best = candidate;
        }
    }
    Ok(best.clone())
}

/// Text is read as numbers, unless the list is one of words, in which "10" is just another word.
fn read_numbers(elements: &[Value]) -> Vec<Value> {
    let is_numeric =
        elements.iter().any(is_number) || elements.iter().all(|element| to_number(element).is_some());
    if !is_numeric {
        return elements.to_vec();
    }
    elements.iter().map(|element| to_number(element).unwrap_or_else(|| element.clone())).collect()
}

#[cfg(test)]
mod tests {
    use crate::tests::{assert_errors, assert_values};

    #[test]
    fn each_form_finds_the_extreme() {
        assert_values(
            "[2, 3.5, -1, 18446744073709551615]",
            &[
                ("output.min()", "-1"),
                ("output.max()", "18446744073709551615"),
                ("min(output)", "-1"),
                ("max(1, 2.5)", "2.5"),
                ("min(3, 1, 2)", "1"),
            ],
        );
    }

    #[test]
    fn text_is_compared_as_numbers_unless_there_is_a_word() {
        assert_values(
            "null",
            &[
                ("['9', ' 10 '].max()", "10"),
                ("min('9.5', 10)", "9.5"),
                ("['9', '10', '1a'].max()", r#""9""#),
                ("min('pear', 'apple')", r#""apple""#),
            ],
        );
    }

    #[test]
    fn timestamps_are_compared_as_instants() {
        let latest = "max(timestamp('2026-01-01T12:00:00+05:00'), timestamp('2026-01-01T08:00:00Z'))";
        assert_values("null", &[(latest, r#""2026-01-01T08:00:00Z""#)]);
    }

    #[test]
    fn there_must_be_something_to_compare() {
        assert_errors(&[
            ("[].max()", "`max`: the list is empty"),
            ("min(1)", "`min`: needs a list, and got 1"),
            ("max(1, '2', 'many')", r#""many" cannot be compared with 2"#),
            ("[1, null].min()", "null cannot be compared with 1"),
        ]);
    }
}
