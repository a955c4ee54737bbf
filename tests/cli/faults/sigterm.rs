//! SIGTERM leaves no partial file and no process behind.
//!
//! The signal is sent after delays that are spread over a whole run. What is asserted holds wherever it
//! lands, so the tests do not depend on timing. Each test also interrupts a run that cannot end by
//! itself, so at least one signal is certain to land in the middle.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Output, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::processes::wait_for_servers_to_exit;
use crate::project::{Background, Project, Run, wait_until};
use crate::reuse::clients::Host;

/// The number of delays that a run is divided into.
const DELAYS: u32 = 12;
const RONDO: &str =
    "server: faulty\nkeys: {scratch: '{{temp_dir}}'}\nrondo:\n  - {tool: rows, args: {count: 200}}\n";

/// A project with the user's files in `kept`, and with `scratch` as its temporary folder.
fn project_with(quirks: &[&str]) -> Project {
    let project = Project::with_quirks(&[&["has-child"], quirks].concat()).env("TMPDIR", "scratch");
    project.write("kept/rondo.yaml", RONDO).write("scratch/.keep", "");
    project
}

/// The content of each file in `kept`, by name.
fn kept_files(project: &Project) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for name in project.files_in("kept") {
        let content = project.read(&format!("kept/{name}"));
        files.insert(name, content);
    }
    files
}

/// Starts Ocarina, sends SIGTERM when `wait` returns, and asserts that it cleans up.
fn terminate(project: &Project, args: &[&str], wait: impl FnOnce()) -> Output {
    let ocarina = project.command(args).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    wait();
    kill_process(Pid::from_child(&ocarina), Signal::TERM).unwrap();
    let output = ocarina.wait_with_output().unwrap();
    if project.path("pids").exists() {
        wait_for_servers_to_exit(project);
    }
    assert_eq!(project.files_in("scratch"), [".keep"], "{args:?}");
    output
}

/// The signal may come before Ocarina handles signals, during the run, or after it.
fn terminate_after(project: &Project, args: &[&str], delay: Duration) {
    let before = (project.files_in("."), kept_files(project));
    let output = terminate(project, args, || std::thread::sleep(delay));
    if output.status.signal() == Some(Signal::TERM.as_raw()) {
        // Dying of the signal is right only before anything is started or written.
        assert_eq!((project.files_in("."), kept_files(project)), before, "{args:?}");
    } else {
        assert!(matches!(output.status.code(), Some(0 | 130)), "{args:?}: {output:?}");
    }
    Run::from(output).never_says("panicked");
}

/// For a run that cannot end by itself.
fn terminate_when(project: &Project, args: &[&str], condition: impl FnMut() -> bool) {
    Run::from(terminate(project, args, || wait_until(condition))).exits(130).never_says("panicked");
}

#[test]
fn files_are_as_before_or_as_after_and_nothing_stays_behind() {
    for (args, writes_a_file) in [
        (&["play", "kept/rondo.yaml", "--update"][..], true),
        (&["lock", "kept/rondo.yaml"], true),
        (&["validate", "kept/rondo.yaml"], false),
        (&["init", "--out=kept/first.yaml", "faulty"], true),
        (&["load", "kept/rondo.yaml", "--iterations=3", "--vus=1"], false),
    ] {
        let undisturbed = project_with(&[]);
        let before = kept_files(&undisturbed);
        let started = Instant::now();
        undisturbed.run(args).exits(0);
        let run_time = started.elapsed();
        let after = kept_files(&undisturbed);
        assert_eq!(before != after, writes_a_file, "{args:?}");

        let stuck = project_with(&["silent"]);
        terminate_when(&stuck, args, || !stuck.received().is_empty());
        assert_eq!(kept_files(&stuck), before, "{args:?}");

        for step in 0..DELAYS {
            let project = project_with(&[]);
            terminate_after(&project, args, run_time * step / DELAYS);
            let files = kept_files(&project);
            assert!(files == before || files == after, "{args:?}: {:?}", files.keys());
        }
    }
}

#[test]
fn a_plugin_that_is_being_compiled_leaves_no_partial_file_in_the_cache() {
    const PLAY: &[&str] = &["play", "rondo.yaml"];
    const USES_TWO_PLUGINS: &str = "- {value: {a: b}, grab: .a, expect: {contains: b}}";
    let with_empty_cache = |steps: &str| {
        let project = project_with(&[]).env("OCARINA_CACHE_DIR", "cache");
        project.rondo(steps);
        project
    };
    let undisturbed = with_empty_cache(USES_TWO_PLUGINS);
    let started = Instant::now();
    undisturbed.run(PLAY).exits(0);
    let run_time = started.elapsed();
    let whole_cache = undisturbed.files_in("cache/native");
    assert_eq!(whole_cache.len(), 2);

    // The next run adds the entries that are missing. A partial file would be one too many.
    let assert_cache_recovers = |project: &Project| {
        project.passes(USES_TWO_PLUGINS);
        assert_eq!(project.files_in("cache/native"), whole_cache);
    };
    let stuck = with_empty_cache(&format!("{USES_TWO_PLUGINS}\n- tool: stall"));
    terminate_when(&stuck, PLAY, || stuck.path("cache/native").exists());
    assert_cache_recovers(&stuck);

    for step in DELAYS / 2..DELAYS {
        let project = with_empty_cache(USES_TWO_PLUGINS);
        terminate_after(&project, PLAY, run_time * step / DELAYS);
        assert_cache_recovers(&project);
    }
}

#[test]
fn a_recording_has_each_call_that_the_host_saw_answered() {
    for answered in [3, 6, 9, 12, 15] {
        let project = project_with(&[]);
        let mut host = Host::connect(&project, &["record", "--no-result", "kept/out.yaml", "faulty"]);
        for _ in 0..20 {
            host.send_call("count", json!({}));
        }
        for _ in 0..answered {
            host.receive();
        }
        host.process.signal(Signal::TERM);
        host.disconnect().exits(0);
        wait_for_servers_to_exit(&project);
        assert_eq!(project.files_in("kept"), ["out.yaml", "rondo.yaml"]);
        let report = project.run(&["play", "kept/out.yaml", "--output=json"]).exits(0).json();
        assert!(report["passed"].as_u64().unwrap() >= answered);
    }
}

#[test]
fn a_wait_for_a_silent_server_ends() {
    let rondo = "rondo.yaml";
    for args in [["play", rondo], ["validate", rondo], ["diff", rondo], ["lock", rondo], ["docs", "faulty"]] {
        let project = Project::with_quirks(&["silent", "has-child"]);
        let mut ocarina =
            Background::start(project.rondo("- {tool: count}").command(&args).stdout(Stdio::null()));
        wait_until(|| !project.received().is_empty());
        ocarina.signal(Signal::TERM);
        assert_eq!(ocarina.child.wait().unwrap().code(), Some(130), "{args:?}");
        wait_for_servers_to_exit(&project);
    }
}

#[test]
fn an_interrupted_recording_leaves_the_old_cassette() {
    let project = project_with(&[]);
    let record = ["play", "rondo.yaml", "--record=kept/c.jsonl"];
    project.rondo("- tool: count").run(&record).exits(0);
    let before = kept_files(&project);
    project.rondo("- tool: mirror\n- tool: stall");
    terminate(&project, &record, || wait_until(|| project.sent().len() == 2));
    assert_eq!(kept_files(&project), before);
}

#[test]
fn sighup_runs_always_and_removes_the_temporary_folder() {
    let project = project_with(&[]);
    project.rondo("- {block: [tool: stall], always: [{tool: text, args: {text: '{{temp_dir}}'}}]}");
    let mut command = project.command(&["play", "rondo.yaml"]);
    // Tests that run under `nohup` would pass on an ignored SIGHUP.
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
            Ok(())
        });
    }
    let mut ocarina = Background::start(command.stdout(Stdio::null()));
    wait_until(|| project.sent().len() == 1);
    ocarina.signal(Signal::HUP);
    assert_eq!(ocarina.child.wait().unwrap().code(), Some(130));
    assert_eq!(project.texts().len(), 1);
    assert_eq!(project.files_in("scratch"), [".keep"]);
}

#[test]
fn a_run_whose_output_is_not_read_still_ends() {
    let project = project_with(&[]);
    project.rondo("- {tool: rows, args: {count: 1000}, echo: rows}\n- {print: '{{rows}}'}\n- {tool: stall}");
    let mut ocarina =
        Background::start(project.command(&["play", "rondo.yaml", "-q"]).stdout(Stdio::piped()));
    let unread = ocarina.child.stdout.take().unwrap();
    wait_until(|| rustix::io::ioctl_fionread(&unread).unwrap() > 30_000);
    ocarina.signal(Signal::TERM);
    wait_until(|| ocarina.child.try_wait().unwrap().is_some());
    assert_eq!(ocarina.child.wait().unwrap().code(), Some(130));
}

#[test]
fn plugin_build_ends_with_its_toolchain() {
    let project = project_with(&[]);
    project.run(&["plugin", "new", "slow", "--lang=python"]).exits(0);
    project.write(
        "slow/.venv/bin/componentize-py",
        "#!/bin/sh\nsleep 600 &\necho $! >../started\nmv ../started ../pids\nwait\n",
    );
    let executable = Permissions::from_mode(0o755);
    std::fs::set_permissions(project.path("slow/.venv/bin/componentize-py"), executable).unwrap();
    let output =
        terminate(&project, &["plugin", "build", "slow"], || wait_until(|| project.path("pids").exists()));
    assert_eq!(output.status.code(), Some(130));
}
