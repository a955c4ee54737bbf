//! The assertion `rule` and the step `set`, in the Common Expression Language.

mod bindings;
mod convert;
mod expression;
mod functions;
mod rewrite;
mod set;
mod tree;

use kit::{Plugin, Result, Uses, Value, Verdict, brief, decode};

use crate::bindings::Bindings;
use crate::expression::Expression;
use crate::set::Assignments;

pub struct Cel;

kit::export!(Cel);

impl Plugin for Cel {
    const MANIFEST: &str = include_str!("../manifest.json");

    fn check(_name: &str, config: &str, subject: Value) -> Result<Verdict> {
        let source: String = decode(config)?;
        let rule = Expression::compile(&source)?;
        let bindings = Bindings::gather(&rule, Some(subject))?;
        let expected = format!("a result where `{}`", source.trim());
        match bindings.evaluate(&rule)? {
            cel::Value::Bool(true) => Ok(Verdict::new(true, expected)),
            cel::Value::Bool(false) => Ok(Verdict::new(false, expected).got(bindings.explain(&rule))),
            other => {
                let other = brief(&convert::to_json(&other)?.to_string());
                Err(format!("the expression gives {other}, not true or false; compare it with something"))
            }
        }
    }

    fn run(_name: &str, config: &str) -> Result<String> {
        Assignments::parse(config)?.run()
    }

    fn inspect(name: &str, config: &str) -> Result<Uses> {
        if name == "set" {
            return Ok(Assignments::parse(config)?.uses());
        }
        let rule = Expression::compile(&decode::<String>(config)?)?;
        Ok(Uses { reads: rule.reads().cloned().collect(), writes: Vec::new() })
    }
}
