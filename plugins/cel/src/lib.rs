//! The assertion `rule`, the selector `cel` and the step `set`, in the Common Expression Language (CEL).
//!
//! The cel crate parses and evaluates. It is strict about types, while servers often send numbers as text,
//! so this plugin adds looser operators. An expression passes through these modules, in this order:
//!
//! 1. `expression` parses it, which expands `macros`. `calls` validates its function calls, with hints from
//!    `catalog`, and `references` lists its variables.
//! 2. `rewrite` replaces strict operators with calls of internal functions. `environment` declares those,
//!    and `operators` implements them. `extremes`, `maps`, `replacing` and `rounding` add functions.
//! 3. `scope` gets the variables through `variable` and `fetch`, and evaluates.
//!    `messages` phrases the errors.
//!
//! `convert` translates between JSON and CEL values, and `originals` holds what that would lose.

mod calls;
mod catalog;
mod convert;
mod environment;
mod expression;
mod extremes;
mod fetch;
mod macros;
mod maps;
mod messages;
// The host compiles this file too, so that both suggest names in the same way.
#[path = "../../../src/base/diagnostic/nearest.rs"]
mod nearest;
mod operators;
mod originals;
mod references;
mod replacing;
mod rewrite;
mod rounding;
mod scope;
mod selector;
mod set;
#[cfg(test)]
mod tests;
mod tree;
mod variable;

use kit::{Plugin, Result, Value, VariableUses, Verdict, decode, json_excerpt};

use crate::expression::Expression;
use crate::scope::Scope;
use crate::set::SetStep;

pub struct CelPlugin;

kit::export!(CelPlugin);

impl Plugin for CelPlugin {
    const MANIFEST: &str = include_str!("../manifest.json");

    fn select(_name: &str, config: &str, subject: Value) -> Result<Option<String>> {
        selector::select(&decode::<String>(config)?, subject)
    }

    fn check(_name: &str, config: &str, subject: Value) -> Result<Verdict> {
        let source: String = decode(config)?;
        let rule = Expression::compile(&source)?;
        let scope = Scope::new(&rule, Some(subject))?;
        let expected = ["a result where `", source.trim(), "`"].concat();
        match scope.evaluate(&rule)? {
            cel::Value::Bool(true) => Ok(Verdict::new(true, expected)),
            cel::Value::Bool(false) => Ok(Verdict::new(false, expected).with_actual(scope.explain(&rule))),
            other => {
                let other = json_excerpt(&convert::to_json(&other)?);
                Err(format!("the expression gives {other}, not true or false; compare it with something"))
            }
        }
    }

    fn run(_name: &str, config: &str) -> Result<String> {
        SetStep::parse(config)?.run()
    }

    fn inspect(name: &str, config: &str) -> Result<VariableUses> {
        if name == "set" {
            return Ok(SetStep::parse(config)?.uses());
        }
        let expression = Expression::compile(&decode::<String>(config)?)?;
        Ok(VariableUses { reads: expression.required_variables().cloned().collect(), writes: Vec::new() })
    }
}
