//! Remembering which runs of a rondo failed, for `--failed`.
//!
//! Each rondo has a file in the cache while it has failures, so that playing one rondo forgets nothing of another.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::analysis::{Case, Program};
use crate::base::{files, locations};

#[derive(Clone, Default)]
pub struct LastFailures {
    file: Option<PathBuf>,
    /// No data is stored, as a cell may be a secret.
    case_ids: BTreeSet<String>,
    has_changed: bool,
}

impl LastFailures {
    pub fn read(rondo: &Path) -> Self {
        let file = locations::cache().map(|cache| cache.join("failed").join(files::path_hash(rondo)));
        let case_ids = file.as_ref().and_then(|file| serde_json::from_slice(&std::fs::read(file).ok()?).ok());
        Self { file, case_ids: case_ids.unwrap_or_default(), has_changed: false }
    }

    pub fn contains(&self, program: &Program, case: Case) -> bool {
        !self.case_ids.is_empty() && self.case_ids.contains(&case_id(program, case))
    }

    pub fn add(&mut self, program: &Program, case: Case) {
        self.has_changed |= self.case_ids.insert(case_id(program, case));
    }

    pub fn remove(&mut self, program: &Program, case: Case) {
        if !self.case_ids.is_empty() {
            self.has_changed |= self.case_ids.remove(&case_id(program, case));
        }
    }

    /// A cache that cannot be written is no reason to fail a run. `--failed` then finds nothing, and says so.
    pub fn save(&self) {
        if !self.has_changed {
            return;
        }
        let Some(file) = &self.file else { return };
        if self.case_ids.is_empty() {
            std::fs::remove_file(file).ok();
        } else if let Ok(json) = serde_json::to_vec(&self.case_ids) {
            files::write_atomically(file, &[&json]).ok();
        }
    }
}

/// A test is known by its name, so that it may be moved or have others added before it.
fn case_id(program: &Program, case: Case) -> String {
    let test = program.test_of(case).map(|test| test.name.written_text()).unwrap_or_default();
    let number = |row: Option<usize>| row.map_or(0, |index| index + 1);
    format!("{} {} {test}", number(case.file_row), number(case.test_row))
}
