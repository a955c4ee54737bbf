//! The cache of compiled plugins.

use std::fs;
use std::path::PathBuf;

use crate::project::Project;

const RONDO: &str = "- {value: a, expect: {contains: a}}";

fn entries(project: &Project) -> Vec<PathBuf> {
    fs::read_dir(project.path("cache/native")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn only_the_plugins_in_use_are_compiled_and_only_once() {
    let project = Project::new().env("OCARINA_CACHE_DIR", "cache");
    project.passes(RONDO);
    let [entry] = entries(&project).try_into().unwrap();
    fs::File::options().write(true).open(&entry).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    project.passes(RONDO);
    assert_eq!(entry.metadata().unwrap().modified().unwrap(), std::time::UNIX_EPOCH);
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let project = Project::new().env("OCARINA_CACHE_DIR", "cache");
    project.passes(RONDO);
    let [entry] = entries(&project).try_into().unwrap();
    let intact = fs::read(&entry).unwrap();
    let mut corrupted = intact.clone();
    corrupted[intact.len() / 8..intact.len() / 2].fill(0xcc);
    for damaged in [&[][..], &intact[..intact.len() / 2], &corrupted] {
        fs::write(&entry, damaged).unwrap();
        project.passes(RONDO);
        assert!(fs::read(&entry).unwrap() == intact);
    }
}

#[test]
fn an_unwritable_cache_does_not_stop_the_run() {
    let project = Project::new().env("OCARINA_CACHE_DIR", "file/cache");
    project.write("file", "").passes(RONDO);
}

#[test]
#[cfg(unix)]
fn the_cache_is_in_the_users_own_folder() {
    let project = Project::new().env("OCARINA_CACHE_DIR", "").env("XDG_CACHE_HOME", "");
    project.passes(RONDO);
    assert!(project.path("home/.cache/ocarina/native").is_dir());
}
