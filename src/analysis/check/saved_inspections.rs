//! What plugins said about a rondo's configs when it was last checked.
//!
//! With that, a plugin need not be loaded before the server starts. Each rondo has a file in the cache.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::{files, locations};
use crate::plugin::VariableUses;

#[derive(Default)]
pub struct SavedInspections {
    /// It is `None` if nothing is to be read or saved.
    rondo: Option<PathBuf>,
    /// The file is read only if a config needs it.
    earlier: Option<HashMap<String, VariableUses>>,
    /// Only these are saved, so the file does not grow as the rondo is edited.
    current: HashMap<String, VariableUses>,
    has_new: bool,
}

impl SavedInspections {
    pub fn of(rondo: &Path) -> Self {
        Self { rondo: Some(rondo.to_owned()), ..Self::default() }
    }

    pub fn get(&mut self, key: &str) -> Option<VariableUses> {
        if let Some(uses) = self.current.get(key) {
            return Some(uses.clone());
        }
        if self.earlier.is_none() {
            self.earlier = Some(self.read().unwrap_or_default());
        }
        let uses = self.earlier.as_mut()?.remove(key)?;
        self.current.insert(key.to_owned(), uses.clone());
        Some(uses)
    }

    pub fn insert(&mut self, key: String, uses: VariableUses) {
        self.current.insert(key, uses);
        self.has_new = true;
    }

    /// If the cache cannot be written, the next check asks the plugins again.
    pub fn save(&self) {
        if self.has_new
            && let Some(file) = self.file()
            && let Ok(json) = serde_json::to_vec(&self.current)
        {
            files::write_privately(&file, &json).ok();
        }
    }

    fn read(&self) -> Option<HashMap<String, VariableUses>> {
        serde_json::from_slice(&std::fs::read(self.file()?).ok()?).ok()
    }

    fn file(&self) -> Option<PathBuf> {
        let name = files::path_hash(self.rondo.as_ref()?);
        Some(locations::cache()?.join("inspections").join(name))
    }
}
