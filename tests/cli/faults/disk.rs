//! Full disks, read-only folders, and runs that write the same file.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::json;

use crate::project::{Project, Run};
use crate::reuse::clients::{Host, reply_text};

/// A script under which writes fail past 2 KiB, as they do on a full disk.
const FULL_DISK: &str = r#"ulimit -f 4; exec "$@""#;
/// A script under which file permissions apply even to root.
const NO_PRIVILEGE: &str =
    r#"[ "$(id -u)" != 0 ] || exec setpriv --bounding-set=-dac_override "$@"; exec "$@""#;

const RONDO: &str = "server: demo\nrondo:\n  - list_tools: true\n";
const OLD_LOCK: &str = r#"{"servers": {}}"#;

fn run_in_shell(project: &Project, script: &str, args: &[&str]) -> Run {
    project.command_in(script, args).output().unwrap().into()
}

fn set_mode(project: &Project, folder: &str, mode: u32) {
    fs::set_permissions(project.path(folder), Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_file_that_cannot_be_replaced_stays_as_it_was() {
    for (script, mode, cause) in [(FULL_DISK, 0o755, "too large"), (NO_PRIVILEGE, 0o555, "denied")] {
        let project = Project::new();
        project.write("kept/rondo.yaml", RONDO).write("kept/rondo.yaml.lock", OLD_LOCK);
        set_mode(&project, "kept", mode);
        run_in_shell(&project, script, &["play", "kept/rondo.yaml", "--update"])
            .exits(1)
            .says(&["cannot write kept/rondo.yaml:", cause]);
        run_in_shell(&project, script, &["lock", "kept/rondo.yaml"])
            .exits(1)
            .says(&["cannot write kept/rondo.yaml.lock:", cause]);
        set_mode(&project, "kept", 0o755);
        assert_eq!(project.files_in("kept"), ["rondo.yaml", "rondo.yaml.lock"]);
        assert_eq!(
            [project.read("kept/rondo.yaml"), project.read("kept/rondo.yaml.lock")],
            [RONDO, OLD_LOCK]
        );
    }
}

#[test]
fn a_recording_keeps_what_it_had_when_the_disk_fills_and_the_host_goes_on() {
    let project = Project::new();
    let args = ["record", "--cassette=kept/c.jsonl", "kept/out.yaml", "demo"];
    let mut host = Host::start(&mut project.command_in(FULL_DISK, &args));
    host.call("add_task", json!({ "title": "short" }));
    assert!(reply_text(&host.call("add_task", json!({ "title": "long".repeat(1000) }))).contains("longlong"));
    host.disconnect().exits(1).says(&["cannot write kept/out.yaml:", "cannot write kept/c.jsonl:"]);
    assert_eq!(project.files_in("kept"), ["c.jsonl", "out.yaml"]);
    project
        .run(&["play", "kept/out.yaml", "--snapshot", "--replay=kept/c.jsonl"])
        .exits(0)
        .says(&["1 passed"]);
}

#[test]
fn a_read_only_folder_is_found_before_a_recording_starts() {
    let project = Project::new();
    fs::create_dir(project.path("kept")).unwrap();
    set_mode(&project, "kept", 0o555);
    run_in_shell(&project, NO_PRIVILEGE, &["record", "kept/out.yaml", "faulty"])
        .exits(2)
        .says(&["cannot write kept/out.yaml:", "denied"]);
    assert!(!project.path("pids").exists());
}

#[test]
fn a_read_only_cache_is_read_and_what_it_lacks_is_compiled() {
    let project = Project::new().env("OCARINA_CACHE_DIR", "cache");
    project.passes("- {value: a}");
    let entries = project.files_in("cache/native");
    assert_eq!(entries.len(), 1);
    set_mode(&project, "cache/native", 0o555);
    project.rondo("- {value: {a: 1}, grab: .a, expect: {equals: 1}}");
    run_in_shell(&project, NO_PRIVILEGE, &["play", "rondo.yaml"]).exits(0).says(&["1 passed"]);
    set_mode(&project, "cache/native", 0o755);
    assert_eq!(project.files_in("cache/native"), entries);
}

#[test]
fn runs_that_fill_one_cache_at_once_leave_one_whole_entry() {
    let project = Project::new().env("OCARINA_CACHE_DIR", "cache");
    project.rondo("- {value: a, expect: {contains: a}}");
    let start = || project.command(&["play", "rondo.yaml"]).stdout(Stdio::piped()).spawn().unwrap();
    let processes: Vec<_> = (0..6).map(|_| start()).collect();
    for ocarina in processes {
        Run::from(ocarina.wait_with_output().unwrap()).exits(0);
    }
    let [entry] = project.files_in("cache/native").try_into().unwrap();
    let modified_at = || project.path("cache/native").join(&entry).metadata().unwrap().modified().unwrap();
    let before = modified_at();
    project.run(&["play", "rondo.yaml"]).exits(0);
    assert_eq!(modified_at(), before);
}

#[test]
fn a_recording_that_runs_out_of_room_leaves_the_old_cassette() {
    let project = Project::new();
    project.play_with("- tool: count", &["--record=kept/c.jsonl"]).exits(0);
    let before = project.read("kept/c.jsonl");
    run_in_shell(project.rondo(RONDO), FULL_DISK, &["play", "rondo.yaml", "--record=kept/c.jsonl"])
        .exits(1)
        .says(&["cannot write kept/c.jsonl:"]);
    assert_eq!(project.files_in("kept"), ["c.jsonl"]);
    assert_eq!(project.read("kept/c.jsonl"), before);
}
