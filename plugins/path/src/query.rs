//! The condition inside `#(…)`, which picks elements of a list.

use std::cmp::Ordering;

use gjson::Kind;
use kit::{Result, decode};

use crate::nesting::top_level_offsets;
use crate::syntax::DotPath;

/// Longer symbols come first, so that `<=` is not read as `<`.
const OPERATORS: [(&str, Operator); 9] = [
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<=", Operator::LessOrEqual),
    (">=", Operator::GreaterOrEqual),
    ("!%", Operator::NotLike),
    ("=", Operator::Equal),
    ("<", Operator::Less),
    (">", Operator::Greater),
    ("%", Operator::Like),
];

/// A condition such as `state=="open"`. Without a comparison, it asks only that the field exists.
pub struct Query {
    field: DotPath,
    comparison: Option<Comparison>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum QueryOutcome {
    Match,
    NoMatch,
    /// The element lacks the field that the query compares.
    FieldMissing,
}

/// The operator and what follows it.
struct Comparison {
    operator: Operator,
    operand: String,
    /// The operand is a number without quotes, so even a field that is text is compared as a number.
    is_numeric: bool,
}

#[derive(Clone, Copy)]
enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Matches a pattern with the wildcards `*` and `?`.
    Like,
    NotLike,
}

impl Query {
    pub fn parse(source: &str) -> Result<Self> {
        let offsets = top_level_offsets(source)?;
        if offsets
            .iter()
            .any(|&offset| source[offset..].starts_with("&&") || source[offset..].starts_with("||"))
        {
            return Err("a dot path's query makes one comparison; a JSONPath filter has `&&` and `||`".into());
        }
        for offset in offsets {
            let (field, rest) = source.split_at(offset);
            if let Some(comparison) = Comparison::parse(rest)? {
                return Ok(Self { field: DotPath::parse(field)?, comparison: Some(comparison) });
            }
        }
        Ok(Self { field: DotPath::parse(source)?, comparison: None })
    }

    /// Tests one element of a list, given as JSON text.
    pub fn test(&self, element: &str) -> QueryOutcome {
        let field = self.field.find(element);
        let is_match = if let Some(comparison) = &self.comparison {
            let Some(field) = field else {
                return QueryOutcome::FieldMissing;
            };
            comparison.is_true_of(&field)
        } else {
            field.is_some()
        };
        if is_match { QueryOutcome::Match } else { QueryOutcome::NoMatch }
    }
}

impl Comparison {
    /// Returns `None` if `source` does not start with an operator.
    fn parse(source: &str) -> Result<Option<Self>> {
        let Some(&(symbol, operator)) = OPERATORS.iter().find(|(symbol, _)| source.starts_with(symbol))
        else {
            return Ok(None);
        };
        let operand_source = source[symbol.len()..].trim();
        let operand = match operand_source.chars().next() {
            None => return Err(format!("nothing follows `{symbol}` in this query")),
            Some(extra @ ('=' | '<' | '>' | '!' | '~')) => {
                return Err(format!("a query has no operator `{symbol}{extra}`"));
            }
            Some('\'') => return Err("text in a query goes in double quotes".into()),
            Some('"') => decode(operand_source)?,
            Some(_) => operand_source.to_owned(),
        };
        Ok(Some(Self { operator, operand, is_numeric: operand_source.parse::<f64>().is_ok() }))
    }

    fn is_true_of(&self, field_json: &str) -> bool {
        let field = gjson::parse(field_json);
        let text = if field.kind() == Kind::String { field.str() } else { field_json };
        let order = if field.kind() == Kind::Number || self.is_numeric {
            compare_numbers(text, &self.operand)
        } else {
            Some(text.cmp(&self.operand))
        };
        // `null` can equal an operand, but is neither less nor greater than any.
        let is_ordered = field.kind() != Kind::Null;
        match self.operator {
            Operator::Like => matches_wildcards(text, &self.operand),
            Operator::NotLike => !matches_wildcards(text, &self.operand),
            Operator::Equal => order == Some(Ordering::Equal),
            Operator::NotEqual => order != Some(Ordering::Equal),
            Operator::Less => is_ordered && order.is_some_and(Ordering::is_lt),
            Operator::LessOrEqual => is_ordered && order.is_some_and(Ordering::is_le),
            Operator::Greater => is_ordered && order.is_some_and(Ordering::is_gt),
            Operator::GreaterOrEqual => is_ordered && order.is_some_and(Ordering::is_ge),
        }
    }
}

/// Returns `None` unless both are numbers. Integers are compared as integers, since a double cannot tell
/// neighbouring 64-bit ids apart.
fn compare_numbers(left: &str, right: &str) -> Option<Ordering> {
    if let Ok(left) = left.parse::<i128>()
        && let Ok(right) = right.parse::<i128>()
    {
        return Some(left.cmp(&right));
    }
    left.parse::<f64>().ok()?.partial_cmp(&right.parse().ok()?)
}

/// The gjson crate's wildcard matcher is private, so it is reached by querying a list of one element.
fn matches_wildcards(text: &str, pattern: &str) -> bool {
    let list = serde_json::json!([text]).to_string();
    let quoted_pattern = serde_json::json!(pattern);
    gjson::get(&list, &format!("#(%{quoted_pattern})")).exists()
}
