//! Remembering what plugins have said about configs, between the checks of an editor. An edit changes few of them.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::base::sync::lock;
use crate::plugin::VariableUses;

pub struct InspectionCache {
    uses_by_key: Mutex<HashMap<String, VariableUses>>,
    capacity: usize,
}

impl InspectionCache {
    pub fn new(capacity: usize) -> Self {
        Self { uses_by_key: Mutex::default(), capacity }
    }

    pub(super) fn get(&self, key: &str) -> Option<VariableUses> {
        lock(&self.uses_by_key).get(key).cloned()
    }

    pub(super) fn insert(&self, key: String, uses: VariableUses) {
        let mut uses_by_key = lock(&self.uses_by_key);
        if uses_by_key.len() == self.capacity {
            uses_by_key.clear();
        }
        uses_by_key.insert(key, uses);
    }
}
