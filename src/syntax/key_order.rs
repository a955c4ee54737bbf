//! The order in which a rondo's `keys` are evaluated.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::{Binding, Rondo};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Reference;

impl Rondo {
    /// The keys that are not overridden, each after those that it refers to.
    pub fn keys_in_order(&self, is_overridden: impl Fn(&str) -> bool) -> Result<Vec<&Binding>, Diagnostic> {
        let keys: Vec<&Binding> = self.keys.iter().filter(|key| !is_overridden(&key.name)).collect();
        let unvisited = keys.iter().map(|key| (key.name.as_str(), *key)).collect();
        let mut sorter = KeySorter { unvisited, path: IndexSet::new(), ordered: Vec::new() };
        for key in keys {
            sorter.visit(&key.name)?;
        }
        Ok(sorter.ordered)
    }
}

/// A depth-first topological sort.
struct KeySorter<'a> {
    unvisited: HashMap<&'a str, &'a Binding>,
    /// The keys being visited, outermost first. Meeting one of them again is a cycle.
    path: IndexSet<&'a str>,
    ordered: Vec<&'a Binding>,
}

impl KeySorter<'_> {
    fn visit(&mut self, name: &str) -> Result<(), Diagnostic> {
        let Some(key) = self.unvisited.remove(name) else { return Ok(()) };
        self.path.insert(&key.name);
        for (template, span) in key.value.templates() {
            for placeholder in template.placeholders() {
                let is_key = |name: &str| self.unvisited.contains_key(name) || self.path.contains(name);
                let Reference::Variable { name, .. } = placeholder.reference(is_key) else { continue };
                if let Some(start) = self.path.get_index_of(name) {
                    let cycle: Vec<&str> = self.path.iter().skip(start).copied().chain([name]).collect();
                    return Err(Diagnostic::error(
                        Code::Cycle,
                        format!("the keys form a cycle: {}", cycle.join(" → ")),
                    )
                    .at(span));
                }
                self.visit(name)?;
            }
        }
        self.path.pop();
        self.ordered.push(key);
        Ok(())
    }
}
