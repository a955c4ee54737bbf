//! `snapshot: {store: file}`.

use super::with_extra_tools;
use crate::project::{Project, Run};

const FILE: &str = "snapshots/rondo.yaml";

/// Plays a rondo that has these lines after its `server` and `snapshot`.
fn play(project: &Project, lines: &str, flags: &[&str]) -> Run {
    project.play_with(&format!("server: faulty\nsnapshot: {{store: file}}\n{lines}"), flags)
}

/// Records, and returns the file.
#[track_caller]
fn update(project: &Project, lines: &str) -> String {
    play(project, lines, &["--update"]).exits(0);
    project.read(FILE)
}

/// A rondo whose one step keeps its key whatever its result is.
fn giving(result: &str) -> String {
    format!("rondo: [{{name: get, tool: result, args: {result}}}]")
}

fn giving_data(data: &str) -> String {
    giving(&format!("{{content: [], structuredContent: {data}}}"))
}

#[test]
fn the_whole_result_is_kept_and_each_part_is_compared() {
    let project = Project::new();
    let result = r#"{content: [{type: text, text: '{"a": 1}'}, {type: text, text: note}, {type: image, mimeType: image/png, data: YQ==}], structuredContent: {b: 2}}"#;
    let file = update(&project, &giving(result));
    let expected = "
    get:
      content:
        - type: text
          json:
            a: 1
        - type: text
          text: note
        - type: image
          mimeType: image/png
          bytes: 1
          sha256: ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb
      structuredContent:
        b: 2
";
    assert!(file.ends_with(expected), "{file}");
    assert!(!project.read("rondo.yaml").contains("result:"));

    play(&project, &giving(&result.replace(r#"{"a": 1}"#, r#"{ "a":1 }"#)), &[]).exits(0);
    for (old, new) in [
        (r#"{"a": 1}"#, r#"{"a": "1"}"#),
        (r#"{"a": 1}"#, "{''a'': 1}"),
        ("{type: text, text: note}, ", ""),
        ("YQ==", "Yg=="),
        ("image/png", "image/gif"),
        ("{b: 2}", "{b: 2, c: 3}"),
    ] {
        let run = play(&project, &giving(&result.replace(old, new)), &[]);
        run.exits(1).says(&["differs from its snapshot", "--update"]);
    }
    assert_eq!(project.read(FILE), file);
}

#[test]
fn a_step_with_no_entry_fails() {
    let project = Project::new();
    play(&project, "rondo: [tool: count]", &["--snapshot"]).exits(1).says(&["has no snapshot `count`"]);
    let file = update(&project, "rondo: [tool: count]");
    play(&project, "rondo: [tool: count, tool: mirror]", &[]).exits(1).says(&["has no snapshot `mirror`"]);
    assert_eq!(project.read(FILE), file);
}

#[test]
fn update_keeps_a_matcher_while_it_fits() {
    let project = Project::new();
    let recorded = update(&project, &giving_data("{id: 1, name: a, n: 1}"));
    project.write(FILE, recorded.replace("id: 1", "id: <integer>").replace("name: a", "name: <string>"));
    play(&project, &giving_data("{id: 7, name: b, n: 1}"), &[]).exits(0);
    play(&project, &giving_data("{id: 7.5, name: b, n: 1}"), &[]).exits(1).says(&["<integer>", "7.5"]);

    let file = update(&project, &giving_data("{id: 8, name: 5, n: 2}"));
    assert!(file.ends_with("id: <integer>\n        name: 5\n        n: 2\n"), "{file}");
}

#[test]
fn an_ignored_field_may_have_any_value_but_must_be_there() {
    let project = Project::new();
    let ignoring = |data| giving_data(data).replace("name: get", "name: get, snapshot: {ignore: [.at]}");
    update(&project, &ignoring("{at: 1, n: 1}"));
    play(&project, &ignoring("{at: [x], n: 1}"), &[]).exits(0);
    play(&project, &ignoring("{n: 1}"), &[]).exits(1).says(&["at: <any>"]);
}

const TESTS: &str = "tests:
  - name: rows
    data: [word: ant, word: bee]
    steps: [{tool: text, args: {text: '{{word}}'}}]
  - name: plain
    steps: [{tool: text, args: {text: cat}}, {tool: text, args: {text: dog}}]";

#[test]
fn a_new_step_or_row_changes_no_other_entry() {
    let project = Project::new();
    let before = update(&project, TESTS);
    let reordered = TESTS.replace("word: ant, word: bee", "word: bee, word: ant");
    play(&project, &reordered, &[]).exits(0);

    let more = TESTS
        .replace("[word: ant", "[word: eel, word: ant")
        .replace("{text: cat}}", "{text: cat}}, {tool: text, args: {text: fox}}");
    play(&project, &more, &["--update"]).exits(0).says(&["Recorded 2 results"]);
    let after = project.read(FILE);
    let mut new_lines = after.lines();
    assert!(before.lines().all(|old| new_lines.any(|new| new == old)), "{before}\n{after}");
}

#[test]
fn update_removes_what_no_step_has_and_keeps_what_was_not_played() {
    let project = Project::new();
    let before = update(&project, TESTS);
    play(&project, TESTS, &["--update", "--filter=plain"]).exits(0);
    assert_eq!(project.read(FILE), before);

    let fewer = TESTS.replace(", word: bee", "").replace(", {tool: text, args: {text: dog}}", "");
    let file = update(&project, &fewer);
    assert_eq!(["ant", "bee", "cat", "dog"].map(|word| file.contains(word)), [true, false, true, false]);
}

#[test]
fn a_loop_has_an_entry_for_each_item_in_written_order() {
    let project = with_extra_tools();
    let looping = |items: &str, of: u8| {
        format!(
            "rondo: [{{name: each, tool: meet, loop: {items}, concurrency: 3, args: {{of: {of}, text: '{{{{item}}}}'}}}}]"
        )
    };
    let file = update(&project, &looping("[ant, bee, cat]", 3));
    let texts: Vec<_> = file.lines().filter_map(|line| line.trim().strip_prefix("text: ")).collect();
    assert_eq!(texts, ["ant", "bee", "cat"]);
    play(&project, &looping("[ant, bee, cat]", 1), &[]).exits(0);
    play(&project, &looping("[ant, bee]", 1), &[]).exits(1).says(&["`each @2`", "no such item"]);
    assert!(!update(&project, &looping("[ant, bee]", 1)).contains("cat"));
}

#[test]
fn secrets_and_the_time_are_hidden() {
    let project = Project::new();
    let rondo = "rondo: [{name: get, tool: text, args: {text: '{{key}} {{now}} {{today}} {{run_id}}'}}]";
    play(&project, rondo, &["--update", "--secret=key=zq81kfhw77"]).exits(0);
    assert!(project.read(FILE).contains("*** <now> <today> <run_id>"), "{}", project.read(FILE));
    play(&project, rondo, &["--secret=key=another9secret"]).exits(0);
}

#[test]
fn a_stored_date_still_matches_on_the_day_that_it_is_today() {
    let project = Project::new();
    let rondo = "rondo: [{name: get, tool: text, args: {text: 'due {{today}}'}}]";
    // The cassette keeps the date the same at midnight.
    play(&project, rondo, &["--update", "--record=tape.jsonl"]).exits(0);
    let date = project.texts()[0].replace("due ", "");
    project.write(FILE, project.read(FILE).replace("<today>", &date));
    play(&project, rondo, &["--replay=tape.jsonl"]).exits(0);
}

#[test]
fn a_file_keeps_its_byte_order_mark_and_line_ends() {
    let project = Project::new();
    let as_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let lines = |last: &str| giving(&format!(r#"{{content: [{{type: text, text: "one\n{last}\n"}}]}}"#));
    let recorded = update(&project, &lines("two"));
    project.write(FILE, as_on_windows(&recorded));
    play(&project, &lines("two"), &[]).exits(0);
    assert_eq!(update(&project, &lines("six")), as_on_windows(&recorded.replace("two", "six")));
}

#[test]
fn a_broken_file_is_refused_and_left_as_it_is() {
    let project = Project::new();
    project.write(FILE, "snapshots: [");
    play(&project, "rondo: [tool: count]", &["--update"]).exits(2).says(&["mend it"]);
    assert_eq!(project.read(FILE), "snapshots: [");
}
