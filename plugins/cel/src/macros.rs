//! The macros that this plugin adds: `cel.bind`, `groupBy`, `min` and `max`.
//!
//! The parser calls an expander with a call's target and arguments. `None` leaves the call as it is.

use std::mem;

use cel::common::ast::{ComprehensionExpr, Expr, operators as op};
use cel::parser::{Macro, MacroExprHelper};
use cel::{DeclarationError, Env, IdedExpr, ParseError};

use crate::environment::{GROUP, MAX, MIN};
use crate::tree::{self, function_call, identifier, list_literal};

/// The name that the cel crate's own macros give to the list that they build.
const ACCUMULATOR: &str = "@result";

type MacroExpansion = Result<Option<IdedExpr>, ParseError>;

pub fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_macro(Macro::receiver("bind", 3, |helper, target, args| expand_bind(helper, target, args)))?;
    env.add_macro(Macro::receiver("groupBy", 2, |helper, target, args| {
        expand_group_by(helper, target, args)
    }))?;
    // These are macros because a function cannot take any number of arguments.
    for (name, function) in [("min", MIN), ("max", MAX)] {
        env.add_macro(Macro::receiver(name, 0, move |_, target, _| {
            Ok(target.take().map(|list| function_call(function, vec![list])))
        }))?;
        env.add_macro(Macro::global_var_arg(name, move |_, _, args| Ok(call_with_list(function, args))))?;
    }
    Ok(())
}

/// A single argument is taken to be the list. Several are made into one.
fn call_with_list(function: &str, args: &mut Vec<IdedExpr>) -> Option<IdedExpr> {
    let list = if args.len() > 1 { list_literal(mem::take(args)) } else { args.pop()? };
    Some(function_call(function, vec![list]))
}

fn expand_bind(
    helper: &mut MacroExprHelper,
    target: &mut Option<IdedExpr>,
    args: &mut [IdedExpr],
) -> MacroExpansion {
    if target.as_ref().and_then(tree::as_identifier) != Some("cel") {
        return Ok(None);
    }
    let variable = variable_name(helper, "cel.bind", &args[0])?;
    Ok(Some(tree::bind(&variable, mem::take(&mut args[1]), mem::take(&mut args[2]))))
}

/// `xs.groupBy(x, key)` becomes `@group(xs.map(x, [key, x]))`, since the cel crate runs `map` in linear time.
fn expand_group_by(
    helper: &mut MacroExprHelper,
    target: &mut Option<IdedExpr>,
    args: &mut [IdedExpr],
) -> MacroExpansion {
    let variable = variable_name(helper, "groupBy", &args[0])?;
    let pair = list_literal(vec![mem::take(&mut args[1]), identifier(&variable)]);
    let pairs = ComprehensionExpr {
        iter_range: target.take().unwrap_or_default(),
        iter_var: variable,
        iter_var2: None,
        accu_var: ACCUMULATOR.to_owned(),
        accu_init: list_literal(Vec::new()),
        loop_cond: tree::boolean_literal(true),
        loop_step: function_call(op::ADD, vec![identifier(ACCUMULATOR), list_literal(vec![pair])]),
        result: identifier(ACCUMULATOR),
    };
    Ok(Some(function_call(GROUP, vec![tree::node(Expr::Comprehension(Box::new(pairs)))])))
}

fn variable_name(
    helper: &MacroExprHelper,
    macro_name: &str,
    argument: &IdedExpr,
) -> Result<String, ParseError> {
    match tree::as_identifier(argument) {
        Some(name) => Ok(name.to_owned()),
        None => Err(helper
            .new_error(argument.id, format!("the first argument of `{macro_name}` must be a bare name"))),
    }
}

#[cfg(test)]
mod tests {
    use crate::tests::{assert_errors, assert_values, reads};

    #[test]
    fn bind_names_a_value_for_one_expression() {
        assert_values(
            "5",
            &[
                ("cel.bind(n, output + 1, n * n)", "36"),
                ("cel.bind(output, output + 1, output) + output", "11"),
                ("cel.bind(a, [], cel.bind(b, a + [1], b + a + b))", "[1,1]"),
            ],
        );
    }

    #[test]
    fn a_bound_name_is_local_only_in_the_last_argument() {
        assert_eq!(reads("cel.bind(a, b, a + c)"), ["b", "c"]);
        assert_eq!(reads("cel.bind(a, a + 1, a)"), ["a"]);
        assert_eq!(reads("xs.groupBy(x, x.a + b)"), ["xs", "b"]);
    }

    #[test]
    fn a_variable_may_have_the_name_of_a_function() {
        assert_eq!(
            reads("cel.bind(a, cel.x, max(min, max) + keys.keys() + round.round(values))"),
            ["cel", "min", "max", "keys", "round", "values"]
        );
        assert_values(
            "null",
            &[
                ("cel.bind(cel, {'bind': 1}, cel.bind(a, cel.bind, a + cel.size()))", "2"),
                ("cel.bind(min, [2, 1], min.min() + min(min))", "2"),
                ("cel.bind(keys, {'a': 1}, keys(keys) + keys.keys())", r#"["a","a"]"#),
                ("cel.bind(lists, [1, 2], lists.max())", "2"),
            ],
        );
    }

    #[test]
    fn the_variable_of_a_macro_must_be_a_name() {
        assert_errors(&[
            (
                "cel.bind('a', 1, 2)",
                "broken expression at character 10: the first argument of `cel.bind` must be a bare name",
            ),
            (
                "[].groupBy(1, 2)",
                "broken expression at character 12: the first argument of `groupBy` must be a bare name",
            ),
        ]);
    }
}
