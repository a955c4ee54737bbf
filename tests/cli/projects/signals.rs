//! Every `teardown` runs after Ctrl-C or SIGTERM, and no shared server stays behind.

use std::process::Stdio;

use rustix::process::Signal;

use super::{SHARED_SERVER, say, two_rondos_with_hooks};
use crate::processes::wait_for_servers_to_exit;
use crate::project::{Background, Project, wait_until};

const STALLING_STEP: &str = "{tool: stall, args: {text: stalls}}";

/// Sends the signal once the server has got each of these texts, and returns the exit code.
fn signal_at(project: &Project, args: &[&str], signal: Signal, texts: &[&str]) -> Option<i32> {
    let mut ocarina = Background::start(project.command(args).stdout(Stdio::null()).stderr(Stdio::null()));
    for text in texts {
        wait_until(|| project.texts().iter().any(|received| received == text));
        ocarina.signal(signal);
    }
    let code = ocarina.child.wait().unwrap().code();
    wait_for_servers_to_exit(project);
    code
}

#[test]
fn in_a_test_the_hooks_end_from_the_inside_out() {
    let project = two_rondos_with_hooks();
    let tests =
        format!("tests: [{{name: one, steps: [{STALLING_STEP}]}}, {{name: two, steps: [{}]}}]", say("two"));
    project.write(
        "a.yaml",
        format!("{tests}\nafter_each: [{}]\nteardown: [{}]", say("after"), say("file down")),
    );
    for signal in [Signal::INT, Signal::TERM] {
        assert_eq!(signal_at(&project, &["play"], signal, &["stalls"]), Some(130));
        assert_eq!(project.texts(), ["up", "stalls", "after", "file down", "down"]);
    }
}

#[test]
fn in_setup_no_rondo_plays() {
    let project = two_rondos_with_hooks();
    project.write(
        "ocarina.yaml",
        format!("{SHARED_SERVER}setup: [{STALLING_STEP}]\nteardown: [{}]", say("down")),
    );
    assert_eq!(signal_at(&project, &["play"], Signal::INT, &["stalls"]), Some(130));
    assert_eq!(project.texts(), ["stalls", "down"]);
}

#[test]
fn a_second_signal_ends_a_teardown_that_hangs() {
    let project = two_rondos_with_hooks();
    let teardown = format!("teardown: [{{tool: stall, args: {{text: hangs}}}}, {}]", say("down"));
    project.write("ocarina.yaml", format!("{SHARED_SERVER}{teardown}"));
    project.write("a.yaml", format!("rondo: [{STALLING_STEP}]"));
    assert_eq!(signal_at(&project, &["play"], Signal::INT, &["stalls", "hangs"]), Some(130));
    assert_eq!(project.texts(), ["stalls", "hangs"]);
}

#[test]
fn with_several_jobs_or_in_a_load_test_the_projects_teardown_comes_last() {
    let project = two_rondos_with_hooks();
    project.write("a.yaml", format!("rondo: [{STALLING_STEP}]"));
    for args in [&["play", "--jobs=2"][..], &["load", "a.yaml", "--duration=1h"]] {
        assert_eq!(signal_at(&project, args, Signal::TERM, &["stalls"]), Some(130), "{args:?}");
        assert_eq!(project.texts().last().unwrap(), "down", "{args:?}");
    }
}
