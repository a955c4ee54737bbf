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

#[test]
fn checking_loads_no_plugin_for_configs_that_need_no_inspection() {
    let project = Project::new().env("OCARINA_CACHE_DIR", "cache");
    project.play_with("- {tool: mirror, grab: .a.0.b-c, expect: {contains: a}}", &["--dry-run"]).exits(0);
    assert!(!project.path("cache/native").exists());
    project.refuses("- {tool: mirror, grab: '.a[0]'}", &["a dot path has no brackets"]);
}

#[test]
fn checking_again_loads_a_plugin_only_for_a_config_that_has_changed() {
    let project = Project::new().env("OCARINA_CACHE_DIR", "cache");
    let rondo =
        |expression: &str| format!("- {{set: {{total: '{expression}'}}}}\n- {{print: '{{{{total}}}}'}}");
    project.passes(&rondo("1 + 2"));
    fs::remove_dir_all(project.path("cache/native")).unwrap();
    // This passes only if it is still known that the first step sets `total`.
    project.run(&["play", "--list", "rondo.yaml"]).exits(0);
    assert!(!project.path("cache/native").exists());
    project.refuses(&rondo("1 +"), &["broken expression"]);
    project.refuses(&rondo("1 +"), &["broken expression"]);
    project.refuses(&rondo("1 + missing"), &["`missing`"]);
    project.refuses(&rondo("1 + missing"), &["`missing`"]);
}

#[test]
fn damaged_inspections_are_made_again_and_hold_no_config() {
    let project = Project::new().env("OCARINA_CACHE_DIR", "cache");
    let rondo = "- {value: swordfish, expect: {matches: ^swordfish}}";
    project.passes(rondo);
    let [name] = project.files_in("cache/inspections").try_into().unwrap();
    let file = format!("cache/inspections/{name}");
    let intact = project.read(&file);
    assert!(!intact.contains("swordfish"));
    project.write(&file, &intact[..intact.len() / 2]).passes(rondo);
    assert_eq!(project.read(&file), intact);
}

#[test]
fn a_plugin_is_ready_before_the_first_call_so_that_no_timeout_counts_its_loading() {
    for more in ["", ", loop: [1]"] {
        let project = Project::new().env("OCARINA_CACHE_DIR", "cache");
        // The server replies only when this folder exists.
        project.passes(&format!(
            "- {{tool: await_file, args: {{name: cache/native}}, timeout: 1m, expect: {{type: string}}{more}}}"
        ));
    }
}

#[test]
#[cfg(unix)]
fn a_plugin_is_ready_for_later_steps_if_the_first_call_never_reaches_its_server() {
    let rondo = "
        - {tool: mirror, args: {text: '{{run_id.missing}}'}, ignore_errors: true}
        - {run: [ls, cache/native], expect: {contains: .cwasm}}";
    Project::new()
        .env("OCARINA_CACHE_DIR", "cache")
        .play_with(rondo, &[])
        .exits(0)
        .says(&["has no `missing`"]);
}
