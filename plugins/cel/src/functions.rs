//! CEL's library, and the functions that `rewrite` puts in place of its strict operators.

use std::sync::Arc;

use cel::common::ast::operators as op;
use cel::common::functions::Function;
use cel::common::types::{DYN_TYPE, INT_TYPE, LIST_TYPE, MAP_TYPE};
use cel::common::value::CowVal;
use cel::{DeclarationError, Env, ExecutionError, ResolveResult, Value, extensions};

use crate::convert::{keys_in_order, remember_key_order, text_form};

pub const ARITHMETIC: &str = "@arithmetic";
pub const COMPARE: &str = "@compare";
pub const DEFINED: &str = "@defined";
pub const IN_ORDER: &str = "@in_order";
pub const KEYS: &str = "@keys";
pub const TEXT: &str = "@text";
pub const TEXTS: &str = "@texts";

type Outcome<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

thread_local! {
    static ENVIRONMENT: Arc<Env> = Arc::new(declare().expect("no two declarations share a signature"));
}

pub fn environment() -> Arc<Env> {
    ENVIRONMENT.with(Arc::clone)
}

fn declare() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib();
    for extension in [extensions::strings, extensions::lists, extensions::math, extensions::encoders] {
        extension(&mut env)?;
    }
    let ours: [(&str, usize, Function); 7] = [
        (ARITHMETIC, 3, |args| {
            on_values(&args, |[left, right, operator]| arithmetic(left, right, &word(&operator)))
        }),
        (COMPARE, 5, |args| {
            on_values(&args, |[left, right, operator, left_name, right_name]| {
                match word(&operator).as_str() {
                    op::IN => is_in(&left, &right),
                    operator => compare(
                        &towards(&left, &word(&left_name), &right),
                        &towards(&right, &word(&right_name), &left),
                        operator,
                    ),
                }
            })
        }),
        (DEFINED, 1, |args| {
            on_values(&args, |[name]| Ok(Value::Bool(kit::context::variable(&word(&name)).is_some())))
        }),
        (IN_ORDER, 2, in_order),
        (KEYS, 1, keys),
        (TEXT, 2, |args| on_values(&args, |[value, name]| Ok(as_text(value, &word(&name))))),
        (TEXTS, 1, |args| on_values(&args, |[list]| Ok(as_texts(list)))),
    ];
    for (name, arity, function) in ours {
        env.add_overload(name, name, (0..arity).map(|_| DYN_TYPE).collect(), function)?;
    }
    env.add_member_overload("sum", "list.sum()", LIST_TYPE, Vec::new(), |args| {
        on_values(&args, |[list]| sum(&list))
    })?;
    // JSON does not say whether 3 is an integer or a double, so rounding has to take both.
    for name in ["math.ceil", "math.floor", "math.round", "math.trunc"] {
        env.add_overload(name, &format!("{name}(whole)"), vec![INT_TYPE], |mut args| Ok(args.remove(0)))?;
    }
    Ok(env)
}

fn on_values<'b, 'v, const N: usize>(
    args: &[CowVal<'b, 'v>],
    function: fn([Value; N]) -> ResolveResult,
) -> Outcome<'b, 'v> {
    let values = args.iter().map(|arg| Value::try_from(arg.as_ref())).collect::<Result<Vec<_>, _>>()?;
    let values = values.try_into().map_err(|_| ExecutionError::invalid_argument_count(N, args.len()))?;
    Ok(CowVal::Owned(function(values)?.try_into()?))
}

fn word(value: &Value) -> String {
    text_form(value, "").unwrap_or_default()
}

fn as_text(value: Value, name: &str) -> Value {
    text_form(&value, name).map_or(value, Value::from)
}

fn as_texts(list: Value) -> Value {
    match list {
        Value::List(elements) => {
            elements.iter().map(|element| as_text(element.clone(), "")).collect::<Vec<_>>().into()
        }
        other => other,
    }
}

fn in_order<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    if let Value::List(keys) = Value::try_from(args[1].as_ref())? {
        remember_key_order(keys.iter().map(word).collect());
    }
    Ok(args.remove(0))
}

/// What a macro such as `map` walks over: a map's keys in their order, or anything else as it is.
fn keys<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    if !MAP_TYPE.is_assignable(args[0].as_ref()) {
        return Ok(args.remove(0));
    }
    on_values(&args, |[value]| match value {
        Value::Map(map) => {
            Ok(keys_in_order(&map).into_iter().map(|(_, key)| Value::from(key)).collect::<Vec<_>>().into())
        }
        other => Ok(other),
    })
}

fn real(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(whole) => Some(whole as f64),
        Value::UInt(whole) => Some(whole as f64),
        Value::Float(real) => Some(real),
        _ => None,
    }
}

fn parse_number(text: &str) -> Option<Value> {
    let text = text.trim();
    let whole = text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::UInt));
    whole.ok().or_else(|| text.parse().ok().filter(|real: &f64| real.is_finite()).map(Value::Float))
}

/// `value`, brought to a type that can be compared with `other`.
fn towards(value: &Value, name: &str, other: &Value) -> Value {
    match (value, other) {
        (Value::String(text), _) if real(other).is_some() => {
            parse_number(text).unwrap_or_else(|| value.clone())
        }
        (_, Value::String(_)) if real(value).is_none() => as_text(value.clone(), name),
        _ => value.clone(),
    }
}

fn is_in(wanted: &Value, container: &Value) -> ResolveResult {
    let is_wanted = |element: &Value| towards(wanted, "", element) == towards(element, "", wanted);
    match container {
        Value::List(elements) => Ok(Value::Bool(elements.iter().any(is_wanted))),
        Value::Map(map) => Ok(Value::Bool(map.map.keys().any(|key| is_wanted(&key.into())))),
        _ => Err(ExecutionError::function_error(
            "in",
            "needs a list or a map on its right; for text, use `contains`",
        )),
    }
}

fn compare(left: &Value, right: &Value, operator: &str) -> ResolveResult {
    let order = || {
        left.partial_cmp(right)
            .ok_or_else(|| ExecutionError::ValuesNotComparable(left.clone(), right.clone()))
    };
    Ok(Value::Bool(match operator {
        op::EQUALS => left == right,
        op::NOT_EQUALS => left != right,
        op::LESS => order()?.is_lt(),
        op::LESS_EQUALS => order()?.is_le(),
        op::GREATER => order()?.is_gt(),
        _ => order()?.is_ge(),
    }))
}

fn arithmetic(left: Value, right: Value, operator: &str) -> ResolveResult {
    let (left, right) = match (&left, &right) {
        (Value::Int(signed), Value::UInt(_)) if *signed >= 0 => (Value::UInt(signed.unsigned_abs()), right),
        (Value::UInt(_), Value::Int(signed)) if *signed >= 0 => (left, Value::UInt(signed.unsigned_abs())),
        (Value::Float(_), _) | (_, Value::Float(_)) => match real(&left).zip(real(&right)) {
            Some((left, right)) if operator == op::MODULO => return Ok(Value::Float(left % right)),
            Some((left, right)) => (Value::Float(left), Value::Float(right)),
            None => (left, right),
        },
        _ => (left, right),
    };
    match operator {
        op::ADD => left + right,
        op::SUBSTRACT => left - right,
        op::MULTIPLY => left * right,
        op::DIVIDE => left / right,
        _ => left % right,
    }
}

fn sum(list: &Value) -> ResolveResult {
    let Value::List(elements) = list else {
        return Err(ExecutionError::unsupported_target_type(list.clone()));
    };
    elements.iter().try_fold(Value::Int(0), |total, element| {
        let element = towards(element, "", &total);
        arithmetic(total, element, op::ADD)
    })
}
