//! `--snapshot` and `--update`.

use crate::project::{Project, Run};

fn play_again(project: &Project, flag: &str) -> Run {
    project.run(&["play", "rondo.yaml", flag])
}

/// Plays a step whose snapshot is `recorded` and whose output is `received`, with these `snapshot` rules.
fn compare(recorded: &str, received: &str, rules: &str) -> Run {
    let recorded = serde_json::json!(recorded);
    let received = serde_json::json!(received);
    let step = format!(
        "- {{tool: text, args: {{text: {received}}}, result: [{{type: text, text: {recorded}}}], snapshot: {rules}}}"
    );
    Project::new().play_with(&step, &["--snapshot"])
}

#[test]
fn json_is_compared_by_structure_and_what_varies_can_be_hidden() {
    compare(r#"{"a": 1.0, "b": [2]}"#, r#"{"b":[2],"a":1}"#, "{}").exits(0);
    compare(r#"{"a": 1, "b": [2, 3]}"#, r#"{"a": "1", "b": [2, 3]}"#, "{}")
        .exits(1)
        .says(&[r#"-  "a": 1,"#, r#"+  "a": "1","#]);
    compare("one\ntwo", "one\nTwo", "{}").exits(1).says(&[
        "differs from its snapshot",
        "-two",
        "+Two",
        "--update",
    ]);
    compare("one", "one ", "{}").exits(1).says(&["differs from its snapshot"]);
    compare("one", "two", "false").exits(0);
    let rows = |id: u8, name: &str| format!(r#"{{"at": {id}, "rows": [{{"id": {id}, "name": "{name}"}}]}}"#);
    for rules in [
        "{ignore: [.at, .rows.#.id]}",
        "{ignore: [$.at, '$.rows[*].id']}",
        "{ignore: [$..id, at]}",
        r"{mask: {regex: '\d+'}}",
    ] {
        compare(&rows(1, "a"), &rows(2, "a"), rules).exits(0);
        compare(&rows(1, "a"), &rows(2, "b"), rules).exits(1).says(&[r#""name": "b""#]);
    }
    let first = "2026-12-25T11:00:00.5+01:00 6f1c0a52-9b1e-4c3e-8a55-0d2f7c9e1b10";
    let second = "2027-01-01 00:00:00Z 00000000-0000-4000-8000-000000000000";
    compare(first, second, "{mask: [timestamp, uuid]}").exits(0);
    compare(first, second, "{mask: [timestamp]}").exits(1).says(&["differs from its snapshot"]);
    compare("a", "a", "{ignore: '$.a[?(@.b)]'}").exits(2).says(&["is no plain path"]);
    compare("a", "a", "{mask: [{regex: '('}, uid]}")
        .exits(2)
        .says(&["no regular expression", "did you mean `uuid`?"]);
}

#[test]
fn update_changes_only_results_in_any_layout() {
    let before = r#"# head
server: faulty   # ours
x-base: &base {tool: text}
rondo:
  # first
  - tool: text   # why
    args:
      text: |
        two
        # lines

  # second
  - result:   # old
      - {type: text, text: stale}
    # kept
    tool: text
    args: {text: "{{!x}}"}
  - {tool: text, args: {text: 'a: b'},}
  - <<: *base
    args: {text: "7"}
    loop: [1, 2]
  - block: [tool: count, print: a]
  - {"tool": "count", "result": []}  # json
  - tool: count
    snapshot: false
  - tool: text
    args: {text: last}"#;
    let after = r#"# head
server: faulty   # ours
x-base: &base {tool: text}
rondo:
  # first
  - tool: text   # why
    args:
      text: |
        two
        # lines
    result:
      - type: text
        text: |
          two
          # lines

  # second
  - result:   # old
      - type: text
        text: '{{x}}'
    # kept
    tool: text
    args: {text: "{{!x}}"}
  - {tool: text, args: {text: 'a: b'}, result: [{type: text, text: "a: b"}],}
  - <<: *base
    args: {text: "7"}
    loop: [1, 2]
    result:
      - - type: text
          text: "7"
      - - type: text
          text: "7"
  - block: [{tool: count, result: [{type: text, text: "{\"n\":6}"}]}, print: a]
  - {"tool": "count", "result": [{"type":"text","text":"{\"n\":7}"}]}  # json
  - tool: count
    snapshot: false
  - tool: text
    args: {text: last}
    result: [{type: text, text: last}]"#;
    let project = Project::new();
    for (byte_order_mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let encode = |text: &str| format!("{byte_order_mark}{}", text.replace('\n', line_end));
        project.write("rondo.yaml", encode(before));
        play_again(&project, "--snapshot").exits(1).says(&["no `result` to compare with"]);
        play_again(&project, "--update").exits(0).says(&["Recorded 7 results in rondo.yaml"]);
        assert_eq!(project.read("rondo.yaml"), encode(after));
        play_again(&project, "--snapshot").exits(0);
        play_again(&project, "--update").exits(0).says(&["No `result` was changed"]);
    }
}

#[test]
fn a_snapshot_covers_every_iteration() {
    let project = Project::new();
    project.rondo(
        "
        keys: {items: [a, b]}
        server: faulty
        rondo:
        - loop: '{{items}}'
          block:
          - {tool: text, args: {text: '{{item}}'}}",
    );
    play_again(&project, "--update").exits(0);
    let play_items =
        |items: &str| project.run(&["play", "rondo.yaml", "--snapshot", "-e", &format!("items={items}")]);
    play_items(r#"["a", "b"]"#).exits(0);
    play_items(r#"["a", "c"]"#).exits(1).says(&["-b", "+c"]);
    play_items(r#"["a", "b", "b"]"#).exits(1).says(&["this is output 3, and the snapshot has 2"]);
    play_items(r#"["a"]"#).exits(1).says(&["the snapshot has 2 outputs, and this run gave 1"]);
    play_items("[]").exits(1).says(&["this run gave 0"]);
}

#[test]
fn a_failed_step_is_not_recorded_and_a_secret_never_is() {
    let project = Project::new();
    project.rondo(
        "
        - {tool: text, args: {text: 'is {{token}}'}}
        - {tool: flaky, args: {failures: 9}, expect: {is_error: true}}
        - {tool: text, loop: [a, b], args: {text: '{{item}}'}, expect: {equals: a}}",
    );
    project.run(&["play", "rondo.yaml", "--update", "--secret=token=hush"]).exits(1);
    let text = project.read("rondo.yaml");
    assert!(
        text.contains(r#"text: "is ***""#)
            && text.contains("text: not yet")
            && text.matches("result").count() == 2,
        "{text}"
    );
    assert_eq!(
        project
            .run(&["play", "rondo.yaml", "--snapshot", "--secret=token=other", "--output=json"])
            .exits(1)
            .statuses(),
        ["ok", "ok", "failed", "skipped"]
    );
}

#[test]
fn a_motifs_results_are_in_its_own_file() {
    let project = Project::new();
    let using = |words: &str| {
        format!(
            "server: faulty\nrondo: [{{motif: motifs/m.yaml, loop: {words}, with: {{word: '{{{{item}}}}'}}}}]"
        )
    };
    project
        .write("s/motifs/m.yaml", "rondo: [{tool: text, args: {text: '{{word}}'}}]")
        .write("s/a.yaml", using("[a, b]"))
        .write("s/b.yaml", using("[c]"));
    project.run(&["play", "s", "--update"]).exits(1).says(&["different outputs in different rondos"]);
    assert!(!project.read("s/motifs/m.yaml").contains("result"));
    project.write("s/b.yaml", using("[c], snapshot: false"));
    project.run(&["play", "s", "--update"]).exits(0).says(&["1 result in s/motifs/m.yaml"]);
    project.run(&["play", "s", "--snapshot"]).exits(0);
}

#[test]
fn a_files_setting_is_the_default_and_true_always_compares() {
    let step = "rondo: [{tool: count, result: [{type: text, text: '{\"n\": 5}'}]}]";
    let project = Project::new();
    project.passes(&format!("server: faulty\n{step}"));
    project
        .play(&format!("snapshot: true\nserver: faulty\n{step}"))
        .exits(1)
        .says(&["differs from its snapshot"]);
    project.play_with(&format!("snapshot: {{ignore: .n}}\nserver: faulty\n{step}"), &["--snapshot"]).exits(0);
    project.refuses("- {print: a, result: []}", &["`result` goes on a step that calls"]);
}

#[test]
#[cfg(unix)]
fn update_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Project::new();
    project.write("real.yaml", "server: faulty\nrondo: [tool: count]\n");
    std::fs::set_permissions(project.path("real.yaml"), PermissionsExt::from_mode(0o750)).unwrap();
    symlink("real.yaml", project.path("rondo.yaml")).unwrap();
    play_again(&project, "--update").exits(0);
    assert!(project.path("rondo.yaml").is_symlink() && project.read("real.yaml").contains("result"));
    assert_eq!(project.path("real.yaml").metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn update_keeps_comments_around_a_result_and_fills_an_empty_one() {
    let project = Project::new();
    project.rondo(
        "
        - {tool: text,
           args: {text: a}  # inside
          }
        - tool: count
          result:
        - tool: text
          args: {text: new}
          result:  # reviewed
            - type: text
              text: old  # ticket",
    );
    play_again(&project, "--update").exits(0);
    let text = project.read("rondo.yaml");
    assert!(text.contains("args: {text: a}, result: [{type: text, text: a}]  # inside\n"), "{text}");
    assert!(text.ends_with("  result:  # reviewed  # ticket\n    - type: text\n      text: new\n"), "{text}");
    play_again(&project, "--snapshot").exits(0);
}

#[test]
fn a_missing_snapshot_cannot_be_ignored_or_rescued() {
    let project = Project::new();
    for steps in [
        "- {tool: count, ignore_errors: true}",
        "- {block: [tool: count], rescue: [print: oh]}",
        "- {tool: text, loop: [a, b], args: {text: '{{item}}'}, expect: {equals: a}, ignore_errors: true}",
    ] {
        project.play_with(steps, &["--snapshot"]).exits(1).says(&["no `result` to compare with"]);
        play_again(&project, "--update").exits(0).says(&["Recorded 1 result"]);
        play_again(&project, "--snapshot").exits(0);
    }
}

#[test]
fn tags_may_leave_out_some_uses_of_a_motif() {
    let project = Project::new();
    project.write("m.yaml", "rondo: [{tool: text, args: {text: '{{word}}'}}]").rondo(
        "keys: {last: b}\nserver: faulty\nrondo: [{motif: m.yaml, with: {word: a}}, {motif: m.yaml, with: {word: '{{last}}'}, tags: b}]",
    );
    play_again(&project, "--update").exits(0);
    project.run(&["play", "rondo.yaml", "--tags=b", "--snapshot"]).exits(0);
    project.run(&["play", "rondo.yaml", "--tags=b", "--snapshot", "-elast=c"]).exits(1).says(&["snapshot"]);
    project
        .run(&["play", "rondo.yaml", "--tags=b", "--update", "-elast=c"])
        .exits(0)
        .says(&["leaves out some of its uses"]);
}

#[test]
fn a_snapshot_from_a_suite_matches_in_a_later_run_of_its_rondo_alone() {
    let project = Project::new().env("DB_PASSWORD", "admin1");
    project.write("s/b.yaml", "rondo: [value: '{{env.DB_PASSWORD}}']").write(
        "s/a.yaml",
        r#"
keys: {pin: 123456}
secrets: [pin]
server: faulty
rondo:
  - {tool: text, args: {text: 'admin1 {{temp_dir}} {{run_id}} {{rondo_dir}}'}}
  - {tool: mirror, args: {pin: '{{pin}}', at: '{{env.AT:-1}}'}, snapshot: {ignore: .at}}"#,
    );
    project.run(&["play", "s", "--update"]).exits(0);
    assert!(project.read("s/a.yaml").contains("*** <temp_dir> <run_id> <rondo_dir>"));
    project.env("AT", "2").run(&["play", "s/a.yaml", "--snapshot"]).exits(0).never_says("admin1");
}

#[test]
fn long_numbers_differ_by_their_last_digit() {
    for (recorded, other) in [
        ("100000000000000000000", "100000000000000000001"),
        ("0.12345678901234567890", "0.12345678901234567891"),
    ] {
        let project = Project::new();
        let rondo = format!(
            "keys: {{n: '{recorded}'}}\nserver: faulty\nrondo:\n- {{tool: text, args: {{text: '[{{{{n}}}}]'}}}}"
        );
        project.play_with(&rondo, &["--update"]).exits(0);
        project.run(&["play", "rondo.yaml", "--snapshot"]).exits(0);
        project
            .run(&["play", "rondo.yaml", "--snapshot", "-e", &format!("n={other}")])
            .exits(1)
            .says(&[other]);
    }
}
