//! A cache that saves compiling the same pattern, schema or expression on every step.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::Result;

/// Compiled values by their source text, cached for as long as the plugin's instance lives.
///
/// A templated pattern may differ on every item of a loop, so the cache is emptied whenever it is full.
pub struct CompileCache<T, const CAPACITY: usize = 256> {
    entries: RefCell<BTreeMap<String, Rc<T>>>,
}

impl<T, const CAPACITY: usize> Default for CompileCache<T, CAPACITY> {
    fn default() -> Self {
        Self { entries: RefCell::default() }
    }
}

impl<T, const CAPACITY: usize> CompileCache<T, CAPACITY> {
    /// Calls `compile` unless `source` is cached. Errors are not cached.
    pub fn get_or_compile(&self, source: &str, compile: impl FnOnce(&str) -> Result<T>) -> Result<Rc<T>> {
        let mut entries = self.entries.borrow_mut();
        if let Some(compiled) = entries.get(source) {
            return Ok(compiled.clone());
        }
        if entries.len() == CAPACITY {
            entries.clear();
        }
        let compiled = Rc::new(compile(source)?);
        entries.insert(source.to_owned(), compiled.clone());
        Ok(compiled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_compiled_again_only_after_the_cache_was_full() {
        let cache = CompileCache::<u8, 2>::default();
        let get = |source, compiled| *cache.get_or_compile(source, |_| Ok(compiled)).unwrap();
        assert_eq!(get("a", 1), 1);
        assert_eq!(get("b", 2), 2);
        assert_eq!(get("a", 3), 1);
        assert_eq!(get("c", 4), 4);
        assert_eq!(get("a", 5), 5);
    }
}
