//! The selector `cel`, which gives the value of an expression.
//!
//! The contract's "no match" carries no reason, and the host reports it as "matches nothing in" the subject.
//! So it is used only where that says it all. Any other missing field is an error that names the field.

use cel::common::ast::{Expr, operators as op};
use cel::objects::OptionalValue;
use cel::{ExecutionError, IdedExpr};
use kit::{Result, Value};

use crate::convert::to_json;
use crate::expression::Expression;
use crate::references;
use crate::scope::Scope;

pub fn select(source: &str, subject: Value) -> Result<Option<String>> {
    let expression = Expression::compile(source)?;
    let scope = Scope::new(&expression, Some(subject))?;
    let value = match scope.resolve_tree(&expression.tree) {
        Ok(value) => value,
        Err(ExecutionError::NoSuchKey(_) | ExecutionError::IndexOutOfBounds(_))
            if failed_final_lookup(&scope, &expression.tree).is_some_and(reads_output) =>
        {
            return Ok(None);
        }
        Err(error) => return Err(scope.describe_failure(&expression, &error)),
    };
    let selected = match <&OptionalValue>::try_from(&value) {
        Ok(optional) => optional.value(),
        Err(_) => Some(&value),
    };
    selected.map(|value| Ok(to_json(value)?.to_string())).transpose()
}

/// Of the `.field` and `[index]` lookups that a failed expression ends in, the one that failed.
/// Returns `None` if the failure is elsewhere, such as in the condition of a `filter`.
fn failed_final_lookup<'a>(scope: &Scope, failed: &'a IdedExpr) -> Option<&'a IdedExpr> {
    let container = match &failed.expr {
        Expr::Select(select) if !select.test => &select.operand,
        Expr::Call(call) if call.func_name == op::INDEX && scope.resolve_tree(&call.args[1]).is_ok() => {
            &call.args[0]
        }
        _ => return None,
    };
    if scope.resolve_tree(container).is_ok() { Some(failed) } else { failed_final_lookup(scope, container) }
}

fn reads_output(expression: &IdedExpr) -> bool {
    references::collect(&mut expression.clone()).iter().any(|reference| reference.variable == "output")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::subject;

    fn select_from_rows(source: &str) -> Result<Option<String>> {
        select(source, subject(r#"{"rows": [{"id": 1}, {"id": 2}], "next": null}"#))
    }

    #[test]
    fn the_value_is_selected_even_if_it_is_null() {
        let cases = [
            ("output.rows.map(row, row.id).max()", "2"),
            ("output.next", "null"),
            ("output.?rows[0].id", "1"),
        ];
        for (source, json) in cases {
            assert_eq!(select_from_rows(source), Ok(Some(json.to_owned())), "{source}");
        }
    }

    #[test]
    fn a_missing_result_is_no_match() {
        for source in [
            "output.owner",
            "output.owner.name",
            "output['owner']",
            "output.rows[2].id",
            "output.rows.filter(row, row.id > 2)[0].id",
            "{5: 'five'}[output.rows[0].id]",
            "output.next.?id",
        ] {
            assert_eq!(select_from_rows(source), Ok(None), "{source}");
        }
    }

    #[test]
    fn anything_else_that_is_missing_is_explained() {
        let no_field = r#"there is no field `di`, given output.rows = [{"id":1},{"id":2}]"#;
        let cases = [
            ("output.rows.filter(row, row.di > 2)[0]", no_field),
            ("output.rows[output.rows[0].di]", no_field),
            ("has(output.rows[0].di.x)", no_field),
            ("{'a': 1}.di[size(output.rows)]", no_field),
            ("output.rows[2].id + 1", "the list has no element 2"),
            ("output.next.id", "a value of type null_type has no fields"),
        ];
        for (source, message) in cases {
            assert_eq!(select_from_rows(source), Err(message.to_owned()), "{source}");
        }
    }
}
