//! Validates the function calls in an expression before it runs.
//!
//! The cel crate keeps its table of functions private. So this file learns about a function by making a
//! trial call, and looking at the error.

use cel::common::ast::{CallExpr, Expr, LiteralValue};
use cel::{Context, ExecutionError, IdedExpr, ResolveResult};
use kit::Result;

use crate::catalog::{self, FunctionName, NAMESPACES};
use crate::environment::environment;
use crate::replacing::{ReplaceFunction, compile_pattern};
use crate::tree;

/// Fails on the first call that can never work. The tree is not changed; see [`tree::children`].
pub fn validate_all(expression: &mut IdedExpr) -> Result<()> {
    if let Expr::Call(call) = &expression.expr {
        validate(call)?;
    }
    for child in tree::children(expression) {
        validate_all(child)?;
    }
    Ok(())
}

/// Whether a call is of a function such as `math.abs(x)`, which in the tree looks like a method of a
/// variable `math`. A real variable may be called `lists` too, so the function has to exist.
pub fn is_namespaced(call: &CallExpr) -> bool {
    let Some(target) = target_name(call) else {
        return false;
    };
    is_regex_replace(call)
        || (NAMESPACES.contains(&target) && function_exists(&format!("{target}.{}", call.func_name)))
}

/// Whether a call is of `regex.replace`, and not of the string method `replace` on a variable `regex`.
/// The method has two arguments, or an integer as its third.
pub fn is_regex_replace(call: &CallExpr) -> bool {
    let has_its_arguments = match &call.args[..] {
        [_, _, third] => !matches!(third.expr, Expr::Literal(LiteralValue::Int(_))),
        args => args.len() == 4,
    };
    has_its_arguments && call.func_name == "replace" && target_name(call) == Some("regex")
}

/// Whether a call of `regex.replace` could still be the string method, as its third argument is computed.
pub fn may_be_method_of_regex(call: &CallExpr) -> bool {
    is_regex_replace(call)
        && matches!(&call.args[..], [_, _, third] if !matches!(third.expr, Expr::Literal(_)))
}

fn target_name(call: &CallExpr) -> Option<&str> {
    call.target.as_deref().and_then(tree::as_identifier)
}

fn validate(call: &CallExpr) -> Result<()> {
    let name = &call.func_name;
    if name == "defined" {
        return validate_defined(call);
    }
    validate_literal_patterns(call)?;
    // Operators are calls too, with names such as `_+_` and `@in`.
    let is_operator = !name.starts_with(char::is_alphabetic);
    if is_operator || is_namespaced(call) {
        return Ok(());
    }
    let exists = if call.target.is_some() { method_exists(name) } else { function_exists(name) };
    if !exists {
        return Err(catalog::describe_unknown(FunctionName::new(target_name(call), name)));
    }
    Ok(())
}

fn validate_defined(call: &CallExpr) -> Result<()> {
    if call.target.is_none() && matches!(call.args[..], [IdedExpr { expr: Expr::Ident(_), .. }]) {
        return Ok(());
    }
    Err("`defined` takes one bare name, as in `defined(id)`".into())
}

fn validate_literal_patterns(call: &CallExpr) -> Result<()> {
    match (call.func_name.as_str(), &call.args[..]) {
        ("matches", [.., pattern]) => {
            if let Some(pattern) = tree::as_string_literal(pattern) {
                compile_pattern(pattern)?;
            }
            Ok(())
        }
        ("replaceRegex", [pattern, replacement]) => {
            validate_replacing(ReplaceFunction::Method, pattern, replacement)
        }
        ("replace", [_, pattern, replacement, ..])
            if is_regex_replace(call) && !may_be_method_of_regex(call) =>
        {
            validate_replacing(ReplaceFunction::Standard, pattern, replacement)
        }
        _ => Ok(()),
    }
}

fn validate_replacing(function: ReplaceFunction, pattern: &IdedExpr, replacement: &IdedExpr) -> Result<()> {
    let Some(pattern) = tree::as_string_literal(pattern) else { return Ok(()) };
    let pattern = compile_pattern(pattern)?;
    if let Some(replacement) = tree::as_string_literal(replacement) {
        function.to_template(replacement, &pattern)?;
    }
    Ok(())
}

fn function_exists(name: &str) -> bool {
    !matches!(trial_call(name, None), Err(ExecutionError::UndeclaredReference(_)))
}

fn method_exists(name: &str) -> bool {
    let null = tree::node(Expr::Literal(LiteralValue::Null));
    !matches!(trial_call(name, Some(null)), Err(ExecutionError::UndeclaredReference(_)))
}

fn trial_call(name: &str, target: Option<IdedExpr>) -> ResolveResult {
    let call = CallExpr { func_name: name.to_owned(), target: target.map(Box::new), args: Vec::new() };
    Context::with_env(environment()).resolve(&tree::node(Expr::Call(call)))
}
