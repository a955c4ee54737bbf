//! `shared: true`, which keeps one server for a whole suite.

use super::{OWN_SERVER, SHARED_SERVER, hooks, outcomes, project_with, starts, two_rondos_with_hooks};
use crate::project::Project;

#[test]
fn only_a_shared_server_is_started_once() {
    let project = two_rondos_with_hooks();
    project.run(&["play"]).exits(0);
    assert_eq!(starts(&project), 1);

    project.write("ocarina.yaml", format!("{OWN_SERVER}{}", hooks())).run(&["play"]).exits(0);
    assert_eq!(starts(&project), 3);
}

#[test]
fn a_rondo_that_changes_its_settings_gets_a_server_of_its_own() {
    let project = two_rondos_with_hooks();
    let step = "{tool: env, args: {name: WHO}, expect: {equals: own}}";
    project.write("a.yaml", format!("server: {{use: app, env: {{WHO: own}}}}\nrondo: [{step}]"));
    project.run(&["play"]).exits(0);
    assert_eq!(starts(&project), 2);
}

/// No call of `meet` is answered until all three are in flight.
fn play_three_that_meet(project: &Project) {
    for name in ["a", "b", "c"] {
        let step = format!("{{tool: meet, args: {{of: 3, text: {name}}}, expect: {{equals: {name}}}}}");
        project.write(&format!("{name}.yaml"), format!("timeout: 50s\nrondo: [{step}]"));
    }
    let run = project.run(&["play", "--jobs=3", "--output=json"]).exits(0);
    assert_eq!(outcomes(&run), ["a.yaml: ok", "b.yaml: ok", "c.yaml: ok"]);
    assert_eq!(project.methods().iter().filter(|method| *method == "initialize").count(), 1);
}

#[test]
fn jobs_share_one_process_and_each_gets_its_own_reply() {
    let project = Project::with_quirks(&["extra-tools"]);
    play_three_that_meet(project.write("ocarina.yaml", SHARED_SERVER));
}

#[test]
fn jobs_share_one_http_session() {
    let project = Project::new();
    let (_server, origin) = project.http_server(&["extra-tools"]);
    let servers = format!("servers: {{app: {{url: '{origin}/events', shared: true}}}}");
    play_three_that_meet(project.write("ocarina.yaml", servers));
}

#[test]
fn a_crash_fails_one_rondo_and_the_server_starts_again_for_the_rest() {
    let project = two_rondos_with_hooks();
    project.write("a.yaml", "rondo: [{tool: exit, args: {stderr: out of memory}}]");
    let run = project.run(&["play", "--output=json"]).exits(1);
    assert_eq!(outcomes(&run)[1..3], ["a.yaml: failed", "b.yaml: ok"]);
    run.says(&["out of memory", "starts again without `setup`"]);
    assert_eq!(project.texts(), ["up", "b", "down"]);
    assert_eq!(starts(&project), 2);
}

#[test]
fn one_that_no_step_uses_is_not_started() {
    let project = project_with("servers: {first: {use: demo}, app: {use: faulty, shared: true}}");
    project.passes("rondo: [{tool: list_tasks}]");
    assert_eq!(starts(&project), 0);
}
