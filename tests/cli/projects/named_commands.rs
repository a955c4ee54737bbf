//! `init --project`, and the commands that take the name of a project's server.

use super::{project_with, two_rondos_with_hooks};
use crate::project::{FAULTY_SERVER, Project};

#[test]
fn init_writes_a_project_that_plays_and_keeps_its_snapshots_in_a_file() {
    for server in [&["faulty"][..], &[&FAULTY_SERVER, "modern"]] {
        let project = Project::new();
        project.run(&[&["init", "--project"], server].concat()).exits(0);
        project.run(&["validate", "--strict"]).exits(0);
        project.run(&["play", "--update"]).exits(0);
        assert_eq!(project.files_in("tests/snapshots"), ["tools.yaml"]);
        project.run(&["play"]).exits(0).never_says("warning");
        // Only `mirror` is read-only.
        assert_eq!(project.sent().len(), 1);
    }
}

#[test]
fn init_writes_neither_file_if_one_is_there() {
    for (existing, other) in [("ocarina.yaml", "tests/tools.yaml"), ("tests/tools.yaml", "ocarina.yaml")] {
        let project = Project::new();
        project
            .write(existing, "keys: {}")
            .run(&["init", "--project", "demo"])
            .exits(2)
            .says(&["overwrites nothing"]);
        assert_eq!(project.read(existing), "keys: {}");
        assert!(!project.path(other).exists());
    }
}

#[test]
fn hum_takes_a_projects_server_with_its_keys_and_plays_no_hook() {
    let project = project_with(
        "keys: {region: eu}
servers: {app: {use: faulty, env: {REGION: '{{region}}'}}}
setup: [{tool: count}]
profiles: {staging: {keys: {region: us}}}",
    );
    project.run(&["hum", "app", "--", "env", "name=REGION"]).exits(0).prints("eu", "");
    assert_eq!(project.sent().len(), 1);
    project.run(&["hum", "--profile=staging", "app", "--", "env", "name=REGION"]).exits(0).prints("us", "");
    project.run(&["hum", "appp", "--", "count"]).exits(2).says(&["did you mean `app`?"]);
}

#[test]
fn docs_describes_only_the_chosen_tools() {
    let project = two_rondos_with_hooks();
    let run = project.run(&["docs", "--tool=mirror", "--tool=await_file", "app"]).exits(0);
    run.says(&["mirror", "await_file"]).never_says("flaky");
    project.run(&["docs", "--tool=miror", "app"]).exits(2).says(&["did you mean `mirror`?"]);
    project.run(&["docs", "app", "--tool=mirror"]).exits(2).says(&["flags come before the server"]);
}

#[test]
fn servers_lists_the_projects_first_and_marks_those_that_they_hide() {
    let project = project_with(
        "servers: {faulty: {command: node, env: {TOKEN: k3y-9f2a7c}}}
profiles: {staging: {servers: {faulty: {url: 'http://127.0.0.1/mcp'}}}}",
    );
    let run = project.run(&["servers", "--output=json"]).exits(0).never_says("9f2a7c");
    let servers = &run.json()["servers"];
    assert_eq!([&servers[0]["name"], &servers[0]["source"]], ["faulty", "ocarina.yaml"]);
    assert_eq!([&servers[0]["overridden"], &servers[1]["overridden"]], [false, true]);

    let run = project.run(&["servers", "--profile=staging", "--output=json"]).exits(0);
    assert_eq!(run.json()["servers"][0]["transport"], "http");
}
