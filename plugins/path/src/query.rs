use std::cmp::Ordering;

use gjson::Kind;
use kit::{Result, decode};

use crate::syntax::{Path, unnested};

/// Longer spellings come first, so that `<=` is not read as `<`.
const OPERATORS: [&str; 9] = ["==", "!=", "<=", ">=", "!%", "=", "<", ">", "%"];

/// What stands inside `#(…)`: a path, and maybe a comparison of what it finds.
pub struct Query {
    field: Path,
    comparison: Option<(&'static str, String)>,
    /// Against a bare number, text that is one is compared by value.
    is_numeric: bool,
}

impl Query {
    pub fn parse(source: &str) -> Result<Self> {
        let outside = unnested(source)?;
        if outside.iter().any(|(at, _)| source[*at..].starts_with("&&") || source[*at..].starts_with("||")) {
            return Err("a dot path's query makes one comparison; a JSONPath filter has `&&` and `||`".into());
        }
        let operator_at =
            |at: usize| OPERATORS.into_iter().find(|operator| source[at..].starts_with(operator));
        let Some((at, operator)) = outside.iter().find_map(|(at, _)| Some((*at, operator_at(*at)?))) else {
            return Ok(Self { field: Path::parse(source)?, comparison: None, is_numeric: false });
        };
        let written = source[at + operator.len()..].trim();
        let operand = match written {
            rest if rest.starts_with(['=', '<', '>', '!', '~']) => {
                return Err(format!("a query has no operator `{operator}{}`", &rest[..1]));
            }
            "" => return Err(format!("nothing follows `{operator}` in this query")),
            quoted if quoted.starts_with('"') => decode(quoted)?,
            quoted if quoted.starts_with('\'') => return Err("text in a query goes in double quotes".into()),
            bare => bare.to_owned(),
        };
        Ok(Self {
            field: Path::parse(&source[..at])?,
            comparison: Some((operator, operand)),
            is_numeric: written.parse::<f64>().is_ok(),
        })
    }

    /// `None` where the element lacks the field that is compared.
    pub fn accepts(&self, element: &str) -> Option<bool> {
        let found = self.field.find(element);
        let Some((operator, operand)) = &self.comparison else {
            return Some(found.is_some());
        };
        let found = found?;
        let value = gjson::parse(&found);
        let text = if value.kind() == Kind::String { value.str() } else { &found };
        let order = if value.kind() == Kind::Number || self.is_numeric {
            order_numbers(text, operand)
        } else {
            Some(text.cmp(operand))
        };
        Some(match *operator {
            "%" => is_like(text, operand),
            "!%" => !is_like(text, operand),
            "!=" => order != Some(Ordering::Equal),
            "==" | "=" => order == Some(Ordering::Equal),
            _ if value.kind() == Kind::Null => false,
            "<" => order.is_some_and(Ordering::is_lt),
            "<=" => order.is_some_and(Ordering::is_le),
            ">" => order.is_some_and(Ordering::is_gt),
            _ => order.is_some_and(Ordering::is_ge),
        })
    }
}

/// Integers are compared as such, since a double cannot tell neighbouring 64-bit ids apart.
fn order_numbers(left: &str, right: &str) -> Option<Ordering> {
    match (left.parse::<i128>(), right.parse::<i128>()) {
        (Ok(left), Ok(right)) => Some(left.cmp(&right)),
        _ => left.parse::<f64>().ok()?.partial_cmp(&right.parse().ok()?),
    }
}

/// The crate's wildcard matcher is private, so it is reached through a query of one element.
fn is_like(text: &str, pattern: &str) -> bool {
    let (list, pattern) = (serde_json::json!([text]).to_string(), serde_json::json!(pattern));
    gjson::get(&list, &format!("#(%{pattern})")).exists()
}
