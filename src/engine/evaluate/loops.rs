//! The items and the variables of a `loop`.

use super::{Evaluator, set_variable};
use crate::base::diagnostic::Diagnostic;
use crate::base::value::{Value, Variables};
use crate::syntax::{Loop, Rondo};

impl Evaluator<'_> {
    pub async fn loop_items(&self, looping: &Loop) -> Result<Vec<Value>, Diagnostic> {
        let value = self.expand(&looping.items).await?;
        Loop::items_of(&value).map_err(|error| error.at(&looping.items.span))
    }
}

pub fn set_loop_variables(
    rondo: &Rondo,
    variables: &mut Variables,
    looping: &Loop,
    index: usize,
    item: Value,
) {
    set_variable(rondo, variables, &looping.variable, item);
    variables.insert(Loop::INDEX.to_owned(), (index as u64).into());
}

/// Outer variables shadowed by the loop's, restored when it ends.
pub struct ShadowedVariables<'a>([(&'a str, Option<Value>); 2]);

impl<'a> ShadowedVariables<'a> {
    pub fn take(looping: &'a Loop, variables: &mut Variables) -> Self {
        Self([looping.variable.as_str(), Loop::INDEX].map(|name| (name, variables.remove(name))))
    }

    pub fn restore(self, variables: &mut Variables) {
        for (name, outer) in self.0 {
            variables.remove(name);
            if let Some(outer) = outer {
                variables.insert(name.to_owned(), outer);
            }
        }
    }
}
