//! Ctrl-C during an audit.

use std::fs::File;
use std::process::Stdio;

use rustix::process::Signal;

use super::{findings, notes};
use crate::processes::wait_for_servers_to_exit;
use crate::project::{Background, Project, Run, wait_until};

/// Sends the signal once the server has the call that the quirk `hangs` never answers.
fn interrupt(project: &Project, target: &str) -> Run {
    let mut command = project.command(&["audit", "--timeout=1h", "--output=json", target]);
    command.stdout(File::create(project.path("report.json")).unwrap()).stderr(Stdio::null());
    let mut ocarina = Background::start(&mut command);
    wait_until(|| project.sent().contains(&r#"{"query":""}"#.to_owned()));
    ocarina.signal(Signal::INT);
    let code = ocarina.child.wait().unwrap().code();
    wait_for_servers_to_exit(project);
    Run { code, stdout: project.read("report.json"), stderr: String::new() }
}

#[test]
fn the_report_has_what_was_found_so_far() {
    let run = interrupt(&notes(&["hangs", "no-ping"]), "faulty").exits(130);
    assert_eq!(findings(&run), ["error ping"]);
    assert_eq!(run.json()["interrupted"], true);
}

#[test]
fn the_teardowns_run_whether_the_rondo_or_the_audit_is_interrupted() {
    for query in ["''", "a"] {
        let project = notes(&["hangs"]);
        project.write("ocarina.yaml", "teardown: [run: [sh, -c, 'echo project >> log']]");
        project.rondo(&format!(
            "
            server: faulty
            rondo: [{{tool: search, args: {{query: {query}}}}}]
            teardown: [run: [sh, -c, 'echo rondo >> log']]"
        ));
        interrupt(&project, "rondo.yaml").exits(130);
        assert_eq!(project.read("log"), "rondo\nproject\n");
    }
}
