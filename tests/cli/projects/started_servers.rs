//! A server with both `command` and `url`, which is started and then reached over HTTP.

use super::{project_with, starts};
use crate::project::{FAULTY_SERVER, Project};

/// The server is `ocarina serve`, as that takes a port. Its one tool returns the port, and starts the faulty
/// server, so that [`starts`] counts it.
fn with_started_server(is_shared: bool) -> Project {
    let project = project_with(&format!(
        "rondos: [tests]
servers:
  app:
    command: '{}'
    args: [serve, port.yaml, --http, ':{{{{free_port}}}}']
    env: {{PORT: '{{{{free_port}}}}'}}
    cwd: server
    url: http://127.0.0.1:{{{{free_port}}}}/mcp
    shared: {is_shared}",
        env!("CARGO_BIN_EXE_ocarina")
    ));
    let server = format!("server: {{command: '{}', cwd: '{}'}}", *FAULTY_SERVER, project.path("").display());
    let steps = "rondo: [{tool: env, args: {name: PORT}, echo: port}]\nreturn: port";
    project.write("server/port.yaml", format!("{server}\n{steps}"));
    for name in ["tests/a.yaml", "tests/b.yaml"] {
        project.write(name, "rondo: [{tool: port, echo: port}]\nreturn: port");
    }
    project
}

#[test]
fn a_shared_one_has_one_port_for_the_suite_and_is_stopped_after_it() {
    let project = with_started_server(true);
    let run = project.run(&["play", "--output=value"]).exits(0);
    let ports: Vec<u16> = run.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(ports, [ports[0]; 2]);
    assert_eq!(starts(&project), 1);
    #[cfg(unix)]
    crate::processes::wait_for_servers_to_exit(&project);
}

#[test]
fn each_start_has_a_port_of_its_own() {
    let project = with_started_server(false);
    project.run(&["play", "--jobs=2"]).exits(0);
    assert_eq!(starts(&project), 2);
}

#[test]
fn commands_without_a_rondo_start_it_too() {
    let project = with_started_server(true);
    project.run(&["docs", "app"]).exits(0).says(&["port"]);
    project.run(&["lock"]).exits(0).says(&["Locked 1 tool in ocarina.lock"]);
    project.run(&["lock", "--check"]).exits(0);
}

#[test]
fn one_that_exits_before_it_answers_is_reported_with_its_stderr() {
    let url = "url: 'http://127.0.0.1:{{free_port}}/mcp', startup_timeout: 1h";
    let project = project_with(&format!(
        "servers: {{app: {{command: '{}', args: [fails-to-start], {url}}}}}",
        *FAULTY_SERVER
    ));
    project
        .play("rondo: [{tool: count}]")
        .exits(3)
        .says(&["it exited (exit status: 7) before http://127.0.0.1:", "cannot open the database"]);
}
