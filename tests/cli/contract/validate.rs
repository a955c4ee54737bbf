//! `validate`, which checks a rondo's calls without making them.

use serde_json::json;

use super::{catalog, project_with_catalog};
use crate::project::{Project, Run};

fn validate(yaml: &str, flags: &[&str]) -> Run {
    let project = project_with_catalog(&catalog());
    let run = project.rondo(yaml).run(&[&["validate", "rondo.yaml"], flags].concat());
    assert_eq!(project.sent(), [""; 0]);
    run
}

#[test]
fn a_valid_rondo_passes_and_a_template_stands_for_any_value() {
    let steps = "
        - {tool: send_parcel, args: {to: {zip: 1234, floor: '3'}, weight: '2'}, echo: {id: .id, zip: '$.stops[0].zip'}}
        - set: {heavy: id * 2}
        - {tool: send_parcel, args: {to: {zip: '{{zip}}', floor: '{{id}}'}, weight: '{{heavy}}', speed: '{{zip}}'}}
        - {tool: send_parcel, args: '{{zip}}', grab: .stops.#.zip}
        - {tool: '{{zip}}'}
        - {tool: track, args: {code: 5, other: 1}, expect: {is_error: true}}
        - {tool: absent, expect: {error_code: -32602}}
        - {resource: 'depot://rates'}
        - {resource: 'depot://parcels/7/label'}
        - {prompt: apology, args: {name: 7}}";
    validate(steps, &["--strict"]).exits(0).prints("✓ rondo.yaml checked against the live server", "");
}

#[test]
fn everything_is_found_in_blocks_motifs_and_steps_that_would_be_skipped() {
    let project = project_with_catalog(&catalog());
    project
        .write("motifs/m.yaml", "rondo: [{tool: '{{which}}'}, {tool: track, args: {code: AB1, cod: 1}}]")
        .rondo(
            "
        - block: [{tool: send_parcel, args: {to: {floor: high}, weight: 31}}]
          rescue: [{prompt: apologise}, {prompt: apology, when: 'false'}]
          always: [{resource: 'depot://rate'}, {tool: track, loop: []}]
        - {motif: motifs/m.yaml, with: {which: trak}}",
        );
    let run = project.run(&["validate", "rondo.yaml", "--output=json"]).exits(1);
    let report = run.json();
    let messages: Vec<&str> = report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|diagnostic| diagnostic["message"].as_str().unwrap())
        .collect();
    let mut first_lines: Vec<&str> = messages.iter().filter_map(|message| message.lines().next()).collect();
    first_lines.sort_unstable();
    assert_eq!(
        first_lines,
        [
            "`apology` requires the argument `name`",
            "`send_parcel` cannot take this `to.floor`: \"high\" is not of type \"integer\"",
            "`send_parcel` cannot take this `weight`: 31 is greater than the maximum of 30",
            "`send_parcel` requires the argument `to.zip`",
            "`track` has no argument `cod`",
            "`track` requires the argument `code`",
            "the server has no prompt `apologise`",
            "the server has no resource `depot://rate`, and no template for it",
            "the server has no tool `trak`",
        ]
    );
    assert_eq!(report["ok"], false);
    assert_eq!(report["errors"], 9);
    assert_eq!(report["files"][0]["against"], "server");
    run.says(&["did you mean `track`?", "did you mean `code`?", "motifs/m.yaml:1"]);
}

#[test]
fn a_diagnostic_in_json_has_its_documented_fields() {
    let report = validate("kees: {}\nrondo: [print: a]", &["--output=json"]).exits(2).json();
    let diagnostic = json!({
        "severity": "error",
        "code": "unknown_key",
        "message": "unknown key `kees` in a rondo\nhelp: did you mean `keys`?",
        "file": "rondo.yaml",
        "line": 1,
        "column": 1,
    });
    assert_eq!(report["diagnostics"], json!([diagnostic]));
}

#[test]
fn warnings_fail_only_under_strict() {
    for (step, message) in [
        ("{tool: send_parcel, args: {to: {zip: a, flor: 1}, weight: 1}}", "has no argument `to.flor`"),
        ("{tool: send_parcel, args: {to: null, weight: 1}, grab: .stops.0.zap}", "has no `zap` there"),
        (
            "{tool: send_parcel, args: {to: null, weight: 1}, grab: .stops, expect: {grab: .zip, equals: a}}",
            "has no `zip` there",
        ),
        (
            "{tool: send_parcel, args: {to: null, weight: '{{item}}'}, loop: [1, heavy]}",
            "\"heavy\" is not of type",
        ),
        ("{tool: absent, ignore_errors: true}", "no tool `absent`"),
    ] {
        validate(&format!("- {step}"), &[]).exits(0).says(&[message, "1 warning"]);
        validate(&format!("- {step}"), &["--strict"]).exits(1);
    }
}

#[test]
fn the_exit_code_tells_a_bad_rondo_from_a_bad_server() {
    validate("- {tool: track, args: {code: '{{nobody}}'}}", &[]).exits(2).says(&["nothing defines"]);
    validate("keys: {a: {b: 1}}\nserver: faulty\nrondo: [{tool: track, args: {code: '{{a.c}}'}}]", &[])
        .exits(2)
        .says(&["`a` has no `c`"]);
    validate("server: {use: faulty, args: [fails-to-start]}\nrondo: [tool: a]", &[])
        .exits(3)
        .says(&["cannot open the database"]);
    Project::with_quirks(&["circular-pages"])
        .rondo("- tool: a")
        .run(&["validate", "rondo.yaml"])
        .exits(1)
        .says(&["repeats the cursor"]);
}

#[test]
fn a_server_gets_real_values_and_a_param_needs_none() {
    let rondo = "
        params: [{name: title, required: true}]
        keys: {folder: '{{temp_dir}}'}
        server: {use: demo, cwd: '{{folder}}'}
        rondo: [{tool: add_task, args: {title: '{{title}}'}}]";
    validate(rondo, &["--strict"]).exits(0);
}

#[test]
fn offline_starts_nothing_needs_no_environment_and_uses_the_lock() {
    let project = project_with_catalog(&catalog());
    let rondo = |server: &str| {
        format!(
            "keys: {{t: '{{{{env.TOKEN}}}}'}}\ntimeout: '{{{{t}}}}'\nserver: {server}\nrondo: [{{tool: trak, args: {{code: '{{{{t}}}}'}}}}]"
        )
    };
    let offline = |project: &Project| {
        let run = project.run(&["validate", "--offline", "rondo.yaml"]);
        assert!(!project.path("pids").exists(), "a server was started");
        run
    };
    offline(project.rondo(&rondo("{url: '{{env.URL}}'}"))).exits(0).says(&["against no server"]);
    offline(project.rondo(&rondo("falty"))).exits(2).says(&["did you mean `faulty`?"]);
    project.rondo("- {tool: track}").run(&["lock", "rondo.yaml"]).exits(0);
    offline(project.rondo(&rondo("faulty"))).exits(1).says(&["no tool `trak`", "against its lock file"]);
}

#[test]
fn a_folder_is_checked_on_one_start_of_a_shared_server() {
    let project = project_with_catalog(&catalog());
    project.write("suite/a.yaml", "server: faulty\nrondo: [{motif: part.yml, with: {code: AB1}}]");
    project.write("suite/part.yml", "rondo: [{tool: track, args: {code: '{{code}}'}}]");
    project.write("suite/deep/b.yml", "server: faulty\nrondo: [tool: track]");
    project.write("suite/motifs/c.yaml", "broken: [").write("suite/.hidden/d.yaml", "broken: [");
    project
        .run(&["validate", "suite"])
        .exits(1)
        .says(&["✓ suite/a.yaml", "✗ suite/deep/b.yml"])
        .never_says("part.yml");
    assert_eq!(project.read("pids").lines().count(), 1);
    project
        .write("other/compose.yaml", "services: {}")
        .run(&["validate", "other"])
        .exits(2)
        .says(&["is not a rondo", "there is no rondo in other"]);
}
