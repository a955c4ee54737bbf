//! Turns the cel crate's evaluation errors into messages for a rondo's author.

use cel::{ExecutionError, Value};
use kit::{excerpt, json_excerpt};

use crate::convert::to_json;

/// The cel crate's name for the dot operator.
const FIELD_ACCESS: &str = "_._";

/// A value as JSON, or the name of its type if it has no JSON form.
pub fn describe_value(value: &Value) -> String {
    match to_json(value) {
        Ok(json) => json_excerpt(&json),
        Err(_) => value.type_of().to_string(),
    }
}

/// The error of a function that `needs` something other than `argument`.
pub fn wrong_argument(function: &str, needs: &str, argument: &Value) -> ExecutionError {
    ExecutionError::function_error(function, format!("needs {needs}, and got {}", describe_value(argument)))
}

pub fn describe_error(error: &ExecutionError) -> String {
    match error {
        ExecutionError::NoSuchKey(key) => format!("there is no field `{key}`"),
        ExecutionError::UndeclaredReference(name) => {
            format!("`{name}` is not set; `defined({name})` tests for that")
        }
        ExecutionError::ValuesNotComparable(left, right) => {
            format!("{} cannot be compared with {}", describe_value(left), describe_value(right))
        }
        ExecutionError::UnsupportedBinaryOperator(operator, left, right) => format!(
            "cannot {operator} {} and {}; `int()`, `double()` and `string()` convert",
            describe_value(left),
            describe_value(right)
        ),
        ExecutionError::IndexOutOfBounds(index) => {
            format!("the list has no element {}", describe_value(index))
        }
        ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => "division by zero".into(),
        ExecutionError::FunctionError { function, message } => format!("`{function}`: {}", excerpt(message)),
        ExecutionError::Overflow(operator, left, right) => format!(
            "cannot {operator} {} and {}: the result has too many digits",
            describe_value(left),
            describe_value(right)
        ),
        ExecutionError::NoSuchOverload(overload) if overload.function() == FIELD_ACCESS => {
            let type_name = overload.argument_types().first().map_or("unknown", String::as_str);
            format!("a value of type {type_name} has no fields")
        }
        other => excerpt(&other.to_string()),
    }
}
