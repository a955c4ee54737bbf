//! The variables that templates and plugins can read.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Fields, Value};

/// A copy-on-write map from variable names to values.
///
/// A clone shares the map, so it is cheap to hand one to a plugin. A change copies the map only
/// while another clone is alive.
#[derive(Clone, Debug, Default)]
pub struct Variables(Arc<HashMap<String, VersionedValue>>);

#[derive(Clone, Debug)]
struct VersionedValue {
    value: Value,
    /// No two assignments in the process have the same version.
    version: u64,
}

static NEXT_VERSION: AtomicU64 = AtomicU64::new(0);

impl VersionedValue {
    fn new(value: Value) -> Self {
        Self { value, version: NEXT_VERSION.fetch_add(1, Ordering::Relaxed) }
    }
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Value> {
        Some(&self.0.get(name)?.value)
    }

    /// A number for each name, which changes whenever that variable is set.
    pub fn versions(&self) -> Fields {
        self.0.iter().map(|(name, variable)| (name.clone(), variable.version.into())).collect()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn insert(&mut self, name: String, value: Value) {
        Arc::make_mut(&mut self.0).insert(name, VersionedValue::new(value));
    }

    /// Removing a name that is not set never copies the map.
    pub fn remove(&mut self, name: &str) -> Option<Value> {
        if !self.contains(name) {
            return None;
        }
        Some(Arc::make_mut(&mut self.0).remove(name)?.value)
    }
}

impl FromIterator<(String, Value)> for Variables {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(entries: I) -> Self {
        Self(Arc::new(entries.into_iter().map(|(name, value)| (name, VersionedValue::new(value))).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_city(city: &str) -> Variables {
        Variables::from_iter([("city".to_owned(), Value::from(city))])
    }

    fn city(variables: &Variables) -> Option<&str> {
        variables.get("city")?.as_str()
    }

    #[test]
    fn an_insert_does_not_change_a_clone() {
        let mut variables = with_city("Oslo");
        let before = variables.clone();
        variables.insert("city".to_owned(), "Lima".into());
        assert_eq!(city(&variables), Some("Lima"));
        assert_eq!(city(&before), Some("Oslo"));
    }

    #[test]
    fn a_removal_returns_the_value_and_does_not_change_a_clone() {
        let mut variables = with_city("Oslo");
        let before = variables.clone();
        assert_eq!(variables.remove("city").unwrap().as_str(), Some("Oslo"));
        assert!(!variables.contains("city"));
        assert_eq!(city(&before), Some("Oslo"));
    }

    #[test]
    fn removing_an_absent_name_keeps_the_map_shared() {
        let mut variables = with_city("Oslo");
        let before = variables.clone();
        assert!(variables.remove("country").is_none());
        assert!(Arc::ptr_eq(&variables.0, &before.0));
    }

    #[test]
    fn an_insert_copies_nothing_once_the_clones_are_dropped() {
        let mut variables = with_city("Oslo");
        let address = Arc::as_ptr(&variables.clone().0);
        variables.insert("country".to_owned(), "Norway".into());
        assert_eq!(Arc::as_ptr(&variables.0), address);
    }
}
