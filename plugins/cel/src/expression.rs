//! Turns the text of an expression into a tree that is ready to evaluate.

use std::rc::Rc;

use cel::{IdedExpr, ParseErrors};
use kit::{CompileCache, Result};

use crate::environment::environment;
use crate::references::{self, Reference};
use crate::{calls, rewrite};

/// CEL's names for types, as in `type(x) == int`. In the tree they look like variables.
const TYPE_NAMES: [&str; 10] =
    ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

thread_local! {
    /// The cache is large because trees are small and slow to parse, and because all of a rondo's
    /// expressions are inspected before the first one runs.
    static COMPILED: CompileCache<Expression, 10_000> = CompileCache::default();
}

pub struct Expression {
    /// The syntax tree, already rewritten to use the loose operators.
    pub tree: IdedExpr,
    pub references: Vec<Reference>,
}

impl Expression {
    pub fn compile(source: &str) -> Result<Rc<Self>> {
        COMPILED.with(|cache| cache.get_or_compile(source, Self::parse))
    }

    fn parse(source: &str) -> Result<Self> {
        ensure_no_template(source)?;
        let program = environment().compile(source).map_err(|errors| describe_syntax_error(&errors))?;
        let mut tree = program.expression().clone();
        calls::validate_all(&mut tree)?;
        let references = references::collect(&mut tree);
        rewrite::use_loose_operators(&mut tree);
        Ok(Self { tree, references })
    }

    /// The variables that must exist. A type's name may be a variable too, but need not be.
    pub fn required_variables(&self) -> impl Iterator<Item = &String> {
        self.references
            .iter()
            .filter(|reference| !reference.may_be_namespace)
            .map(|reference| &reference.variable)
            .filter(|name| !TYPE_NAMES.contains(&name.as_str()))
    }
}

/// Templates are not expanded in an expression, so `{{name}}` there is an error with an easy fix.
fn ensure_no_template(source: &str) -> Result<()> {
    let Some((_, after_braces)) = source.split_once("{{") else {
        return Ok(());
    };
    let name = after_braces.split("}}").next().unwrap_or_default().trim();
    Err(format!(
        "an expression takes variables by their bare names: \
         write `{name}` for `{{{{{name}}}}}`, with no quotes round it"
    ))
}

fn describe_syntax_error(errors: &ParseErrors) -> String {
    let first = errors.errors.first();
    let column = first.map_or(0, |error| error.pos.1);
    let message = first.map_or("", |error| error.msg.trim_start_matches("Syntax error: "));
    // What follows " expecting" is a list of the grammar's token names, which would not help a user.
    let cause = message.split(" expecting").next().unwrap_or_default();
    format!("broken expression at character {column}: {cause}")
}
