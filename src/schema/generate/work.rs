//! The limit on the work of making values. It counts and never times, so that a seed always gives the same cases.

use std::cell::Cell;

use serde_json::Value as Json;

/// This many bytes of a text, or entries of a schema, count as one value.
pub const BULK_PER_VALUE: usize = 64;

/// How many more values may be made.
pub struct WorkLimit(Cell<usize>);

impl WorkLimit {
    pub fn new(values: usize) -> Self {
        Self(Cell::new(values))
    }

    pub fn left(&self) -> usize {
        self.0.get()
    }

    /// Returns whether any was left. So the first thing is always allowed, however large it is.
    pub fn spend(&self, values: usize) -> bool {
        self.0.replace(self.left().saturating_sub(values)) > 0
    }

    pub fn spend_on(&self, value: &Json) -> bool {
        self.spend(size_of_value(value))
    }
}

fn size_of_value(value: &Json) -> usize {
    1 + match value {
        Json::String(text) => text.len() / BULK_PER_VALUE,
        Json::Array(items) => items.iter().map(size_of_value).sum(),
        Json::Object(fields) => fields.values().map(size_of_value).sum(),
        _ => 0,
    }
}
