//! `validate`, `diff` and `lock` on folders and projects.

use serde_json::{Value as Json, json};

use super::{SHARED_SERVER, starts, two_rondos_with_hooks};
use crate::project::Project;

fn offer(project: &Project, tools: &[&str]) {
    let tools: Vec<Json> = tools.iter().map(|name| json!({ "name": name, "inputSchema": {} })).collect();
    project.write("catalog.json", json!({ "tools": tools }).to_string());
}

fn locked_servers(project: &Project) -> Vec<String> {
    let lock: Json = serde_json::from_str(&project.read("ocarina.lock")).unwrap();
    lock["servers"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn each_command_starts_the_server_once_and_plays_no_hook() {
    let project = two_rondos_with_hooks();
    for command in ["validate", "diff", "lock"] {
        for path in [&[][..], &["."], &["ocarina.yaml"]] {
            project.run(&[&[command], path].concat()).exits(0);
            assert_eq!((starts(&project), project.sent().len()), (1, 0), "{command} {path:?}");
        }
    }
}

#[test]
fn the_calls_in_hooks_and_tests_are_checked() {
    let project = two_rondos_with_hooks();
    project.write("ocarina.yaml", format!("{SHARED_SERVER}teardown: [{{tool: drop_all}}]"));
    project.write("b.yaml", "before_each: [{tool: seed}]\ntests: [{name: b, steps: [{tool: search}]}]");
    for command in ["validate", "diff"] {
        let run = project.run(&[command]).exits(1);
        run.says(&["`drop_all`", "ocarina.yaml:2:", "`seed`", "b.yaml:1:", "`search`", "b.yaml:2:"]);
    }
}

#[test]
fn a_project_has_one_lock_file_which_shows_a_change() {
    let project = two_rondos_with_hooks();
    offer(&project, &["text", "search"]);
    project.run(&["lock", "--check"]).exits(2).says(&["there is no lock file ocarina.lock"]);
    project.run(&["lock"]).exits(0);
    project.run(&["lock", "--check"]).exits(0);

    offer(&project, &["text"]);
    for path in [&[][..], &["a.yaml"]] {
        project.run(&[&["lock", "--check"], path].concat()).exits(1).says(&["search", "since ocarina.lock"]);
    }
    let mut locks = project.files_in(".");
    locks.retain(|name| name.ends_with("lock"));
    assert_eq!(locks, ["ocarina.lock"]);
}

#[test]
fn locking_one_rondo_keeps_the_servers_of_the_others() {
    let project = two_rondos_with_hooks();
    project.write("c.yaml", "server: demo\nrondo: [{tool: list_tasks}]").run(&["lock"]).exits(0);
    project.run(&["lock", "a.yaml"]).exits(0);
    assert_eq!(locked_servers(&project), ["app", "demo"]);

    std::fs::remove_file(project.path("c.yaml")).unwrap();
    project.run(&["lock"]).exits(0);
    assert_eq!(locked_servers(&project), ["app"]);
}

#[test]
fn offline_validation_uses_the_projects_lock() {
    let project = two_rondos_with_hooks();
    project.run(&["lock"]).exits(0);
    project.write("b.yaml", "rondo: [{tool: search}]");
    let run = project.run(&["validate", "--offline"]).exits(1);
    run.says(&["✓ a.yaml checked against its lock file", "no tool `search`", "✗ b.yaml"]);
    assert_eq!(starts(&project), 0);
}

#[test]
fn a_folder_without_a_project_has_a_lock_for_each_rondo() {
    let project = Project::new();
    for name in ["suite/a.yaml", "suite/b.yaml"] {
        project.write(name, "server: faulty\nrondo: [{tool: count}]");
    }
    project.run(&["lock", "suite"]).exits(0);
    assert_eq!(project.files_in("suite"), ["a.yaml", "a.yaml.lock", "b.yaml", "b.yaml.lock"]);
    offer(&project, &["text"]);
    project.run(&["diff", "suite"]).exits(1).says(&["suite/a.yaml:2:", "suite/b.yaml:2:"]);
}
