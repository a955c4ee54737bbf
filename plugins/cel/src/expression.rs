use std::rc::Rc;

use cel::common::ast::{CallExpr, Expr, LiteralValue};
use cel::{ExecutionError, IdedExpr};
use kit::{Memo, Result};

use crate::{functions, rewrite, tree};

const NAMESPACES: [&str; 5] = ["base64", "lists", "math", "optional", "strings"];
const TYPES: [&str; 10] =
    ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

thread_local! {
    /// Trees are small and slow to parse, and all of a rondo's are inspected before the first one runs.
    static COMPILED: Memo<Expression, 10_000> = Memo::default();
}

pub struct Expression {
    pub tree: IdedExpr,
    /// Each `a.b.c` that starts from a name outside the expression.
    pub references: Vec<Vec<String>>,
}

impl Expression {
    pub fn compile(source: &str) -> Result<Rc<Self>> {
        COMPILED.with(|compiled| compiled.get(source, Self::parse))
    }

    fn parse(source: &str) -> Result<Self> {
        refuse_template(source)?;
        let program = functions::environment().compile(source).map_err(|errors| {
            let first = errors.errors.first().map(|error| (error.pos.1, error.msg.as_str()));
            let (column, cause) = first.unwrap_or_default();
            // What follows " expecting" is a list of the grammar's token names.
            let cause = cause.trim_start_matches("Syntax error: ").split(" expecting").next();
            format!("broken expression at character {column}: {}", cause.unwrap_or_default())
        })?;
        let mut tree = program.expression().clone();
        let mut references = Vec::new();
        survey(&mut tree, &mut Vec::new(), &mut references)?;
        rewrite::loosen(&mut tree);
        Ok(Self { tree, references })
    }

    /// The variables that must exist. A type's name may be a variable too, but need not be.
    pub fn reads(&self) -> impl Iterator<Item = &String> {
        self.references.iter().map(|names| &names[0]).filter(|name| !TYPES.contains(&name.as_str()))
    }
}

fn refuse_template(source: &str) -> Result<()> {
    let Some((_, after)) = source.split_once("{{") else {
        return Ok(());
    };
    let name = after.split("}}").next().unwrap_or_default().trim();
    Err(format!(
        "an expression takes variables by their bare names: write `{name}` for `{{{{{name}}}}}`, with no quotes round it"
    ))
}

/// The crate's own `references()` lists a macro's variables too, such as `i` in `all(i, i.ok)`.
fn survey(
    expression: &mut IdedExpr,
    bound: &mut Vec<String>,
    references: &mut Vec<Vec<String>>,
) -> Result<()> {
    if let Some(names) = tree::dotted_name(expression) {
        if !bound.contains(&names[0]) && !references.contains(&names) {
            references.push(names);
        }
        return Ok(());
    }
    let outer = bound.len();
    let mut surveyed = 0;
    match &mut expression.expr {
        Expr::Call(call) => {
            refuse_broken_call(call)?;
            surveyed = usize::from(namespace(call).is_some());
        }
        Expr::Comprehension(each) => {
            survey(&mut each.iter_range, bound, references)?;
            surveyed = 1;
            bound.extend([each.iter_var.clone(), each.accu_var.clone()]);
            bound.extend(each.iter_var2.clone());
        }
        _ => {}
    }
    for child in tree::children(expression).into_iter().skip(surveyed) {
        survey(child, bound, references)?;
    }
    bound.truncate(outer);
    Ok(())
}

/// The `math` of `math.abs(x)`, which looks like a variable. One that is called `lists` or
/// `strings` is told apart by the function not being there.
fn namespace(call: &CallExpr) -> Option<&str> {
    match &call.target.as_ref()?.expr {
        Expr::Ident(name) if NAMESPACES.contains(&name.as_str()) => {
            is_declared(&format!("{name}.{}", call.func_name), None).then_some(name)
        }
        _ => None,
    }
}

fn refuse_broken_call(call: &CallExpr) -> Result<()> {
    let name = &call.func_name;
    if name == "defined" {
        return match (&call.target, call.args.as_slice()) {
            (None, [IdedExpr { expr: Expr::Ident(_), .. }]) => Ok(()),
            _ => Err("`defined` takes one bare name, as in `defined(id)`".into()),
        };
    }
    if let ("matches", Some(pattern @ IdedExpr { expr: Expr::Literal(_), .. })) =
        (name.as_str(), call.args.last())
    {
        let trial = CallExpr {
            func_name: name.clone(),
            target: Some(Box::new(tree::text(""))),
            args: vec![pattern.clone()],
        };
        if let Err(ExecutionError::FunctionError { message, .. }) = evaluate(trial) {
            return Err(format!(
                "broken pattern: {}",
                message.lines().last().unwrap_or_default().trim_start_matches("error: ")
            ));
        }
    }
    let is_operator = !name.starts_with(char::is_alphabetic);
    let target = call.target.as_ref().map(|_| Box::new(tree::node(Expr::Literal(LiteralValue::Null))));
    if is_operator || namespace(call).is_some() || is_declared(name, target) {
        return Ok(());
    }
    Err(format!("there is no function `{name}`"))
}

/// The crate keeps its table of functions private, so the way to ask is to call one.
fn is_declared(name: &str, target: Option<Box<IdedExpr>>) -> bool {
    let trial = CallExpr { func_name: name.to_owned(), target, args: Vec::new() };
    !matches!(evaluate(trial), Err(ExecutionError::UndeclaredReference(_)))
}

fn evaluate(call: CallExpr) -> cel::ResolveResult {
    cel::Context::with_env(functions::environment()).resolve(&tree::node(Expr::Call(call)))
}
