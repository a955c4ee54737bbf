//! The runs that a file's tests and data rows multiply to.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::lower::lower;
use super::{Program, ProgramOptions, ProgramStep, SnapshotMode};
use crate::analysis::VariableSources;
use crate::base::secrets::mask;
use crate::data::{DataRow, DataRows};
use crate::snapshot::{SnapshotFile, short_key};
use crate::syntax::{ServerSpec, Test};

/// What a program reads from files besides its rondo.
#[derive(Default)]
pub struct ProgramData {
    /// The rows of `--data`, or of the file's own `data`.
    pub file_rows: Option<Arc<DataRows>>,
    pub has_rows_from_flag: bool,
    /// One item for each test.
    pub test_rows: Vec<Option<DataRows>>,
    /// It is there if the rondo has `store: file`.
    pub snapshot_file: Option<SnapshotFile>,
    /// All files that the command reads for this rondo, which `save` must not replace.
    pub input_files: Vec<PathBuf>,
}

/// One test with one row of each of its data. Each field is an index.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Case {
    pub file_row: Option<usize>,
    pub test: Option<usize>,
    pub test_row: Option<usize>,
}

impl Program {
    /// The names that the file's rows provide.
    pub fn file_columns(&self) -> Vec<String> {
        self.data.file_rows.as_ref().map(|rows| rows.variable_names()).unwrap_or_default()
    }

    pub fn rows_of_test(&self, test: Option<usize>) -> Option<&DataRows> {
        self.data.test_rows.get(test?)?.as_ref()
    }

    /// Whether any row provides this name.
    pub fn is_column(&self, name: &str) -> bool {
        let mut all_rows =
            self.data.file_rows.as_deref().into_iter().chain(self.data.test_rows.iter().flatten());
        all_rows.any(|rows| rows.variable_names().iter().any(|column| column == name))
    }

    /// One of the columns that a server's settings read, directly or through keys.
    pub fn column_read_by_servers<'c>(
        &self,
        columns: &'c [String],
        sources: &VariableSources,
    ) -> Option<&'c str> {
        let rondo = &self.rondo;
        let column_named = |name: &str| columns.iter().find(|column| *column == name);
        let key_named = |name: &str| rondo.keys.iter().find(|key| *key.name == name);
        let of_project = rondo.servers.iter().filter_map(|server| rondo.project_server_behind(server));
        let servers = rondo.servers.iter().chain(of_project.filter(|server| !server.is_shared));
        let mut unvisited: Vec<_> = servers.flat_map(ServerSpec::templated_values).collect();
        let mut seen = HashSet::new();
        while let Some(value) = unvisited.pop() {
            for name in value.variable_names(|name| column_named(name).is_some() || key_named(name).is_some())
            {
                if !seen.insert(name) || sources.command_line.iter().any(|(overridden, _)| overridden == name)
                {
                    continue;
                }
                if let Some(column) = column_named(name) {
                    return Some(column);
                }
                unvisited.extend(key_named(name).map(|key| &key.value));
            }
        }
        None
    }

    pub fn test_of(&self, case: Case) -> Option<&Test> {
        Some(&self.rondo.sections.tests[case.test?])
    }

    pub fn steps_of(&self, test: Option<usize>) -> &[ProgramStep] {
        &self.steps[self.rondo.sections.steps_of(test)]
    }

    /// The case's row of the file's data, and then its row of the test's.
    pub fn rows_of(&self, case: Case) -> [Option<DataRow>; 2] {
        let row = |rows: Option<&DataRows>, index: Option<usize>| Some(rows?.row(index?));
        [row(self.data.file_rows.as_deref(), case.file_row), row(self.rows_of_test(case.test), case.test_row)]
    }

    /// Whether the file is played as one run, with no test, row or setup.
    pub fn is_single_run(&self) -> bool {
        let sections = &self.rondo.sections;
        self.data.file_rows.is_none() && sections.tests.is_empty() && !sections.has_setup_or_teardown()
    }

    /// Every case in the order of a run. The file's rows are outermost, since each may have its own servers.
    pub fn all_cases(&self) -> impl Iterator<Item = Case> + Send {
        let has_steps = !self.rondo.sections.body.is_empty();
        let test_count = self.rondo.sections.tests.len();
        let row_count = |rows: Option<&DataRows>| rows.map_or(0, DataRows::row_count);
        indexes(row_count(self.data.file_rows.as_deref())).filter(move |_| has_steps).flat_map(
            move |file_row| {
                indexes(test_count).flat_map(move |test| {
                    indexes(row_count(self.rows_of_test(test))).map(move |test_row| Case {
                        file_row,
                        test,
                        test_row,
                    })
                })
            },
        )
    }

    /// The cases in which the tags select a step.
    pub fn selected_cases(&self) -> impl Iterator<Item = Case> + Send {
        self.all_cases().filter(|case| self.is_selected(case.test))
    }

    pub fn is_selected(&self, test: Option<usize>) -> bool {
        self.steps_of(test).iter().any(|step| step.passes_tag_filter)
    }

    /// Whether `--update` would write a snapshot file.
    pub fn has_steps_for_snapshot_file(&self) -> bool {
        let options = ProgramOptions { snapshots: SnapshotMode::Update, ..ProgramOptions::default() };
        let (steps, _) = lower(&self.rondo, &self.registry, &options);
        ProgramStep::with_members(&steps).iter().any(|step| step.snapshot_key.is_some())
    }

    /// The key of each case in a snapshot file. A row is known by its values, so that adding a row
    /// changes no other's key.
    pub fn snapshot_keys(&self) -> Vec<(Case, String)> {
        let mut counts: HashMap<String, usize> = HashMap::new();
        let mut keys = Vec::new();
        for case in self.all_cases() {
            let mut parts = Vec::from_iter(self.test_of(case).map(|test| test.name.written_text()));
            for row in self.rows_of(case).into_iter().flatten() {
                let cells = row.cells.iter().filter(|(name, _)| !self.is_secret_column(name));
                let cells: Vec<String> =
                    cells.map(|(name, value)| format!("{name}={}", value.text())).collect();
                parts.push(short_key(mask(&cells.join(", ")).into_owned()));
            }
            let key = if parts.is_empty() { "rondo".to_owned() } else { parts.join(" › ") };
            keys.push((case, numbered(key, &mut counts)));
        }
        keys
    }

    /// A table's column may be spelt in another case than its variable.
    fn is_secret_column(&self, column: &str) -> bool {
        self.rondo.secret_names().any(|name| name.to_lowercase() == column.to_lowercase())
    }
}

/// The first use of a key is left as it is, and later ones become `key (2)` and so on.
pub(super) fn numbered(key: String, counts: &mut HashMap<String, usize>) -> String {
    let count = *counts.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1);
    if count == 1 { key } else { numbered(format!("{key} ({count})"), counts) }
}

/// Each index below `count`, or a single `None` if there are none.
fn indexes(count: usize) -> impl Iterator<Item = Option<usize>> + Send {
    (0..count.max(1)).map(move |index| (count > 0).then_some(index))
}
