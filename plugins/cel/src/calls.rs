//! Validates the function calls in an expression before it runs.
//!
//! The cel crate keeps its table of functions private. So this file learns about a function by making a
//! trial call, and looking at the error.

use cel::common::ast::{CallExpr, Expr, LiteralValue};
use cel::{Context, ExecutionError, IdedExpr, ResolveResult};
use kit::Result;

use crate::environment::environment;
use crate::tree;

const NAMESPACES: [&str; 5] = ["base64", "lists", "math", "optional", "strings"];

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
    let Some(IdedExpr { expr: Expr::Ident(target), .. }) = call.target.as_deref() else {
        return false;
    };
    NAMESPACES.contains(&target.as_str()) && function_exists(&format!("{target}.{}", call.func_name))
}

fn validate(call: &CallExpr) -> Result<()> {
    let name = &call.func_name;
    if name == "defined" {
        return validate_defined(call);
    }
    if name == "matches"
        && let Some(pattern @ IdedExpr { expr: Expr::Literal(_), .. }) = call.args.last()
    {
        validate_pattern(pattern)?;
    }
    // Operators are calls too, with names such as `_+_` and `@in`.
    let is_operator = !name.starts_with(char::is_alphabetic);
    if is_operator || is_namespaced(call) {
        return Ok(());
    }
    let exists = if call.target.is_some() { method_exists(name) } else { function_exists(name) };
    if !exists {
        return Err(format!("there is no function `{name}`"));
    }
    Ok(())
}

fn validate_defined(call: &CallExpr) -> Result<()> {
    if call.target.is_none() && matches!(call.args[..], [IdedExpr { expr: Expr::Ident(_), .. }]) {
        return Ok(());
    }
    Err("`defined` takes one bare name, as in `defined(id)`".into())
}

fn validate_pattern(pattern: &IdedExpr) -> Result<()> {
    let result = trial_call("matches", Some(tree::string_literal("")), vec![pattern.clone()]);
    if let Err(ExecutionError::FunctionError { message, .. }) = result {
        let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
        return Err(format!("broken pattern: {cause}"));
    }
    Ok(())
}

fn function_exists(name: &str) -> bool {
    !matches!(trial_call(name, None, Vec::new()), Err(ExecutionError::UndeclaredReference(_)))
}

fn method_exists(name: &str) -> bool {
    let null = tree::node(Expr::Literal(LiteralValue::Null));
    !matches!(trial_call(name, Some(null), Vec::new()), Err(ExecutionError::UndeclaredReference(_)))
}

fn trial_call(name: &str, target: Option<IdedExpr>, args: Vec<IdedExpr>) -> ResolveResult {
    let call = CallExpr { func_name: name.to_owned(), target: target.map(Box::new), args };
    Context::with_env(environment()).resolve(&tree::node(Expr::Call(call)))
}
