//! The cel crate's operators are hard-wired, so the looser ones replace them in the tree.

use std::mem::take;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, MapExpr, operators as op};

use crate::functions::{ARITHMETIC, COMPARE, DEFINED, IN_ORDER, KEYS, TEXT, TEXTS};
use crate::tree::{call, children, node, text};

const TAKE_TEXT: [&str; 7] =
    ["contains", "endsWith", "indexOf", "lastIndexOf", "matches", "split", "startsWith"];
const WORK_ON_TEXT: [&str; 6] = ["charAt", "lowerAscii", "replace", "substring", "trim", "upperAscii"];

pub fn loosen(expression: &mut IdedExpr) {
    children(expression).into_iter().for_each(loosen);
    match &mut expression.expr {
        Expr::Call(call) if call.target.is_some() => loosen_method(call),
        Expr::Call(call) => loosen_function(call),
        Expr::Comprehension(each) if each.iter_var2.is_none() => wrap(KEYS, &mut each.iter_range),
        Expr::Map(map) => {
            let keys = written_keys(map);
            *expression = call(IN_ORDER, vec![take(expression), keys]);
        }
        _ => {}
    }
}

fn loosen_function(call: &mut CallExpr) {
    let name = call.func_name.as_str();
    let replacement = match (name, call.args.as_mut_slice()) {
        (op::EQUALS | op::NOT_EQUALS | op::IN, _) => COMPARE,
        (op::LESS | op::LESS_EQUALS | op::GREATER | op::GREATER_EQUALS, _) => COMPARE,
        // `map` and `filter` add to an accumulator, in a shape that the crate runs in linear time.
        (op::ADD, [IdedExpr { expr: Expr::Ident(name), .. }, _]) if name.starts_with('@') => return,
        (op::ADD | op::SUBSTRACT | op::MULTIPLY | op::DIVIDE | op::MODULO, _) => ARITHMETIC,
        ("string", [value]) => return wrap_in_text(value),
        ("defined", [IdedExpr { expr: Expr::Ident(variable), .. }]) => {
            call.args = vec![text(variable)];
            call.func_name = DEFINED.to_owned();
            return;
        }
        _ => return,
    };
    let names: Vec<_> = call.args.iter().map(identifier).filter(|_| replacement == COMPARE).collect();
    call.args.push(text(name));
    call.args.extend(names);
    call.func_name = replacement.to_owned();
}

fn loosen_method(call: &mut CallExpr) {
    let name = call.func_name.as_str();
    let Some(target) = call.target.as_deref_mut() else { return };
    if TAKE_TEXT.contains(&name) {
        wrap_in_text(target);
        call.args.iter_mut().take(1).for_each(wrap_in_text);
    } else if WORK_ON_TEXT.contains(&name) {
        wrap_in_text(target);
    } else if name == "join" {
        wrap(TEXTS, target);
    }
}

fn wrap(function: &str, expression: &mut IdedExpr) {
    *expression = call(function, vec![take(expression)]);
}

fn wrap_in_text(expression: &mut IdedExpr) {
    let name = identifier(expression);
    *expression = call(TEXT, vec![take(expression), name]);
}

/// A variable has a text of its own, which its name leads to.
fn identifier(expression: &IdedExpr) -> IdedExpr {
    text(if let Expr::Ident(name) = &expression.expr { name } else { "" })
}

fn written_keys(map: &MapExpr) -> IdedExpr {
    let keys = map.entries.iter().filter_map(|entry| match &entry.expr {
        EntryExpr::MapEntry(entry) => Some(entry.key.clone()),
        EntryExpr::StructField(_) => None,
    });
    node(Expr::List(cel::common::ast::ListExpr::new(keys.collect())))
}
