//! Input that passes a limit gets a clear error. Each test caps memory and processor time.

use std::fs::File;

use crate::project::{Project, Run};

/// A script that caps the address space at 2 GiB, and processor time at a minute.
const CAPPED: &str = r#"ulimit -v 2097152; ulimit -t 60; exec "$@""#;

fn run_capped(project: &Project, args: &[&str]) -> Run {
    project.command_in(CAPPED, args).output().unwrap().into()
}

fn play(project: &Project, yaml: &str) -> Run {
    run_capped(project.rondo(yaml), &["play", "rondo.yaml"])
}

#[test]
fn plugins_run_under_the_cap() {
    let yaml = "- {tool: rows, args: {count: 20000}, grab: '.#', expect: {equals: 20000}}";
    play(&Project::new(), yaml).exits(0).says(&["1 passed"]);
}

#[test]
fn the_size_of_a_rondo_is_limited() {
    let project = Project::new();
    File::create(project.path("huge.yaml")).unwrap().set_len(8 << 30).unwrap();
    run_capped(&project, &["play", "huge.yaml"])
        .exits(2)
        .says(&["huge.yaml is larger than the limit of 64 MiB"]);
    play(&project, "- {motif: huge.yaml}").exits(2).says(&["limit of 64 MiB"]);
    play(&project, "- {motif: /dev/zero}").exits(2).says(&["limit of 64 MiB"]);
}

#[test]
fn nesting_is_limited() {
    let nested = |levels: usize| format!("- value: {}1{}", "[".repeat(levels), "]".repeat(levels));
    play(&Project::new(), &nested(90)).exits(0);
    let in_block_style = format!("- value:\n    {}1", "- ".repeat(1_000_000));
    for yaml in [nested(150), nested(1_000_000), in_block_style] {
        let run = play(&Project::new(), &yaml).exits(2).says(&["nested more than 100 levels deep"]);
        assert!(run.all_output().len() < 2000);
    }
}

#[test]
fn the_expansion_of_aliases_is_limited() {
    let levels: String =
        (1..30).map(|level| format!("x-{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1)).collect();
    play(&Project::new(), &format!("x-0: &a0 [a]\n{levels}rondo: [{{value: *a29}}]"))
        .exits(2)
        .says(&["the aliases expand to more than 2000000 values"]);
}

#[test]
fn the_expansion_of_templates_is_limited() {
    for twice in ["'{{K}}{{K}}'", "['{{K}}', '{{K}}']", "{a: '{{K}}', b: '{{K}}'}"] {
        let key = |level: u32| format!("  k{level}: {}\n", twice.replace('K', &format!("k{}", level - 1)));
        let keys: String = (1..=60).map(key).collect();
        let yaml = format!("keys:\n  k0: {}\n{keys}rondo: [{{print: '{{{{k60}}}}'}}]", "x".repeat(1000));
        play(&Project::new(), &yaml).exits(2).says(&["the templates here expand to more than 256 MiB"]);
    }
}

#[test]
fn the_limit_on_templates_is_for_all_keys_together() {
    let keys: String = (1..=400).map(|key| format!("  k{key}: '{}'\n", "{{k0}}".repeat(1000))).collect();
    let yaml = format!("keys:\n  k0: {}\n{keys}rondo: [{{print: a}}]", "x".repeat(10_000));
    play(&Project::new(), &yaml).exits(2).says(&["the templates here expand to more than 256 MiB"]);
}

#[test]
fn the_depth_and_the_steps_of_motifs_are_limited() {
    let chain = |length: usize, uses: usize| {
        let project = Project::new();
        for level in 1..length {
            let step = format!("{{motif: {}.yaml}},", level + 1);
            project.write(&format!("{level}.yaml"), format!("rondo: [{}]", step.repeat(uses)));
        }
        play(project.write(&format!("{length}.yaml"), "rondo: [{print: deep}]"), "- {motif: 1.yaml}")
    };
    chain(32, 1).exits(0).says(&["deep"]);
    chain(33, 1).exits(2).says(&["the motifs are nested more than 32 deep"]);
    chain(30, 2).exits(2).says(&["more than 1000000 steps"]);
}

#[test]
fn the_size_of_a_reply_is_limited() {
    let project = Project::new();
    play(&project, "- {tool: flood}").exits(1).says(&["more than 256 MiB"]);
    let (_server, address) = project.http_server(&[]);
    for media_type in ["application/json", "text/event-stream"] {
        let yaml = format!("server: {{url: '{address}/flood/{media_type}'}}\nrondo: [{{tool: count}}]");
        play(&project, &yaml).exits(1).says(&["more than 256 MiB"]);
    }
}

#[test]
fn update_takes_no_rondo_past_the_limit() {
    let project = Project::new();
    let yaml = format!("server: demo\nrondo: [{{list_tools: true}}]\n#{}\n", "-".repeat((64 << 20) - 100));
    run_capped(project.write("rondo.yaml", &yaml), &["play", "rondo.yaml", "--update"])
        .exits(1)
        .says(&["left as it is", "limit of 64 MiB"]);
    assert!(project.read("rondo.yaml") == yaml);
}

#[test]
fn data_files_and_cassettes_are_limited() {
    let project = Project::new();
    project.rondo("- tool: count");
    for (name, flag, limit) in [("huge.csv", "--data", "128 MiB"), ("huge.jsonl", "--replay", "512 MiB")] {
        File::create(project.path(name)).unwrap().set_len(8 << 30).unwrap();
        run_capped(&project, &["play", "rondo.yaml", flag, name]).exits(2).says(&[name, limit]);
    }
}

#[test]
fn a_large_table_fits_under_the_cap() {
    let project = Project::new();
    project.write("rows.csv", format!("a,b\n{}", "1,2\n".repeat(5_000_000))).rondo("- print: '{{a}} {{b}}'");
    run_capped(&project, &["validate", "rondo.yaml", "--data", "rows.csv"]).exits(0);
}

#[test]
fn the_limit_on_templates_is_checked_while_a_list_is_built() {
    let elements = "'{{rows}}.', ".repeat(300);
    let yaml = format!("- {{tool: rows, args: {{count: 10000}}, echo: rows}}\n- value: [{elements}]");
    play(&Project::new(), &yaml).exits(1).says(&["256 MiB"]);
}

#[test]
fn the_stderr_that_is_held_while_a_step_sets_a_secret_is_limited() {
    let yaml = format!(
        "secrets: [token]\nserver: faulty\nrondo: [{{tool: log, args: {{text: {}, times: 40000}}, echo: token}}]",
        "x".repeat(1000)
    );
    let run = run_capped(Project::new().rondo(&yaml), &["play", "rondo.yaml", "-v"]).exits(0);
    assert!((10 << 20..20 << 20).contains(&run.all_output().len()));
}
