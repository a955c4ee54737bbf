//! Signals, and that no process is left on any exit.

use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::project::{Background, Project, wait_until};

fn start(project: &Project, yaml: &str) -> Background {
    let ocarina =
        Background::start(project.rondo(yaml).command(&["play", "rondo.yaml"]).stdout(Stdio::null()));
    wait_until(|| !project.sent().is_empty());
    ocarina
}

fn signal(process: &Background, signal: Signal) {
    kill_process(Pid::from_child(&process.0), signal).unwrap();
}

fn nothing_is_left(project: &Project) {
    let pids = std::fs::read_to_string(project.path("pids")).unwrap();
    assert_eq!(pids.lines().count(), 2);
    for pid in pids.lines() {
        let state = || Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
        wait_until(|| matches!(state().trim_ascii().first(), None | Some(b'Z')));
    }
}

#[test]
fn a_server_and_its_children_go_when_the_run_ends() {
    for quirks in [&["has-child"][..], &["has-child", "lingers"]] {
        let project = Project::with_quirks(quirks);
        project.passes("- {tool: count}");
        nothing_is_left(&project);
    }
}

#[test]
fn they_go_even_when_ocarina_is_killed_outright() {
    let project = Project::with_quirks(&["has-child", "lingers"]);
    signal(&start(&project, "- {tool: stall}"), Signal::KILL);
    nothing_is_left(&project);
}

#[test]
fn a_signal_cancels_the_call_and_runs_only_always_steps() {
    let yaml = "
        - block: [{tool: stall, ignore_errors: true}, {tool: text, args: {text: next}}]
          rescue: [{tool: text, args: {text: rescue}}]
          always: [{sleep: 1ms}, {tool: text, args: {text: '{{temp_dir}}'}}]
        - {tool: text, args: {text: after}}";
    for sent in [Signal::INT, Signal::TERM] {
        let project = Project::with_quirks(&["has-child"]);
        let mut ocarina = start(&project, yaml);
        signal(&ocarina, sent);
        assert_eq!(ocarina.0.wait().unwrap().code(), Some(130));
        let [temp_dir] = project.texts().try_into().unwrap();
        assert!(temp_dir.contains("ocarina-") && !std::path::Path::new(&temp_dir).exists());
        assert!(project.methods().contains(&"notifications/cancelled".to_owned()));
        nothing_is_left(&project);
    }
}

#[test]
fn a_second_signal_stops_at_once() {
    let project = Project::with_quirks(&["has-child", "lingers"]);
    let mut ocarina = start(&project, "- {block: [{tool: stall}], always: [{tool: stall}, {tool: count}]}");
    signal(&ocarina, Signal::INT);
    wait_until(|| project.sent().len() == 2);
    signal(&ocarina, Signal::INT);
    assert_eq!(ocarina.0.wait().unwrap().code(), Some(130));
    assert_eq!(project.sent().len(), 2);
    nothing_is_left(&project);
}

#[test]
fn a_second_signal_is_heard_while_a_full_pipe_blocks_the_report() {
    let project = Project::with_quirks(&["has-child"]);
    let mut command =
        project.rondo("- {tool: rows, args: {count: 500}}").command(&["play", "rondo.yaml", "-v"]);
    let mut ocarina = Background::start(command.stdout(Stdio::piped()));
    let mut start = [0; 200];
    std::io::Read::read_exact(ocarina.0.stdout.as_mut().unwrap(), &mut start).unwrap();
    signal(&ocarina, Signal::INT);
    signal(&ocarina, Signal::TERM);
    assert_eq!(ocarina.0.wait().unwrap().code(), Some(130));
    nothing_is_left(&project);
}
