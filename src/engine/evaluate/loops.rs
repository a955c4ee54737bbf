//! The items and the variables of a `loop`.

use super::Evaluator;
use super::scope::set_variable_from;
use crate::base::diagnostic::Diagnostic;
use crate::base::value::{Origin, Value, Variables};
use crate::syntax::{Loop, Rondo};

impl Evaluator<'_> {
    pub async fn loop_items(&self, looping: &Loop) -> Result<Vec<Value>, Diagnostic> {
        let value = self.expand(&looping.items).await?;
        Loop::items_of(&value).map_err(|error| error.at(&looping.items.span))
    }
}

pub struct LoopItem {
    pub index: usize,
    pub value: Value,
    pub origin: Origin,
}

pub fn set_loop_variables(rondo: &Rondo, variables: &mut Variables, looping: &Loop, item: LoopItem) {
    let LoopItem { index, value, origin } = item;
    set_variable_from(origin, rondo, variables, &looping.variable, value);
    variables.insert(Loop::INDEX.to_owned(), (index as u64).into());
}

/// Outer variables shadowed by the loop's, restored when it ends.
pub struct ShadowedVariables<'a>([(&'a str, Option<(Origin, Value)>); 2]);

impl<'a> ShadowedVariables<'a> {
    pub fn take(looping: &'a Loop, variables: &mut Variables) -> Self {
        Self(
            [looping.variable.as_str(), Loop::INDEX]
                .map(|name| (name, variables.origin_of(name).zip(variables.remove(name)))),
        )
    }

    pub fn restore(self, variables: &mut Variables) {
        for (name, outer) in self.0 {
            variables.remove(name);
            if let Some((origin, outer)) = outer {
                variables.insert_from(origin, name.to_owned(), outer);
            }
        }
    }
}
