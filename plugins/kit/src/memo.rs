use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::Result;

/// A templated pattern may differ on every item of a loop, so the memo cannot keep them all.
const CAPACITY: usize = 256;

/// Compiled patterns and expressions by their source, kept for as long as the instance lives.
pub struct Memo<T>(RefCell<BTreeMap<String, Rc<T>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T> Memo<T> {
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
