//! The functions that expressions can call: CEL's standard library and extensions, this plugin's own, and
//! the internal ones that `macros` and `rewrite` insert. Those start with `@`, so no expression can name them.

use std::sync::Arc;

use cel::common::ast::operators as op;
use cel::common::functions::Function;
use cel::common::types::{DYN_TYPE, INT_TYPE, LIST_TYPE, MAP_TYPE};
use cel::common::value::CowVal;
use cel::{DeclarationError, Env, ExecutionError, ResolveResult, Value, extensions};

use crate::convert::{text_of, to_text_value};
use crate::originals::{self, NO_VARIABLE};
use crate::replacing::{ALL_MATCHES, ReplaceFunction};
use crate::{extremes, macros, maps, operators, rounding};

/// `@arithmetic(left, right, operator)` replaces `+`, `-`, `*`, `/` and `%`.
pub const ARITHMETIC: &str = "@arithmetic";
/// `@compare(left, right, operator, left_variable, right_variable)` replaces the comparisons and `in`.
pub const COMPARE: &str = "@compare";
/// `@defined(name)` asks the host whether a variable exists.
pub const DEFINED: &str = "@defined";
/// `@group(pairs)` makes the map of `groupBy` from a list of `[key, element]`.
pub const GROUP: &str = "@group";
/// `@max(list)` is what each form of `max` expands to.
pub const MAX: &str = "@max";
/// `@min(list)` is what each form of `min` expands to.
pub const MIN: &str = "@min";
/// `@replace(text, pattern, replacement, count)` replaces `regex.replace`.
pub const REGEX_REPLACE: &str = "@replace";
/// `@in_order(map, keys)` returns a map literal as it is, and records the order of its keys.
pub const ORDERED_MAP: &str = "@in_order";
/// `@keys(value)` gives what a macro loops over: a map's keys in their order, or any other value as it is.
pub const ITERABLE: &str = "@keys";
/// `@text(value, variable)` converts a value for a string function.
pub const TO_TEXT: &str = "@text";
/// `@texts(list)` converts each element for `join`.
pub const ELEMENTS_TO_TEXT: &str = "@texts";

/// The cel crate passes values to a function in its internal form, which may borrow from a variable.
type Arguments<'b, 'v> = Vec<CowVal<'b, 'v>>;
type FunctionResult<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

thread_local! {
    static ENVIRONMENT: Arc<Env> = Arc::new(declare_functions().expect("no two declarations share a signature"));
}

pub fn environment() -> Arc<Env> {
    ENVIRONMENT.with(Arc::clone)
}

fn declare_functions() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib();
    for add_extension in [extensions::strings, extensions::lists, extensions::math, extensions::encoders] {
        add_extension(&mut env)?;
    }
    macros::declare(&mut env)?;
    let functions: [(&str, usize, Function); 12] = [
        (ARITHMETIC, 3, |args| call_with_values(&args, arithmetic)),
        (COMPARE, 5, |args| call_with_values(&args, compare)),
        (DEFINED, 1, |args| call_with_values(&args, defined)),
        (ORDERED_MAP, 2, ordered_map),
        (ITERABLE, 1, iterable),
        (TO_TEXT, 2, |args| call_with_values(&args, to_text)),
        (ELEMENTS_TO_TEXT, 1, |args| call_with_values(&args, elements_to_text)),
        (GROUP, 1, |args| call_with_values(&args, maps::group)),
        (MAX, 1, |args| call_with_values(&args, extremes::max)),
        (MIN, 1, |args| call_with_values(&args, extremes::min)),
        (REGEX_REPLACE, 4, |args| call_with_values(&args, regex_replace)),
        ("math.round", 2, |args| call_with_values(&args, rounding::round)),
    ];
    // A method's target counts as its first argument.
    let methods: [(&str, usize, Function); 2] = [
        ("merge", 2, |args| call_with_values(&args, maps::merge)),
        ("replaceRegex", 3, |args| call_with_values(&args, replace_regex)),
    ];
    let in_both_forms: [(&str, usize, Function); 4] = [
        ("keys", 1, |args| call_with_values(&args, maps::keys)),
        ("values", 1, |args| call_with_values(&args, maps::values)),
        ("round", 1, |args| call_with_values(&args, rounding::round_to_whole)),
        ("round", 2, |args| call_with_values(&args, rounding::round)),
    ];
    let any_types = |count| (0..count).map(|_| DYN_TYPE).collect();
    for (name, count, function) in functions.into_iter().chain(in_both_forms) {
        env.add_overload(name, &format!("{name}/{count}"), any_types(count), function)?;
    }
    for (name, count, function) in methods.into_iter().chain(in_both_forms) {
        env.add_member_overload(name, &format!(".{name}/{count}"), DYN_TYPE, any_types(count - 1), function)?;
    }
    env.add_member_overload("sum", "list.sum()", LIST_TYPE, Vec::new(), |args| {
        call_with_values(&args, |[list]| operators::sum(&list))
    })?;
    // JSON does not say whether 3 is an integer or a double, so rounding has to take both.
    for name in ["math.ceil", "math.floor", "math.round", "math.trunc"] {
        env.add_overload(name, &format!("{name}(whole)"), vec![INT_TYPE], |mut args| Ok(args.remove(0)))?;
    }
    Ok(env)
}

/// Adapts a function on plain [`Value`]s to the cel crate's internal form. Each argument is copied.
fn call_with_values<'b, 'v, const N: usize>(
    args: &[CowVal<'b, 'v>],
    function: fn([Value; N]) -> ResolveResult,
) -> FunctionResult<'b, 'v> {
    let values = args.iter().map(|arg| Value::try_from(arg.as_ref())).collect::<Result<Vec<_>, _>>()?;
    let values = values.try_into().map_err(|_| ExecutionError::invalid_argument_count(N, args.len()))?;
    Ok(CowVal::Owned(function(values)?.try_into()?))
}

/// Reads an argument that names something: an operator, a variable or a key.
fn as_name(argument: &Value) -> String {
    match argument {
        Value::String(name) => name.as_str().to_owned(),
        other => text_of(other, NO_VARIABLE).unwrap_or_default(),
    }
}

fn arithmetic([left, right, operator]: [Value; 3]) -> ResolveResult {
    operators::arithmetic(left, right, &as_name(&operator))
}

fn compare([left, right, operator, left_variable, right_variable]: [Value; 5]) -> ResolveResult {
    let operator = as_name(&operator);
    if operator == op::IN {
        return operators::is_in(&left, &right);
    }
    let coerced_left = operators::coerce(&left, &as_name(&left_variable), &right);
    let coerced_right = operators::coerce(&right, &as_name(&right_variable), &left);
    operators::compare(&coerced_left, &coerced_right, &operator)
}

fn defined([name]: [Value; 1]) -> ResolveResult {
    Ok(Value::Bool(kit::context::variable(&as_name(&name)).is_some()))
}

fn ordered_map<'b, 'v>(mut args: Arguments<'b, 'v>) -> FunctionResult<'b, 'v> {
    if let Value::List(keys) = Value::try_from(args[1].as_ref())? {
        originals::record_key_order(keys.iter().map(as_name).collect());
    }
    Ok(args.remove(0))
}

fn iterable<'b, 'v>(mut args: Arguments<'b, 'v>) -> FunctionResult<'b, 'v> {
    // The type is tested first, so that a list is passed on without being copied.
    if !MAP_TYPE.is_assignable(args[0].as_ref()) {
        return Ok(args.remove(0));
    }
    call_with_values(&args, maps::keys)
}

fn regex_replace([text, pattern, replacement, count]: [Value; 4]) -> ResolveResult {
    ReplaceFunction::Standard.call([text, pattern, replacement], &count)
}

fn replace_regex(args: [Value; 3]) -> ResolveResult {
    ReplaceFunction::Method.call(args, &Value::Int(ALL_MATCHES))
}

fn to_text([value, variable]: [Value; 2]) -> ResolveResult {
    Ok(to_text_value(value, &as_name(&variable)))
}

fn elements_to_text([value]: [Value; 1]) -> ResolveResult {
    let Value::List(elements) = &value else {
        return Ok(value);
    };
    let texts: Vec<Value> =
        elements.iter().map(|element| to_text_value(element.clone(), NO_VARIABLE)).collect();
    Ok(texts.into())
}
