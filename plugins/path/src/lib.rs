//! The selector `path`: dot paths in GJSON's syntax, such as `.items.#(state=="open").id`.
//!
//! `syntax` parses a [`DotPath`], `walk` follows it through JSON text, and `query` handles the
//! conditions in `#(…)`. Start reading at `syntax`.
//!
//! The gjson crate is given one segment at a time. Given a whole path, it finds `a.b` in
//! `{"a": {"a": {"b": 1}}}`, and answers a misspelt projection with an empty list.

mod nesting;
mod query;
mod syntax;
#[cfg(test)]
mod tests;
mod walk;

use std::rc::Rc;

use kit::{CompileCache, Plugin, Result, Value, VariableUses, decode};

pub use crate::syntax::DotPath;

thread_local! {
    static PARSED: CompileCache<DotPath> = CompileCache::default();
}

pub struct PathPlugin;

kit::export!(PathPlugin);

impl Plugin for PathPlugin {
    const MANIFEST: &str = include_str!("../manifest.json");

    fn select(_name: &str, config: &str, subject: Value) -> Result<Option<String>> {
        Ok(parse_config(config)?.find(&subject.json))
    }

    fn inspect(_name: &str, config: &str) -> Result<VariableUses> {
        parse_config(config)?;
        Ok(VariableUses::default())
    }
}

fn parse_config(config: &str) -> Result<Rc<DotPath>> {
    PARSED.with(|cache| cache.get_or_compile(config, |config| DotPath::parse(&decode::<String>(config)?)))
}
