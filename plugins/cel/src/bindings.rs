use std::collections::BTreeMap;

use cel::common::ast::{Expr, SelectExpr};
use cel::{Context, ExecutionError, Value};
use kit::{Result, brief, context, decode};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use crate::convert::{self, from_json};
use crate::expression::Expression;
use crate::{functions, tree};

const RESPONSE_FIELDS: [&str; 9] =
    ["is_error", "error", "duration_ms", "arguments", "result", "tool", "server", "notifications", "update"];

/// The variables of one expression. Only those that it names are fetched from the host.
pub struct Bindings(Context<'static, 'static>);

impl Bindings {
    pub fn gather(expression: &Expression, mut output: Option<kit::Value>) -> Result<Self> {
        convert::forget_last_call();
        let mut paths_by_name = BTreeMap::<&str, Vec<&[String]>>::new();
        for names in &expression.references {
            paths_by_name.entry(&names[0]).or_default().push(&names[1..]);
        }
        let mut context = Context::with_env(functions::environment());
        for (name, paths) in paths_by_name {
            let value = match output.take_if(|_| name == "output").or_else(|| context::variable(name)) {
                Some(kit::Value { text, json }) => {
                    let value = from_json(named_parts(&json, &paths)?);
                    convert::remember_own_text(name, &value, text);
                    value
                }
                None if name == "response" => response(&paths)?,
                None => continue,
            };
            context.add_variable_from_value(name, value);
        }
        Ok(Self(context))
    }

    pub fn evaluate(&self, expression: &Expression) -> Result<Value> {
        self.0.resolve(&expression.tree).map_err(|error| match describe(&error) {
            cause if matches!(error, ExecutionError::NoSuchKey(_)) => {
                format!("{cause}, given {}", self.explain(expression))
            }
            cause => cause,
        })
    }

    /// What each reference stands for, or the longest start of it that exists.
    pub fn explain(&self, expression: &Expression) -> String {
        let mut facts = Vec::new();
        for names in &expression.references {
            let fact = (1..=names.len()).rev().find_map(|length| self.fact(&names[..length]));
            facts.extend(fact.filter(|fact| !facts.contains(fact)));
        }
        if facts.is_empty() { "false".into() } else { facts.join(", ") }
    }

    fn fact(&self, names: &[String]) -> Option<String> {
        self.0.get_variable(&names[0])?;
        let reference =
            names[1..].iter().fold(tree::node(Expr::Ident(names[0].clone())), |operand, field| {
                tree::node(Expr::Select(SelectExpr {
                    operand: Box::new(operand),
                    field: field.clone(),
                    test: false,
                }))
            });
        Some(format!("{} = {}", names.join("."), shown(&self.0.resolve(&reference).ok()?)))
    }
}

/// Only the fields that `paths` lead into, since converting a large value costs far more than
/// passing over it. Where one is missing the whole is kept, for the error to show.
fn named_parts(json: &str, paths: &[&[String]]) -> Result<Json> {
    let steps: Option<Vec<_>> = paths.iter().map(|path| path.split_first()).collect();
    let fields = steps.as_ref().and_then(|_| decode::<BTreeMap<String, &RawValue>>(json).ok());
    let Some((steps, fields)) =
        steps.zip(fields).filter(|(steps, fields)| steps.iter().all(|(name, _)| fields.contains_key(*name)))
    else {
        return decode(json);
    };
    let mut parts = serde_json::Map::new();
    for (name, raw) in fields {
        let inner: Vec<&[String]> =
            steps.iter().filter(|(first, _)| **first == name).map(|(_, rest)| *rest).collect();
        if !inner.is_empty() {
            parts.insert(name, named_parts(raw.get(), &inner)?);
        }
    }
    Ok(Json::Object(parts))
}

/// `result` may be large, so it is fetched only where it is named or the whole map is used.
fn response(paths: &[&[String]]) -> Result<Value> {
    let named: Option<Vec<&str>> = paths.iter().map(|path| path.first().map(String::as_str)).collect();
    let mut facts = serde_json::Map::new();
    for field in named.unwrap_or_else(|| RESPONSE_FIELDS.to_vec()) {
        facts.extend(kit::response(field)?.map(|fact| (field.to_owned(), fact)));
    }
    Ok(from_json(Json::Object(facts)))
}

fn shown(value: &Value) -> String {
    convert::to_json(value).map_or_else(|_| value.type_of().to_string(), |json| brief(&json.to_string()))
}

fn describe(error: &ExecutionError) -> String {
    match error {
        ExecutionError::NoSuchKey(key) => format!("there is no field `{key}`"),
        ExecutionError::UndeclaredReference(name) => {
            format!("`{name}` is not set; `defined({name})` tests for that")
        }
        ExecutionError::ValuesNotComparable(left, right) => {
            format!("{} cannot be compared with {}", shown(left), shown(right))
        }
        ExecutionError::UnsupportedBinaryOperator(operator, left, right) => {
            format!(
                "cannot {operator} {} and {}; `int()`, `double()` and `string()` convert",
                shown(left),
                shown(right)
            )
        }
        ExecutionError::IndexOutOfBounds(index) => format!("the list has no element {}", shown(index)),
        ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => "division by zero".into(),
        ExecutionError::FunctionError { function, message } => format!("`{function}`: {}", brief(message)),
        ExecutionError::Overflow(operator, left, right) => {
            format!("cannot {operator} {} and {}: the result has too many digits", shown(left), shown(right))
        }
        ExecutionError::NoSuchOverload(overload) if overload.function() == "_._" => {
            format!(
                "a value of type {} has no fields",
                overload.argument_types().first().map_or("unknown", String::as_str)
            )
        }
        other => brief(&other.to_string()),
    }
}
