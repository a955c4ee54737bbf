//! The file `snapshots/NAME.yaml` beside a rondo.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::JsonTree;
use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::base::digest::sha256_hex;
use crate::base::value::{Fields, Value};
use crate::syntax::{MAX_RONDO_BYTES, read_yaml_data, write};

const VERSION: u64 = 1;
const HEADER: &str =
    "# Written by `ocarina play --update`. A value may be replaced by a matcher, such as <string>.\n";
const MAX_KEY_CHARACTERS: usize = 100;

/// The entries of one run, by the keys of their steps.
pub type RunEntries = IndexMap<String, JsonTree>;

pub struct SnapshotFile {
    pub path: PathBuf,
    /// It is `None` if there is no file yet.
    pub source: Option<Arc<Source>>,
    /// By the key of each test and row.
    pub runs: IndexMap<String, RunEntries>,
}

impl SnapshotFile {
    pub fn path_for(rondo: &Path) -> PathBuf {
        rondo.with_file_name("snapshots").join(rondo.file_name().unwrap_or_default())
    }

    pub fn read_for(rondo: &Path) -> Result<Self, Diagnostic> {
        let path = Self::path_for(rondo);
        if !path.exists() {
            return Ok(Self { path, source: None, runs: IndexMap::new() });
        }
        let source = Source::read_within(&path, MAX_RONDO_BYTES)?;
        let help = "mend it, or remove it and record again with `--update`";
        let document = read_yaml_data(&source).map_err(|error| error.help(help))?;
        let invalid =
            |problem: &str| Diagnostic::error(Code::InvalidValue, format!("{} {problem}", path.display()));
        if document.get("version").and_then(|version| version.text().parse().ok()) > Some(VERSION) {
            return Err(invalid("was written by a newer Ocarina"));
        }
        let runs = runs_in(&document).ok_or_else(|| invalid("is not a file of snapshots").help(help))?;
        Ok(Self { path, source: Some(source), runs })
    }

    pub fn text_of(runs: &IndexMap<String, RunEntries>) -> String {
        let entries = |run: &RunEntries| -> Fields {
            run.iter().map(|(key, entry)| (key.clone(), entry.to_value())).collect()
        };
        let runs: Fields = runs.iter().map(|(key, run)| (key.clone(), entries(run).into())).collect();
        let document = Value::map([("version", VERSION.into()), ("snapshots", runs.into())]);
        HEADER.to_owned() + &write::expanded_block(&document)
    }
}

fn runs_in(document: &Value) -> Option<IndexMap<String, RunEntries>> {
    let mut runs = IndexMap::new();
    for (run_key, run) in document.get("snapshots")?.fields()? {
        let entries = run.fields()?.into_iter().map(|(key, entry)| Some((key, JsonTree::of(&entry)?)));
        runs.insert(run_key, entries.collect::<Option<_>>()?);
    }
    Some(runs)
}

/// A long key keeps its start, and gets a hash that still tells it from the others.
pub fn short_key(key: String) -> String {
    match key.char_indices().nth(MAX_KEY_CHARACTERS) {
        Some((end, _)) => format!("{}… {}", &key[..end], &sha256_hex(key.as_bytes())[..8]),
        None => key,
    }
}
