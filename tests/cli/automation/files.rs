//! `save` and `read`.

use crate::project::Project;

#[test]
fn save_writes_the_first_picture_or_else_the_text_and_makes_folders() {
    let project = Project::new();
    project.write("out/text.txt", "what was there before").passes(
        "
        - tool: result
          args: {content: [{type: text, text: a}, {type: image, data: /wA=}, {type: image, data: YQ==}]}
          save: out/deep/picture.png
        - {tool: result, args: {content: [{type: resource, resource: {uri: a, blob: Yg==}}]}, save: out/blob}
        - {tool: text, args: {text: hello}, save: out/text.txt}
        - {tool: mirror, args: {a: {b: 1}}, grab: .a, save: out/part.json}",
    );
    assert_eq!(std::fs::read(project.path("out/deep/picture.png")).unwrap(), [0xff, 0]);
    let texts = ["out/blob", "out/text.txt", "out/part.json"].map(|name| project.read(name));
    assert_eq!(texts, ["b", "hello", r#"{"b":1}"#]);
    assert_eq!(project.files_in("out"), ["blob", "deep", "part.json", "text.txt"]);
}

#[test]
fn a_dry_run_and_a_failed_step_save_nothing() {
    let project = Project::new();
    project.play_with("- {value: a, save: out}", &["--dry-run"]).exits(0);
    project.play("- {value: a, save: out, expect: {equals: b}}").exits(1);
    assert!(!project.path("out").exists());
}

#[test]
fn save_does_not_replace_the_rondo() {
    let project = Project::new();
    project.play("- {value: a, save: rondo.yaml}").exits(1).says(&["cannot write rondo.yaml"]);
    assert!(project.read("rondo.yaml").contains("save:"));
}

#[test]
fn read_starts_at_the_rondo_and_save_at_the_working_directory() {
    let project = Project::new();
    project.write("jobs/copy.yaml", "rondo: [{read: in.txt, save: out.txt}]");
    project.write("jobs/in.txt", "beside the rondo").write("in.txt", "in the working directory");
    project.run(&["play", "jobs/copy.yaml"]).exits(0);
    assert_eq!(project.read("out.txt"), "beside the rondo");
}

#[test]
fn read_has_five_formats() {
    let project = Project::new();
    project.write("a.csv", "\u{feff}id,name\r\n1,\"x, y\"\r\n").write("a.json", "\u{feff}{\"a\": 1}");
    project.write("a.yaml", "a: [1]").write("a.bin", [0xff, 0]).write("a.txt", "007").passes(
        "
        - {read: {path: a.csv, format: csv}, expect: {equals: [{id: '1', name: 'x, y'}]}}
        - {read: {path: a.json, format: json}, expect: {equals: {a: 1}}}
        - {read: {path: a.yaml, format: yaml}, expect: {equals: {a: [1]}}}
        - {read: {path: a.bin, format: base64}, expect: {equals: /wA=}}
        - {read: {path: a.txt}, expect: {equals: '007'}}",
    );
    project.play("- read: a.bin").exits(1).says(&["a.bin is not UTF-8 text"]);
    project.play("- read: {path: a.csv, format: json}").exits(1).says(&["a.csv is not valid JSON"]);
    project.play("- read: missing.txt").exits(1).says(&["cannot read missing.txt", "rondo.yaml:3:"]);
}

#[test]
fn a_servers_text_cannot_lead_a_path_out_of_its_folder() {
    let project = Project::new();
    let absolute = project.path("kept.txt").display().to_string();
    project.write("kept.txt", "kept").write("out/a", "");
    for (name, step, problem) in [
        ("../kept.txt", "{value: x, save: 'out/{{name}}'}", "climb with `..`"),
        ("../kept.txt", "{value: x, save: 'out/{{copy}}'}", "climb with `..`"),
        ("../kept.txt", "{value: x, save: 'out/{{item}}', loop: ['{{name}}']}", "climb with `..`"),
        ("../kept.txt", "{read: 'out/{{name}}'}", "climb with `..`"),
        (&absolute, "{value: x, save: '{{name}}'}", "absolute"),
        (&absolute, "{read: '{{name}}'}", "absolute"),
    ] {
        let rondo = format!(
            "- {{tool: text, args: {{text: '{name}'}}, echo: name}}\n- set: {{copy: name}}\n- {step}"
        );
        project.play(&rondo).exits(1).says(&["would make the path", problem]);
    }
    assert_eq!(project.read("kept.txt"), "kept");

    project.play_with("- {value: mine, save: 'out/{{name}}'}", &["-e", "name=../kept.txt"]).exits(0);
    assert_eq!(project.read("kept.txt"), "mine");
}
