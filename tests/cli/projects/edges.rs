//! Where projects meet other features: nesting, cassettes, `serve`, and runs that only look complete.

use crate::project::{FAULTY_SERVER, Project};

#[test]
fn a_rondo_belongs_to_the_nearest_project() {
    let project = Project::new();
    for (folder, place) in [("", "outer"), ("in/", "inner")] {
        project.write(&format!("{folder}ocarina.yaml"), format!("keys: {{place: {place}}}"));
        project.write(
            &format!("{folder}t.yaml"),
            format!("rondo: [{{value: '{{{{place}}}}', expect: {{equals: {place}}}}}]"),
        );
    }
    project.run(&["play"]).exits(0).says(&["2 rondos: 2 passed"]);
    project.run(&["play", "in"]).exits(0);
    project.run(&["play", "in/t.yaml"]).exits(0);
}

#[test]
fn a_chosen_test_is_replayed_with_its_own_replies() {
    let project = Project::new();
    let tests = "
        server: faulty
        tests:
          - {name: early, steps: [{tool: count, expect: {subset: {n: 1}}}]}
          - {name: late, steps: [{tool: count, expect: {subset: {n: 2}}}]}";
    project.play_with(tests, &["--record=tape"]).exits(0).never_says("warning");
    project.play_with(tests, &["--replay=tape", "-k", "late"]).exits(0);
    project.play_with(tests, &["--record=tape", "-k", "early"]).exits(0).says(&["only the chosen runs"]);
}

#[test]
fn a_server_that_is_ocarina_does_not_play_the_hooks_again() {
    let project = Project::new();
    let server = format!("{{command: {:?}, args: [serve, tools]}}", env!("CARGO_BIN_EXE_ocarina"));
    // The count ends a chain of servers that would otherwise never end.
    let count = "{run: [sh, -c, 'echo >> setups; test $(wc -l < setups) = 1']}";
    project.write(
        "ocarina.yaml",
        format!("rondos: [t.yaml]\nservers: {{app: {server}}}\nsetup: [{count}, tool: hi]"),
    );
    project.write("tools/hi.yaml", "rondo: [value: hi]").write("t.yaml", "rondo: [tool: hi]");
    project.run(&["play"]).exits(0);
    assert_eq!(project.read("setups"), "\n");
}

#[test]
fn a_strict_run_sees_a_failure_after_a_slow_exit() {
    let rondo = format!(
        "server: {{command: sh, args: [-c, '{}; sleep 1.5; exit 1']}}\nrondo: [tool: count]",
        *FAULTY_SERVER
    );
    Project::new().play_with(&rondo, &["--strict"]).exits(1).says(&["when it was told to stop"]);
}

#[test]
fn missing_snapshots_and_a_misspelt_cursor_get_warnings() {
    let project = Project::new();
    let rondo = "server: faulty\nsnapshot: {store: file}\nrondo: [tool: count]";
    project.play(rondo).exits(0).says(&["has no snapshots yet"]);
    project.play_with(rondo, &["--update"]).exits(0).never_says("warning");
    let pages = "- {tool: mirror, args: {next: abc}, pages: {next: .nxt, into: after}}";
    project.play(pages).exits(0).says(&["did you mean `next`?"]);
}

#[test]
fn other_rows_keep_the_snapshots_of_the_rondos_own() {
    let project = Project::new();
    let rondo = "server: faulty\nsnapshot: {store: file}\ndata: [{w: own}]\nrondo: [{tool: text, args: {text: '{{w}}'}}]";
    project.write("rows.csv", "w\nother\n").play_with(rondo, &["--update"]).exits(0);
    project.play_with(rondo, &["--update", "--data=rows.csv"]).exits(0).never_says("removed");
    project.play_with(rondo, &["--snapshot"]).exits(0);
}

#[test]
fn a_new_project_passes_at_once_and_keeps_its_reports_beside_another() {
    let project = Project::new();
    project.run(&["init", "--project", "demo"]).exits(0);
    project.write("ocarina.yaml", project.read("ocarina.yaml") + "play: {report: [junit=results.xml]}\n");
    project.run(&["play", "--report=github"]).exits(0);
    assert!(project.read("results.xml").contains("list_tasks"));
}
