//! Finding the YAML files under the paths on a command line.

use std::path::PathBuf;

use indexmap::IndexMap;
use walkdir::{DirEntry, WalkDir};

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;

pub struct YamlFile {
    pub path: PathBuf,
    /// Whether the command line names the file itself, and not only a folder that it is in.
    pub is_named: bool,
    /// Which of the searched paths it was first found under.
    pub path_index: usize,
}

/// Each file once, in the order of `paths`, and within a folder by name.
pub fn find_yaml_files(paths: &[PathBuf], diagnostics: &mut Vec<Diagnostic>) -> Vec<YamlFile> {
    let mut by_canonical_path: IndexMap<PathBuf, YamlFile> = IndexMap::new();
    for (path_index, path) in paths.iter().enumerate() {
        let mut add = |path: PathBuf, is_named| {
            let file = by_canonical_path.entry(files::canonical(&path));
            file.or_insert(YamlFile { path, is_named, path_index }).is_named |= is_named;
        };
        if !path.is_dir() {
            add(path.clone(), true);
            continue;
        }
        for entry in
            WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted)
        {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => add(entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned(), false),
                // A link back to a parent folder leads only to files that are found anyway.
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => {
                    let message = format!("cannot read all of {}: {error}", path.display());
                    diagnostics.push(Diagnostic::error(Code::UnreadableFile, message));
                }
            }
        }
    }
    by_canonical_path.into_values().collect()
}

/// Every YAML file under these paths, with those in the `motifs` folders that a suite leaves out.
pub fn yaml_files_with_motifs(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in paths {
        let entries = WalkDir::new(path).follow_links(true).into_iter();
        for entry in entries.filter_entry(|entry| is_wanted(entry) || entry.file_name() == "motifs").flatten()
        {
            found.push(entry.into_path());
        }
    }
    found
}

fn is_wanted(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    if entry.depth() == 0 {
        true
    } else if name.starts_with('.') {
        false
    } else if entry.file_type().is_dir() {
        !matches!(name.as_str(), "motifs" | "node_modules")
    } else {
        name.ends_with(".yaml") || name.ends_with(".yml")
    }
}
