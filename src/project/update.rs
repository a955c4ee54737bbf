//! `--update`: writing the snapshots that a suite recorded into its files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use crate::base::diagnostic::{Code, Diagnostic, Position, Source};
use crate::base::files;
use crate::engine::{RecordedSnapshot, SnapshotFileUpdate};
use crate::syntax::{MAX_RONDO_BYTES, with_results};

pub struct UpdatedFile {
    pub path: PathBuf,
    pub changed_results: usize,
    pub removed_results: usize,
}

/// Returns one item for each file that had to change: what was changed, or why it could not be.
pub fn write_snapshots(snapshots: &[RecordedSnapshot]) -> Vec<Result<UpdatedFile, Diagnostic>> {
    // Several rondos may reach one motif by different paths.
    let mut by_file: IndexMap<PathBuf, (&Arc<Source>, Vec<&RecordedSnapshot>)> = IndexMap::new();
    for snapshot in snapshots {
        let Some(source) = &snapshot.step.source else { continue };
        let (_, of_file) = by_file.entry(files::canonical(&source.path)).or_insert((source, Vec::new()));
        of_file.push(snapshot);
    }
    let mut results = Vec::new();
    for (source, of_file) in by_file.into_values() {
        if of_file.iter().any(|snapshot| !snapshot.is_unchanged) {
            results.push(update_file(source, &of_file));
        }
    }
    results
}

fn update_file(source: &Arc<Source>, snapshots: &[&RecordedSnapshot]) -> Result<UpdatedFile, Diagnostic> {
    let mut by_step: HashMap<Position, &RecordedSnapshot> = HashMap::new();
    for snapshot in snapshots {
        let first = by_step.entry(snapshot.step.start).or_insert(snapshot);
        if !snapshot.agrees_with(first) {
            let message = "this step gives different outputs in different rondos, and has one `result`";
            let help = "hide what differs with `snapshot`, or opt out with `snapshot: false` here or on the `motif` step";
            return Err(Diagnostic::error(Code::SnapshotNotUpdated, message).at(&snapshot.step).help(help));
        }
    }
    by_step.retain(|_, snapshot| !snapshot.is_unchanged);
    let new_results = by_step.iter().map(|(start, snapshot)| (*start, snapshot.result.clone())).collect();
    let text = with_results(source, &new_results)?;

    let _lock = files::lock_for_update(&source.path);
    let bytes = source.encode(&text);
    ensure_replaceable(&source.path, Some(source), &bytes)?;
    files::replace(&source.path, &bytes)?;
    Ok(UpdatedFile { path: source.path.clone(), changed_results: by_step.len(), removed_results: 0 })
}

pub fn write_snapshot_file(update: &SnapshotFileUpdate) -> Result<UpdatedFile, Diagnostic> {
    let SnapshotFileUpdate { path, old, new_text, changed, removed } = update;
    let _lock = files::lock_for_update(path);
    // Git may have checked the file out with the line ends of Windows.
    let bytes = match old {
        Some(old) if old.text.contains("\r\n") => old.encode(&new_text.replace('\n', "\r\n")),
        Some(old) => old.encode(new_text),
        None => new_text.clone().into_bytes(),
    };
    ensure_replaceable(path, old.as_ref(), &bytes)?;
    files::save(path, &bytes)?;
    Ok(UpdatedFile { path: path.clone(), changed_results: *changed, removed_results: *removed })
}

/// `old` is the file as it was before the run.
fn ensure_replaceable(path: &Path, old: Option<&Arc<Source>>, new_bytes: &[u8]) -> Result<(), Diagnostic> {
    let name = path.display();
    let has_changed = match old {
        Some(old) => Source::read(path)?.text != old.text,
        None => path.exists(),
    };
    if has_changed {
        let message = format!("{name} was changed during the run, and is left as it is");
        return Err(Diagnostic::error(Code::SnapshotNotUpdated, message));
    }
    if new_bytes.len() > MAX_RONDO_BYTES {
        let limit = MAX_RONDO_BYTES >> 20;
        let message =
            format!("{name} is left as it is, since its results would take it past the limit of {limit} MiB");
        return Err(Diagnostic::error(Code::SnapshotNotUpdated, message)
            .help("opt the large outputs out with `snapshot: false`"));
    }
    Ok(())
}
