//! `audit` in `ocarina.yaml`: defaults for flags, and a team's own checks.

use super::{NO_FINDINGS, audit, called_tools, findings, notes};
use crate::project::Project;

/// The first line of `settings` is line 3 of the file.
fn with_settings(quirks: &[&str], settings: &str) -> Project {
    let project = notes(quirks);
    project.write("ocarina.yaml", format!("servers: {{app: {{use: faulty}}}}\naudit:\n  {settings}\n"));
    project
}

#[test]
fn the_first_server_is_audited_with_the_defaults_and_a_flag_replaces_its_own() {
    let project = with_settings(&["any-cursor"], "{call: all, strict: true, report: [sarif=a.sarif]}");
    audit(&project, &[]).exits(1);
    assert_eq!(called_tools(&project), ["add_note", "search"]);
    assert!(project.read("a.sarif").contains("invalid-cursor"));
    audit(&project, &["--call=read-only", "app"]).exits(1);
    assert_eq!(called_tools(&project), ["search"]);
}

#[test]
fn ignore_and_skip_tool_are_added_to_their_defaults() {
    let project =
        with_settings(&["any-cursor", "no-ping"], "{call: all, ignore: ping, skip_tool: [add_note]}");
    assert_eq!(findings(&audit(&project, &["--ignore=invalid-cursor", "--skip-tool=search"])), NO_FINDINGS);
    assert_eq!(called_tools(&project), [""; 0]);
}

#[test]
fn a_path_starts_at_the_project() {
    let project = with_settings(&["crashes"], "out: found");
    project.write("tests/seed.yaml", "rondo: [{tool: search, args: {query: a}}]");
    project.command(&["audit", "seed.yaml"]).current_dir(project.path("tests")).output().unwrap();
    assert_eq!(project.files_in("found"), ["search.crash.yaml"]);
}

#[test]
fn definitions_are_checked_for_each_tool() {
    let project = with_settings(&[], "definitions: [{grab: .name, matches: '^[a-z]+$'}]");
    let run = audit(&project, &[]).exits(1).says(&["ocarina.yaml:3:"]);
    assert_eq!(findings(&run), ["error team-definition add_note"]);
}

#[test]
fn results_are_checked_for_each_success_and_get_a_rondo() {
    let project = with_settings(&[], "results: [{contains: notes}]");
    let run = audit(&project, &["--call=all", "--out=found"]).exits(1);
    assert_eq!(findings(&run), ["error team-result add_note"]);
    project.run(&["play", "found"]).exits(1).says(&["\"notes\""]);
}

#[test]
fn a_mistake_is_shown_with_its_line_before_a_server_starts() {
    for (settings, phrase) in [
        ("cal: all", "did you mean `call`?"),
        ("call: every", "invalid value 'every'"),
        ("ignore: [crsh]", "did you mean `crash`?"),
        ("rules: true", "cannot have a default"),
        ("definitions: [{matchs: a}]", "did you mean `matches`?"),
        ("results: [{matches: '('}]", "error"),
    ] {
        let project = with_settings(&[], settings);
        audit(&project, &["app"]).exits(2).says(&[phrase, "ocarina.yaml:3:"]);
        assert!(!project.path("pids").exists(), "{settings}");
        project.rondo("- tool: search");
        project.run(&["validate", "--offline"]).exits(2).says(&[phrase, "ocarina.yaml:3:"]);
    }
}
