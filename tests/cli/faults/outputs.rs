//! What a written file replaces, and what it must leave alone.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::project::{Project, Run, wait_until};

#[test]
fn no_output_replaces_an_input() {
    let project = Project::new();
    let inputs = [
        ("suite/main.yaml", "server: faulty\nrondo: [{motif: motifs/part.yaml}, {print: '{{n}}'}]"),
        ("suite/motifs/part.yaml", "rondo: [tool: count]"),
        ("rows.csv", "n\n1"),
        ("vars.env", "A=1"),
    ];
    for (name, content) in inputs {
        project.write(name, content);
    }
    symlink("rows.csv", project.path("link")).unwrap();
    for target in inputs.map(|(name, _)| name).into_iter().chain([".mcp.json", "link"]) {
        for flag in [format!("--report=json={target}"), format!("--record={target}")] {
            project
                .run(&["play", "suite", "--data=rows.csv", "--env-file=vars.env", &flag])
                .exits(2)
                .says(&[target]);
        }
    }
    for (name, content) in inputs {
        assert_eq!(project.read(name), content);
    }
}

#[test]
fn saving_keeps_a_link_and_a_mode_and_writes_to_a_device() {
    let project = Project::new();
    project.rondo("- tool: count");
    for (command, flag) in [("play", "--report=json="), ("play", "--record="), ("lock", "--out=")] {
        project.write("real", "");
        if command == "lock" {
            project.write("real", r#"{"servers": {}}"#);
        }
        fs::set_permissions(project.path("real"), Permissions::from_mode(0o640)).unwrap();
        symlink("real", project.path("link")).ok();
        project.run(&[command, "rondo.yaml", &format!("{flag}link")]).exits(0);
        assert!(project.path("link").is_symlink());
        assert!(project.read("real").contains("count"));
        assert_eq!(project.path("real").metadata().unwrap().permissions().mode() & 0o777, 0o640);

        project
            .run(&[command, "rondo.yaml", "-q", &format!("{flag}/dev/stdout")])
            .exits(0)
            .says(&["\"count\""]);
    }
}

#[test]
fn updates_at_the_same_time_lose_no_result() {
    let project = Project::new();
    let tags = ["a", "b", "c", "d"];
    let step = |tag: &str| format!("- {{tool: await_file, args: {{name: go}}, tags: {tag}}}\n");
    project.rondo(&tags.map(step).concat());
    let commands = tags.map(|tag| project.command(&["play", "rondo.yaml", "--update", "--tags", tag]));
    let runs =
        commands.map(|mut command| command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    wait_until(|| project.sent().len() == tags.len());
    project.write("go", "");
    let runs = runs.map(|run| Run::from(run.wait_with_output().unwrap()));
    let passed = runs.iter().filter(|run| run.code == Some(0)).count();
    assert!(passed > 0);
    assert_eq!(project.read("rondo.yaml").matches("it is there").count(), passed);
}
