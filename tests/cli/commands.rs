//! `hum`, `plugin list`, `completions` and `demo`.

use crate::project::{FAULTY_SERVER, Project, passes};

#[test]
fn hum_prints_the_output_alone_and_fits_its_values() {
    let run = Project::new().run(&["hum", "demo", "--", "add_task", "title=1.10", r#"tags=["{{a}}"]"#]);
    run.exits(0).prints(r#"{"id":1,"title":"1.10","tags":["{{a}}"],"done":false}"#, "");
}

#[test]
fn hum_takes_a_name_a_url_or_a_command() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    for server in [
        &["faulty"][..],
        &[&format!("{address}/json")],
        &[&FAULTY_SERVER],
        &[&FAULTY_SERVER, "--flag", "--", "-v"],
    ] {
        project.run(&[&["hum"], server, &["--", "text", "text=a=b"]].concat()).exits(0).prints("a=b", "");
    }
}

#[test]
fn hum_fails_with_the_exit_codes_of_play() {
    let project = Project::new();
    let refusal = "error: `get_task` reported an error: \"there is no task 1\"\n  = sent: {\"id\":1}";
    project.run(&["hum", "demo", "--", "get_task", "id=1"]).exits(1).prints("", refusal);
    project.run(&["hum", "demo", "get_task"]).exits(2).says(&["then `--`"]);
    project.run(&["hum", "demo", "--", "get_task", "1"]).exits(2).says(&["`1` is not NAME=VALUE"]);
    project.run(&["hum", "demo", "-v", "--", "list_tasks"]).exits(2).says(&["flags come before the server"]);
    project.run(&["hum", "fualty", "--", "count"]).exits(2).says(&["did you mean `faulty`?"]);
    project.run(&["hum", "./absent", "--", "count"]).exits(3).says(&["was not found"]);
}

#[test]
fn hum_gives_the_exact_output_as_json() {
    let report = Project::new()
        .run(&["hum", "--output", "json", "faulty", "--", "text", "text=\u{1b}\u{9b}"])
        .exits(0)
        .json();
    assert_eq!(report["ok"], true);
    assert_eq!(report["output"], "\u{1b}\u{9b}");
}

#[test]
fn plugin_list_compiles_nothing() {
    let project = Project::new().env("OCARINA_CACHE_DIR", "cache");
    project.run(&["plugin", "list"]).exits(0).prints(
        "
        PLUGIN    VERSION  ORIGIN   KIND       PROVIDES
        basics    1.0.0    bundled  assertion  contains starts_with ends_with equals equals_strictly one_of has subset length
                                               type gt gte lt lte close_to is_error replies error_code max_duration
                                    selector   json sql sql_list lines url regex_escape base64 base64_decode
                                    step       sleep print value request
        path      1.0.0    bundled  selector   path
        jsonpath  1.0.0    bundled  selector   jsonpath
        regex     1.0.0    bundled  assertion  matches
                                    selector   regex
        cel       1.0.0    bundled  assertion  rule
                                    selector   cel
                                    step       set
        schema    1.0.0    bundled  assertion  schema",
        "",
    );
    let listed = project.run(&["plugin", "list", "--output=json"]).exits(0).json();
    let regex = &listed["plugins"][3];
    assert_eq!(regex["origin"], "bundled");
    assert_eq!(regex["provides"][0]["kind"], "assertion");
    assert_eq!(regex["provides"][0]["name"], "matches");
    assert!(!project.path("cache").exists());
}

#[test]
fn completions_name_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        Project::new().run(&["completions", shell]).exits(0).says(&["validate", "offline"]);
    }
}

#[test]
fn the_demo_server_keeps_to_its_own_schemas_and_refuses_bad_calls() {
    passes(
        "
        server: demo
        rondo:
          - {tool: add_task, args: {title: '{{item}}'}, loop: [a, b], expect: {schema: output}}
          - {tool: '{{item}}', args: {id: 1}, loop: [get_task, complete_task, delete_task], expect: {schema: output}}
          - {tool: list_tasks, args: {done: false}, expect: {schema: output, subset: {count: 1, tasks: [{id: 2}]}}}
          - {tool: add_task, args: {title: ' '}, expect: {is_error: true}}
          - {tool: get_task, args: {id: one}, expect: {is_error: true, contains: bad arguments}}
          - {tool: absent, expect: {error_code: -32602}}
          - {resource: 'tasks://none', expect: {is_error: true}}
          - {prompt: plan_day, expect: {is_error: true}}",
    );
    Project::new().run(&["demo"]).exits(0).prints("", "");
}
