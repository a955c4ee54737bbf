//! Helpers to build and walk the cel crate's syntax tree.

use cel::IdedExpr;
use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedEntryExpr, ListExpr, LiteralValue, SelectExpr,
};

/// A new node. Its id would only link it to a place in the source, so any id will do.
pub fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

pub fn function_call(name: &str, args: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: name.to_owned(), target: None, args }))
}

pub fn method_call(target: IdedExpr, name: &str, args: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: name.to_owned(), target: Some(Box::new(target)), args }))
}

pub fn identifier(name: &str) -> IdedExpr {
    node(Expr::Ident(name.to_owned()))
}

pub fn as_identifier(expression: &IdedExpr) -> Option<&str> {
    match &expression.expr {
        Expr::Ident(name) => Some(name),
        _ => None,
    }
}

pub fn as_string_literal(expression: &IdedExpr) -> Option<&str> {
    match &expression.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

pub fn boolean_literal(boolean: bool) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Boolean(boolean.into())))
}

pub fn integer_literal(integer: i64) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Int(integer.into())))
}

pub fn list_literal(elements: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::List(ListExpr::new(elements)))
}

pub fn string_literal(text: &str) -> IdedExpr {
    node(Expr::Literal(LiteralValue::String(text.to_owned().into())))
}

/// `body`, with `variable` set to `value`. Only a loop has variables in CEL, so this is a loop over nothing.
pub fn bind(variable: &str, value: IdedExpr, body: IdedExpr) -> IdedExpr {
    node(Expr::Comprehension(Box::new(ComprehensionExpr {
        iter_range: list_literal(Vec::new()),
        iter_var: "@unused".to_owned(),
        iter_var2: None,
        accu_var: variable.to_owned(),
        accu_init: value,
        loop_cond: boolean_literal(false),
        loop_step: identifier(variable),
        result: body,
    })))
}

/// The expression `variable.field.field…`.
pub fn field_access(variable: &str, fields: &[String]) -> IdedExpr {
    let mut expression = identifier(variable);
    for field in fields {
        let select = SelectExpr { operand: Box::new(expression), field: field.clone(), test: false };
        expression = node(Expr::Select(select));
    }
    expression
}

/// The nodes directly below `parent`, in the order of the source.
///
/// The references are mutable because `rewrite` needs that. Walks that only read use this function too, so
/// that the kinds of node are listed once.
pub fn children(parent: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut parent.expr {
        Expr::Call(call) => {
            let mut children = Vec::with_capacity(call.args.len() + 1);
            if let Some(target) = call.target.as_deref_mut() {
                children.push(target);
            }
            children.extend(&mut call.args);
            children
        }
        Expr::Comprehension(comprehension) => vec![
            &mut comprehension.iter_range,
            &mut comprehension.accu_init,
            &mut comprehension.loop_cond,
            &mut comprehension.loop_step,
            &mut comprehension.result,
        ],
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => map.entries.iter_mut().flat_map(entry_children).collect(),
        Expr::Struct(fields) => fields.entries.iter_mut().flat_map(entry_children).collect(),
        Expr::Select(select) => vec![&mut select.operand],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Vec::new(),
    }
}

fn entry_children(entry: &mut IdedEntryExpr) -> Vec<&mut IdedExpr> {
    match &mut entry.expr {
        EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
        EntryExpr::StructField(field) => vec![&mut field.value],
    }
}
