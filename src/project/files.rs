use std::path::PathBuf;

use indexmap::IndexMap;
use walkdir::{DirEntry, WalkDir};

use crate::base::diagnostic::{Code, Diagnostic};

pub struct File {
    pub path: PathBuf,
    /// It is on the command line itself, and not only in a folder that is.
    pub is_named: bool,
}

/// In the order given, and within a folder by name.
pub fn at(paths: &[PathBuf], diagnostics: &mut Vec<Diagnostic>) -> impl Iterator<Item = File> + use<> {
    let mut files: IndexMap<PathBuf, File> = IndexMap::new();
    let mut add = |path: PathBuf, is_named| {
        let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
        files.entry(identity).or_insert(File { path, is_named }).is_named |= is_named;
    };
    for path in paths {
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
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => diagnostics.push(Diagnostic::error(
                    Code::Usage,
                    format!("cannot read all of {}: {error}", path.display()),
                )),
            }
        }
    }
    files.into_values()
}

fn is_wanted(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    match entry.file_type().is_dir() {
        _ if entry.depth() == 0 => true,
        _ if name.starts_with('.') => false,
        true => !matches!(name.as_str(), "motifs" | "node_modules"),
        false => name.ends_with(".yaml") || name.ends_with(".yml"),
    }
}
