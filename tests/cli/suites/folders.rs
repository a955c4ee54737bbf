//! Playing a folder: order, jobs, shards, `--watch` and coverage.

use std::fs::File;

use crate::project::{Background, Project, wait_until};

fn text_rondo(text: &str) -> String {
    format!("server: faulty\nrondo: [{{tool: text, args: {{text: {text}}}}}]")
}

#[test]
fn a_folder_is_played_in_order_without_its_motifs() {
    let project = Project::new();
    project
        .write("suite/b.yaml", "server: faulty\nrondo: [motif: part.yml, tool: absent]")
        .write("suite/part.yml", text_rondo("part"));
    project
        .write("suite/a.yaml", text_rondo("a"))
        .write("suite/deep/c.YML", text_rondo("c"))
        .write("suite/motifs/m.yaml", text_rondo("m"));
    project
        .run(&["play", "suite", "suite/a.yaml", "-q"])
        .exits(1)
        .says(&["1 of 3 rondos failed: 3 passed, 1 failed"]);
    assert_eq!(project.texts(), ["a", "part", "c"]);
}

#[test]
fn one_bad_rondo_stops_all_before_any_starts() {
    let project = Project::new();
    project
        .write("suite/a.yaml", text_rondo("a"))
        .write("suite/b.yaml", text_rondo("'{{b}}'"))
        .write("suite/c.yaml", "rondo: [");
    project.run(&["play", "suite"]).exits(2).says(&["suite/b.yaml:2", "suite/c.yaml"]);
    assert!(!project.path("pids").exists());
}

#[test]
fn tags_and_variables_need_fit_only_one_rondo() {
    let project = Project::new();
    project
        .write("suite/a.yaml", "rondo: [{print: '{{word}}', tags: smoke}]")
        .write("suite/b.yaml", "rondo: [print: b]");
    project.run(&["play", "suite", "-e", "word=a"]).exits(0).never_says("warning");
    project.run(&["play", "suite", "-e", "word=a", "-e", "spare=b"]).exits(0).says(&["uses `spare`"]);
    project
        .run(&["play", "suite", "-e", "word=a", "--tags", "smoke"])
        .exits(0)
        .says(&["suite/a.yaml"])
        .never_says("b.yaml");
    project.run(&["play", "suite", "-e", "word=a", "--tags", "smok"]).exits(2).says(&["selects no step"]);
}

#[test]
fn jobs_run_side_by_side_and_report_in_order() {
    let project = Project::new();
    // The first rondo waits for the log of the last one's server, so the two must run side by side.
    project.write("last/.keep", "");
    project.write("suite/1.yaml", "server: faulty\nrondo: [print: one, {tool: await_file, args: {name: last/received.jsonl}, timeout: 40s}]");
    project
        .write("suite/2.yaml", "rondo: [print: two]")
        .write("suite/3.yaml", "server: {use: faulty, cwd: last}\nrondo: [tool: count]");
    project.run(&["play", "suite", "-j", "2"]).exits(0).prints(
        r#"
        ♪ suite/1.yaml
        ✓ print T
          │ one
        ↑ the server started in T
        ✓ await_file T
          │ it is there

        2 passed in T

        ♪ suite/2.yaml
        ✓ print T
          │ two

        1 passed in T

        ♪ suite/3.yaml
        ↑ the server started in T
        ✓ count T
          │ {"n":1}

        1 passed in T

        3 rondos: 4 passed in T"#,
        "",
    );
}

#[test]
fn shards_take_each_rondo_once() {
    let project = Project::new();
    for name in ["a", "b", "c"] {
        project.write(&format!("suite/{name}.yaml"), text_rondo(name));
    }
    let shard = |part: &str| {
        project.run(&["play", "suite", "--shard", part]).exits(0);
        project.texts()
    };
    assert_eq!([shard("1/2"), shard("2/2"), shard("4/4")], [&["a", "c"][..], &["b"], &[]]);
    project.run(&["play", "suite", "--shard", "0/2"]).exits(2).says(&["count from 1"]);
    project.run(&["play", "suite", "--shard", "3/2"]).exits(2).says(&["with I from 1 to N"]);
}

#[test]
fn watch_plays_again_after_each_sort_of_change() {
    let project = Project::new();
    project
        .write("suite/a.yaml", "rondo: [{motif: ../m.yaml, with: {word: '{{word}}'}}]")
        .write("rows.csv", "word\none");
    let log = File::create(project.path("log")).unwrap();
    let mut command = project.command(&["play", "suite", "--data", "rows.csv", "--watch"]);
    let _watching = Background::start(command.stdout(log.try_clone().unwrap()).stderr(log));
    let wait_for_run_with = |text: &str| {
        wait_until(|| {
            std::fs::read_to_string(project.path("log"))
                .unwrap()
                .split_once(text)
                .is_some_and(|(_, rest)| rest.contains("Waiting"))
        });
    };
    wait_for_run_with("cannot read");
    project.write("m.yaml", "rondo: [print: 'got {{word}}']");
    wait_for_run_with("got one");
    project.write("rows.csv", "word\nthree");
    wait_for_run_with("got three");
    project.write("suite/b.yaml", "rondo: [print: 'new {{word}}']");
    wait_for_run_with("new three");
    project.write(".ocarina/plugins/bad.wasm", "no");
    wait_for_run_with("bad.wasm");
}

#[test]
fn coverage_adds_up_over_the_suite() {
    let project = Project::new();
    project.write(
        "suite/a.yaml",
        "server: demo\nrondo: [{tool: add_task, args: {title: a}}, {tool: delete_task, when: 'false'}]",
    );
    project.write("suite/b.yaml", "servers: {list: demo}\nrondo: [{tool: list_tasks, expect: {has: tasks}}]");
    project.run(&["play", "suite", "--coverage"]).exits(0).says(&[
        "coverage of demo: 2 of 5 tools called (40%), 1 checked\n  checked:     list_tasks\n  only called: add_task\n  not called:  complete_task, delete_task, get_task",
    ]);
    project.run(&["play", "suite", "--min-coverage", "40%"]).exits(0);
    let report = project.run(&["play", "suite", "--min-coverage", "41", "--output=json"]).exits(1).json();
    assert_eq!(report["ok"], false);
    assert_eq!(report["coverage"][0]["tools"]["add_task"], "called");
    assert_eq!(report["failures"][0], "the coverage of demo is 40%, and `--min-coverage` is 41%");
    project.run(&["play", "suite", "--min-coverage", "0.8"]).exits(2).says(&["in percent"]);
    project.play_with("- print: a", &["--min-coverage", "1"]).exits(1).says(&["no server was started"]);
}

#[test]
fn a_list_of_data_is_left_out_and_a_list_of_steps_is_an_error() {
    let project = Project::new();
    project.write("s/a.yaml", "rondo: [print: a]").write("s/people.yaml", "- {name: Al}");
    project.run(&["play", "s"]).exits(0).says(&["people.yaml is not a rondo"]);
    project.write("s/steps.yaml", "- {tool: count}").run(&["play", "s"]).exits(2).says(&["under `rondo:`"]);
}

#[test]
fn a_variable_is_unused_only_if_no_rondo_uses_it() {
    let project = Project::new();
    project.write("s/a.yaml", "rondo: [print: a]").write("s/b.yaml", "rondo: [print: '{{word}}']");
    project.run(&["validate", "s", "--strict", "-eword=b"]).exits(0);
    let run = project.run(&["validate", "s", "--strict", "-eword=b", "-eother=c"]).exits(1);
    assert_eq!(run.stderr.matches("nothing in the rondo uses").count(), 1);
}

#[test]
fn quiet_output_names_the_file_that_failed() {
    let project = Project::new();
    project
        .write("suite/good.yaml", text_rondo("a"))
        .write("suite/bad.yaml", "server: {command: ocarina-absent}\nrondo: [tool: a]");
    project.run(&["play", "suite", "-q"]).exits(3).says(&["♪ suite/bad.yaml"]).never_says("good.yaml");
}
