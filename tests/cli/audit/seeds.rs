//! A rondo as the target, which is played before its servers are audited.

use super::{audit, called_tools, findings, notes, set_quirks};
use crate::project::{FAULTY_SERVER, Project};

const PASSWORD: &str = "open-sesame-42";
const REPRODUCER: &str = "found/search.crash.yaml";

/// Audits `rondo.yaml`, and plays the reproducer before and after the quirk `crashes` is removed.
#[track_caller]
fn reproduces_the_crash(project: &Project, other_quirks: &[&str], flags: &[&str]) {
    let run = audit(project, &[flags, &["--out=found", "rondo.yaml"]].concat()).exits(1).never_says(PASSWORD);
    assert_eq!(findings(&run), ["error crash search"]);
    std::fs::remove_file(project.path("ready")).ok();
    project.run(&["play", REPRODUCER]).exits(1).says(&["the query is empty"]);
    set_quirks(project, other_quirks);
    project.run(&["play", REPRODUCER]).exits(0);
}

#[test]
fn without_a_login_the_tool_never_succeeds() {
    let run = audit(&notes(&["needs-login", "crashes"]), &["faulty"]).exits(0);
    assert_eq!(findings(&run), ["warning never-succeeded search"]);
}

#[test]
fn each_start_gets_its_own_token_and_the_password_stays_secret() {
    let flag = format!("--secret=password={PASSWORD}");
    let keys = format!("keys: {{password: {PASSWORD}}}\nsecrets: [password]");
    for (head, password, flags) in
        [("", "env.PASSWORD", &[][..]), ("", "password", &[flag.as_str()]), (keys.as_str(), "password", &[])]
    {
        let project = notes(&["needs-login", "crashes"]).env("PASSWORD", PASSWORD);
        let login = format!("{{tool: login, args: {{password: '{{{{{password}}}}}'}}}}");
        project.rondo(&format!("server: faulty\n{head}\nrondo: [{login}]"));
        reproduces_the_crash(&project, &["needs-login"], flags);
        let text = project.read(REPRODUCER);
        assert!(!text.contains(PASSWORD) && !text.contains("tok_"), "{text}");
    }
}

#[test]
fn a_reproducer_gets_a_temporary_folder_of_its_own() {
    let project = notes(&["crashes"]);
    project.rondo(
        "
        server: {use: faulty, env: {DATABASE: '{{temp_dir}}/db'}}
        rondo: [{tool: add_note, args: {text: '{{temp_dir}}'}}]",
    );
    reproduces_the_crash(&project, &[], &[]);
    assert!(project.read(REPRODUCER).contains("{{temp_dir}}/db"));
}

#[test]
#[cfg(unix)]
fn a_rondo_that_runs_a_program_is_a_motif_of_the_reproducer() {
    for (servers, key) in [
        ("server: faulty", ""),
        ("servers: {app: {use: faulty}}", "server: app,"),
        ("servers: {tasks: {use: demo}, app: {use: faulty}}", "server: app,"),
    ] {
        let project = notes(&["needs-file", "crashes"]);
        let first = if servers.contains("tasks") { "{tool: list_tasks}," } else { "" };
        let steps = format!("{first} {{run: [touch, ready]}}, {{{key} tool: add_note, args: {{text: a}}}}");
        project.rondo(&format!("{servers}\nrondo: [{steps}]"));
        reproduces_the_crash(&project, &["needs-file"], &["--tool=search"]);
        assert!(project.read(REPRODUCER).contains("motif: ../rondo.yaml"));
    }
}

#[test]
#[cfg(unix)]
fn no_reproducer_is_written_that_could_not_be_played() {
    let project = notes(&["needs-file", "crashes"]);
    project
        .rondo("{server: faulty, setup: [run: [touch, ready]], rondo: [{tool: search, args: {query: a}}]}");
    let run = audit(&project, &["--out=found", "rondo.yaml"]).exits(1).says(&["cannot be a motif"]);
    assert_eq!(findings(&run), ["error crash search"]);
    assert!(!project.path("found").exists());
}

#[test]
fn each_server_is_audited_and_a_flag_may_name_a_tool_of_either() {
    let project = notes(&["crashes"]);
    project.rondo(
        "
        servers: {tasks: {use: demo}, app: {use: faulty}}
        rondo: [{tool: add_task, args: {title: a}}, {server: app, tool: search, args: {query: a}}]",
    );
    let flags = ["--call=all", "--tool=get_task", "--tool=*_note", "--tool=search", "--skip-tool=add_note"];
    let report = audit(&project, &[&flags[..], &["rondo.yaml"]].concat()).exits(1).json();
    assert_eq!([&report["tools"][0]["name"], &report["tools"][1]["name"]], ["get_task", "search"]);
    assert_eq!(report["findings"].as_array().unwrap().last().unwrap()["server"], "app");
    assert_eq!(called_tools(&project), ["search"]);

    audit(&project, &["--call=all", "--skip-tool=add_nots", "rondo.yaml"]).exits(2).says(&["`add_note`?"]);
    assert_eq!(called_tools(&project), ["search"]);
}

#[test]
fn server_sends_the_audit_to_another_server() {
    let project = notes(&[]);
    project.rondo("{servers: {app: {use: faulty}}, rondo: [{tool: search, args: {query: a}}]}");
    let redirect = format!("--server=app={} notes crashes", *FAULTY_SERVER);
    assert_eq!(findings(&audit(&project, &[&redirect, "rondo.yaml"]).exits(1)), ["error crash search"]);
}

#[test]
#[cfg(unix)]
fn every_setup_has_its_teardown_even_when_the_server_crashes() {
    for shared in [false, true] {
        let project = notes(&["crashes"]);
        let log = |word: &str| format!("[run: [sh, -c, 'echo {word} >> log']]");
        let server = format!("servers: {{app: {{use: faulty, shared: {shared}}}}}");
        project.write("ocarina.yaml", format!("{server}\nsetup: {}\nteardown: {}", log("up"), log("down")));
        project.rondo("rondo: [{tool: search, args: {query: a}}]");
        reproduces_the_crash(&project, &[], &[]);
        let log = project.read("log");
        assert_eq!(log, "up\ndown\n".repeat(log.matches("up").count().max(4)));
    }
}

#[test]
fn a_rondo_that_fails_or_is_invalid_stops_the_audit() {
    let project = notes(&["needs-login"]);
    project.rondo("- {tool: login, args: {password: guess}}");
    let run = audit(&project, &["rondo.yaml"]).exits(1).says(&["wrong password", "did not pass"]);
    assert_eq!(run.json()["ok"], false);
    assert_eq!(project.sent().len(), 1);

    project.rondo("- {tol: login}");
    audit(&project, &["rondo.yaml"]).exits(2).says(&["rondo.yaml:3:"]);
    project.rondo("rondo: [print: hello]");
    audit(&project, &["rondo.yaml"]).exits(2).says(&["uses no server"]);
}
