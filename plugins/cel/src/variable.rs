//! Gets a variable from the host as a CEL value.
//!
//! A large variable is kept for as long as the host says that it has not changed. Otherwise a `when` that
//! reads the list of its loop would convert the whole list for each item.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use cel::Value;
use cel::common::value::Val;
use kit::{Result, context};
use serde_json::Value as Json;

use crate::convert;
use crate::fetch::{self, FieldPath};
use crate::originals::{self, KeyOrders};

/// Converting a smaller variable again costs less than asking whether it has changed.
const MIN_CACHED_BYTES: usize = 1024;

pub struct Variable {
    pub value: Value,
    /// The same value in the form that the cel crate evaluates with.
    pub evaluable: Box<dyn Val>,
    /// The text as it was sent. The map `response` has none.
    pub text: Option<String>,
    pub key_orders: KeyOrders,
}

struct CachedVariable {
    name: String,
    /// Only the fields on these paths were converted.
    paths: Vec<Vec<String>>,
    version: u64,
    variable: Arc<Variable>,
}

thread_local! {
    static CACHE: RefCell<Vec<CachedVariable>> = RefCell::default();
}

impl Variable {
    pub fn new(json: Json, text: Option<String>) -> Result<Arc<Self>> {
        let value = convert::from_json(json);
        let evaluable =
            value.clone().try_into().map_err(|error| format!("cannot read a variable: {error}"))?;
        Ok(Arc::new(Self { value, evaluable, text, key_orders: originals::take_key_orders() }))
    }

    pub fn with_fields(value: kit::Value, paths: &[FieldPath]) -> Result<Arc<Self>> {
        Self::new(fetch::decode_used_fields(&value.json, paths)?, Some(value.text))
    }

    /// Returns `None` if the run has no such variable.
    pub fn from_host(name: &str, paths: &[FieldPath]) -> Result<Option<Arc<Self>>> {
        let is_match = |cached: &CachedVariable| cached.name == name && cached.paths == paths;
        if CACHE.with_borrow(|cache| cache.iter().any(is_match)) {
            forget_changed_variables(&versions()?);
            let cached = CACHE.with_borrow(|cache| {
                cache.iter().find(|cached| is_match(cached)).map(|it| it.variable.clone())
            });
            if cached.is_some() {
                return Ok(cached);
            }
        }
        let Some(value) = context::variable(name) else { return Ok(None) };
        let is_large = value.json.len() >= MIN_CACHED_BYTES;
        let variable = Self::with_fields(value, paths)?;
        if is_large {
            let versions = versions()?;
            forget_changed_variables(&versions);
            if let Some(&version) = versions.get(name) {
                let paths = paths.iter().map(|path| path.to_vec()).collect();
                let cached =
                    CachedVariable { name: name.to_owned(), paths, version, variable: variable.clone() };
                CACHE.with_borrow_mut(|cache| cache.push(cached));
            }
        }
        Ok(Some(variable))
    }
}

fn versions() -> Result<BTreeMap<String, u64>> {
    kit::decode(context::response("variable_versions").as_deref().unwrap_or("{}"))
}

fn forget_changed_variables(versions: &BTreeMap<String, u64>) {
    CACHE.with_borrow_mut(|cache| cache.retain(|cached| versions.get(&cached.name) == Some(&cached.version)));
}
