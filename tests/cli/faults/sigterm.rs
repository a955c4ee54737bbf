//! The signal comes at points spread over a whole run. What is asserted holds wherever it lands.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::processes::wait_for_servers_to_go;
use crate::project::{Background, Project, Run, wait_until};
use crate::reuse::peers::Host;

const POINTS: u32 = 12;
const RONDO: &str =
    "server: faulty\nkeys: {scratch: '{{temp_dir}}'}\nrondo:\n  - {tool: rows, args: {count: 200}}\n";

fn project() -> Project {
    let project = Project::with_quirks(&["has-child"]).env("TMPDIR", "scratch");
    project.write("kept/rondo.yaml", RONDO).write("scratch/.keep", "");
    project
}

/// Each file of `kept`, with its content.
fn kept(project: &Project) -> Vec<(String, String)> {
    let with_content = |name: String| (project.read(&format!("kept/{name}")), name);
    project.files_in("kept").into_iter().map(with_content).collect()
}

fn cut_short(project: &Project, args: &[&str], delay: Duration) {
    let ocarina = project.command(args).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(delay);
    kill_process(Pid::from_child(&ocarina), Signal::TERM).unwrap();
    let output = ocarina.wait_with_output().unwrap();
    // Before it listens for signals, it has started and written nothing.
    let was_too_early =
        output.status.signal() == Some(Signal::TERM.as_raw()) && !project.path("pids").exists();
    let run = Run::from(output).never_says("panicked");
    assert!(was_too_early || matches!(run.code, Some(0 | 130)), "{args:?}: {:?} {}", run.code, run.said());
    wait_for_servers_to_go(project);
    assert_eq!(project.files_in("scratch"), [".keep"], "{args:?}");
}

#[test]
fn files_are_as_before_or_as_after_and_nothing_stays_behind() {
    for args in [
        &["play", "kept/rondo.yaml", "--update"][..],
        &["lock", "kept/rondo.yaml"],
        &["validate", "kept/rondo.yaml"],
        &["init", "--out=kept/first.yaml", "faulty"],
        &["load", "kept/rondo.yaml", "--iterations=3", "--vus=1"],
    ] {
        let undisturbed = project();
        let (before, started) = (kept(&undisturbed), Instant::now());
        undisturbed.run(args).exits(0);
        let (whole_run, after) = (started.elapsed(), kept(&undisturbed));
        for point in 0..POINTS {
            let project = project();
            cut_short(&project, args, whole_run * point / POINTS);
            assert!([&before, &after].contains(&&kept(&project)), "{args:?}: {:?}", project.files_in("kept"));
        }
    }
}

#[test]
fn a_plugin_that_is_being_compiled_leaves_no_part_in_the_cache() {
    let cold = || {
        let project = project().env("OCARINA_CACHE_DIR", "cache");
        project.rondo("- {value: a, expect: {contains: a}}");
        project
    };
    let started = Instant::now();
    cold().run(&["play", "rondo.yaml"]).exits(0);
    let whole_run = started.elapsed();
    for point in POINTS / 2..POINTS {
        let project = cold();
        cut_short(&project, &["play", "rondo.yaml"], whole_run * point / POINTS);
        assert!(project.files_in("cache/native").iter().all(|name| name.ends_with(".cwasm")));
    }
}

#[test]
fn a_recording_has_each_call_that_the_host_saw_answered() {
    for answered in 1..6 {
        let project = project();
        let mut host = Host::of(&project, &["record", "--no-result", "kept/out.yaml", "faulty"]);
        for _ in 0..20 {
            host.begin_call("count", json!({}));
        }
        (0..answered * 3).for_each(|_| drop(host.hear()));
        host.process.signal(Signal::TERM);
        host.leave().exits(0);
        wait_for_servers_to_go(&project);
        assert_eq!(project.files_in("kept"), ["out.yaml", "rondo.yaml"]);
        let report = project.run(&["play", "kept/out.yaml", "--output=json"]).exits(0).json();
        assert!(report["passed"].as_u64().unwrap() >= answered * 3);
    }
}

#[test]
fn a_wait_for_a_mute_server_ends() {
    let rondo = "rondo.yaml";
    for args in [["play", rondo], ["validate", rondo], ["diff", rondo], ["lock", rondo], ["docs", "faulty"]] {
        let project = Project::with_quirks(&["silent", "has-child"]);
        let mut ocarina =
            Background::start(project.rondo("- {tool: count}").command(&args).stdout(Stdio::null()));
        wait_until(|| !project.received().is_empty());
        ocarina.signal(Signal::TERM);
        assert_eq!(ocarina.0.wait().unwrap().code(), Some(130), "{args:?}");
        wait_for_servers_to_go(&project);
    }
}
