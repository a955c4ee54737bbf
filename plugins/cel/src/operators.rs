//! The loose operators. Unlike CEL's own, they compare text with other types, and mix the kinds of number.
//!
//! An `operator` is the cel crate's name for one, such as `_+_`.

use std::cmp::Ordering;

use cel::common::ast::operators as op;
use cel::{ExecutionError, ResolveResult, Value};

use crate::convert::to_text_value;
use crate::maps;
use crate::originals::NO_VARIABLE;

/// Converts `value`, if possible, to a type that can be compared with `other`. Beside a number, text is read
/// as a number. Beside text, anything but a number becomes text. `variable` is where `value` came from.
pub fn coerce(value: &Value, variable: &str, other: &Value) -> Value {
    if let Value::String(text) = value
        && is_number(other)
    {
        return parse_number(text).unwrap_or_else(|| value.clone());
    }
    if matches!(other, Value::String(_)) && !is_number(value) {
        return to_text_value(value.clone(), variable);
    }
    value.clone()
}

/// Compares two values that have been through [`coerce`].
pub fn compare(left: &Value, right: &Value, operator: &str) -> ResolveResult {
    Ok(Value::Bool(match operator {
        op::EQUALS => left == right,
        op::NOT_EQUALS => left != right,
        op::LESS => order(left, right)?.is_lt(),
        op::LESS_EQUALS => order(left, right)?.is_le(),
        op::GREATER => order(left, right)?.is_gt(),
        // Only `>=` is left.
        _ => order(left, right)?.is_ge(),
    }))
}

pub fn order(left: &Value, right: &Value) -> Result<Ordering, ExecutionError> {
    left.partial_cmp(right).ok_or_else(|| ExecutionError::ValuesNotComparable(left.clone(), right.clone()))
}

/// The operator `in`, which looks among a list's elements or a map's keys.
pub fn is_in(item: &Value, container: &Value) -> ResolveResult {
    match container {
        Value::List(elements) => Ok(Value::Bool(elements.iter().any(|element| loosely_equal(item, element)))),
        Value::Map(map) => Ok(Value::Bool(map.map.keys().any(|key| loosely_equal(item, &key.into())))),
        _ => Err(ExecutionError::function_error(
            "in",
            "needs a list or a map on its right; for text, use `contains`",
        )),
    }
}

fn loosely_equal(left: &Value, right: &Value) -> bool {
    coerce(left, NO_VARIABLE, right) == coerce(right, NO_VARIABLE, left)
}

pub fn arithmetic(left: Value, right: Value, operator: &str) -> ResolveResult {
    let left = widen(left, &right);
    let right = widen(right, &left);
    match operator {
        op::ADD if matches!((&left, &right), (Value::Map(_), Value::Map(_))) => maps::merge([left, right]),
        op::ADD => left + right,
        op::SUBSTRACT => left - right,
        op::MULTIPLY => left * right,
        op::DIVIDE => left / right,
        // Only `%` is left.
        _ => remainder(left, right),
    }
}

/// Converts a number to the type of the `other` operand, if that is a double or an unsigned integer.
/// CEL does arithmetic only on two numbers of the same type.
fn widen(value: Value, other: &Value) -> Value {
    match (&value, other) {
        (Value::Int(integer), Value::Float(_)) => Value::Float(*integer as f64),
        (Value::UInt(integer), Value::Float(_)) => Value::Float(*integer as f64),
        (Value::Int(integer), Value::UInt(_)) if *integer >= 0 => Value::UInt(integer.unsigned_abs()),
        _ => value,
    }
}

/// CEL's own `%` takes no doubles.
fn remainder(left: Value, right: Value) -> ResolveResult {
    if let (Value::Float(left), Value::Float(right)) = (&left, &right) {
        return Ok(Value::Float(left % right));
    }
    left % right
}

/// Adds up a list of numbers, which may be given as text.
pub fn sum(list: &Value) -> ResolveResult {
    let Value::List(elements) = list else {
        return Err(ExecutionError::unsupported_target_type(list.clone()));
    };
    let mut total = Value::Int(0);
    for element in elements.iter() {
        let number = coerce(element, NO_VARIABLE, &total);
        total = arithmetic(total, number, op::ADD)?;
    }
    Ok(total)
}

/// A number as it is, or the number that a text spells.
pub fn to_number(value: &Value) -> Option<Value> {
    match value {
        Value::String(text) => parse_number(text),
        _ if is_number(value) => Some(value.clone()),
        _ => None,
    }
}

pub fn is_number(value: &Value) -> bool {
    matches!(value, Value::Int(_) | Value::UInt(_) | Value::Float(_))
}

fn parse_number(text: &str) -> Option<Value> {
    let text = text.trim();
    if let Ok(integer) = text.parse() {
        return Some(Value::Int(integer));
    }
    if let Ok(integer) = text.parse() {
        return Some(Value::UInt(integer));
    }
    let float: f64 = text.parse().ok()?;
    if float.is_finite() { Some(Value::Float(float)) } else { None }
}
