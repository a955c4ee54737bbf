//! Rewrites a syntax tree to use this plugin's loose operators.
//!
//! The cel crate's operators cannot be overloaded, so they are replaced with calls of the internal functions
//! in `environment`. For example, `a < 1` becomes `@compare(a, 1, "_<_", "a", "")`.

use std::mem;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, MapExpr, operators as op};

use crate::calls;
use crate::environment::{
    ARITHMETIC, COMPARE, DEFINED, ELEMENTS_TO_TEXT, ITERABLE, ORDERED_MAP, REGEX_REPLACE, TO_TEXT,
};
use crate::originals::NO_VARIABLE;
use crate::replacing::ALL_MATCHES;
use crate::tree::{self, function_call, string_literal};

const COMPARISON_OPERATORS: [&str; 7] =
    [op::EQUALS, op::NOT_EQUALS, op::IN, op::LESS, op::LESS_EQUALS, op::GREATER, op::GREATER_EQUALS];
const ARITHMETIC_OPERATORS: [&str; 5] = [op::ADD, op::SUBSTRACT, op::MULTIPLY, op::DIVIDE, op::MODULO];

/// String methods whose target and first argument are both converted to text.
const SEARCH_METHODS: [&str; 8] =
    ["contains", "endsWith", "indexOf", "lastIndexOf", "matches", "replaceRegex", "split", "startsWith"];
/// String methods of which only the target is converted to text.
const TRANSFORM_METHODS: [&str; 6] = ["charAt", "lowerAscii", "replace", "substring", "trim", "upperAscii"];

pub fn use_loose_operators(expression: &mut IdedExpr) {
    for child in tree::children(expression) {
        use_loose_operators(child);
    }
    match &mut expression.expr {
        Expr::Call(call) if calls::is_regex_replace(call) => *expression = rewrite_regex_replace(call),
        Expr::Call(call) if call.target.is_some() => rewrite_method(call),
        Expr::Call(call) => rewrite_function(call),
        Expr::Comprehension(comprehension) if comprehension.iter_var2.is_none() => {
            wrap_in_call(ITERABLE, &mut comprehension.iter_range);
        }
        Expr::Map(map) => {
            let keys = list_of_keys(map);
            *expression = function_call(ORDERED_MAP, vec![mem::take(expression), keys]);
        }
        _ => {}
    }
}

/// Rewrites a call without a target, which is how the tree holds operators too.
fn rewrite_function(call: &mut CallExpr) {
    let name = call.func_name.as_str();
    if COMPARISON_OPERATORS.contains(&name) {
        let variable_names: Vec<IdedExpr> = call.args.iter().map(variable_name_literal).collect();
        replace_operator(call, COMPARE);
        call.args.extend(variable_names);
    } else if ARITHMETIC_OPERATORS.contains(&name) && !adds_to_accumulator(call) {
        replace_operator(call, ARITHMETIC);
    } else if name == "string"
        && let [value] = call.args.as_mut_slice()
    {
        convert_to_text(value);
    } else if name == "defined"
        && let [IdedExpr { expr: Expr::Ident(variable), .. }] = call.args.as_slice()
    {
        call.args = vec![string_literal(variable)];
        call.func_name = DEFINED.to_owned();
    }
}

/// Calls `function` in place of the operator, whose name becomes one more argument.
fn replace_operator(call: &mut CallExpr, function: &str) {
    call.args.push(string_literal(&call.func_name));
    call.func_name = function.to_owned();
}

/// The macros `map` and `filter` expand to `@result + [element]`. The cel crate runs exactly that shape in
/// linear time, so it must not be rewritten.
fn adds_to_accumulator(call: &CallExpr) -> bool {
    call.func_name == op::ADD
        && matches!(&call.args[..], [IdedExpr { expr: Expr::Ident(name), .. }, _] if name.starts_with('@'))
}

fn rewrite_method(call: &mut CallExpr) {
    let name = call.func_name.as_str();
    let Some(target) = call.target.as_deref_mut() else { return };
    if SEARCH_METHODS.contains(&name) {
        convert_to_text(target);
        if let Some(argument) = call.args.first_mut() {
            convert_to_text(argument);
        }
    } else if TRANSFORM_METHODS.contains(&name) {
        convert_to_text(target);
    } else if name == "join" {
        wrap_in_call(ELEMENTS_TO_TEXT, target);
    }
}

fn rewrite_regex_replace(call: &mut CallExpr) -> IdedExpr {
    convert_to_text(&mut call.args[0]);
    if !calls::may_be_method_of_regex(call) {
        return regex_replace_call(mem::take(&mut call.args));
    }
    // The first argument is bound to a name, or nested calls would double the tree at each level.
    let first_argument = mem::replace(&mut call.args[0], tree::identifier("@first"));
    let type_of = |value| function_call("type", vec![value]);
    let has_count =
        function_call(op::EQUALS, vec![type_of(call.args[2].clone()), type_of(tree::integer_literal(0))]);
    let mut variable = tree::identifier("regex");
    convert_to_text(&mut variable);
    let method = tree::method_call(variable, "replace", call.args.clone());
    let function = regex_replace_call(mem::take(&mut call.args));
    tree::bind("@first", first_argument, function_call(op::CONDITIONAL, vec![has_count, method, function]))
}

fn regex_replace_call(mut args: Vec<IdedExpr>) -> IdedExpr {
    if args.len() == 3 {
        args.push(tree::integer_literal(ALL_MATCHES));
    }
    function_call(REGEX_REPLACE, args)
}

fn wrap_in_call(function: &str, expression: &mut IdedExpr) {
    *expression = function_call(function, vec![mem::take(expression)]);
}

fn convert_to_text(expression: &mut IdedExpr) {
    if matches!(expression.expr, Expr::Literal(LiteralValue::String(_))) {
        return;
    }
    let variable_name = variable_name_literal(expression);
    *expression = function_call(TO_TEXT, vec![mem::take(expression), variable_name]);
}

/// The argument that tells an internal function which variable a value came from, if it came from one.
/// The function needs the name to look up the variable's original text.
fn variable_name_literal(expression: &IdedExpr) -> IdedExpr {
    match &expression.expr {
        Expr::Ident(name) => string_literal(name),
        _ => string_literal(NO_VARIABLE),
    }
}

/// A list literal of a map literal's keys, in the order of the source.
fn list_of_keys(map: &MapExpr) -> IdedExpr {
    let keys = map.entries.iter().filter_map(|entry| match &entry.expr {
        EntryExpr::MapEntry(entry) => Some(entry.key.clone()),
        EntryExpr::StructField(_) => None,
    });
    tree::list_literal(keys.collect())
}
