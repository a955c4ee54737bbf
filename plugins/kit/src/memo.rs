use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::Result;

/// Compiled patterns and expressions by their source, kept for as long as the instance lives.
/// A templated pattern may differ on every item of a loop, so it cannot keep them all.
pub struct Memo<T, const CAPACITY: usize = 256>(RefCell<BTreeMap<String, Rc<T>>>);

impl<T, const CAPACITY: usize> Default for Memo<T, CAPACITY> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T, const CAPACITY: usize> Memo<T, CAPACITY> {
    pub fn get(&self, source: &str, compile: impl FnOnce(&str) -> Result<T>) -> Result<Rc<T>> {
        let mut known = self.0.borrow_mut();
        if let Some(compiled) = known.get(source) {
            return Ok(compiled.clone());
        }
        if known.len() == CAPACITY {
            known.clear();
        }
        let compiled = Rc::new(compile(source)?);
        known.insert(source.to_owned(), compiled.clone());
        Ok(compiled)
    }
}
