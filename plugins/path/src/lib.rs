//! The selector `path`: dot paths in GJSON's syntax.
//!
//! The gjson crate is given one segment at a time. Given a whole path it finds `a.b` in
//! `{"a": {"a": {"b": 1}}}`, and answers a misspelt projection with an empty list.

mod query;
mod syntax;
mod walk;

use kit::{Plugin, Result, Uses, Value, decode};

use crate::syntax::Path;

pub struct DotPath;

kit::export!(DotPath);

impl Plugin for DotPath {
    const MANIFEST: &str = include_str!("../manifest.json");

    fn select(_name: &str, config: &str, subject: Value) -> Result<Option<String>> {
        Ok(Path::parse(&decode::<String>(config)?)?.find(&subject.json))
    }

    fn inspect(_name: &str, config: &str) -> Result<Uses> {
        Path::parse(&decode::<String>(config)?).map(|_| Uses::default())
    }
}
