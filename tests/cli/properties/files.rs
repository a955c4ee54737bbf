//! What `record` and `--update` write reads back as the same values.

use fastrand::Rng;
use serde_json::json;

use super::random::{self, CASES, one_of, seeded_rng};
use crate::project::Project;
use crate::reuse::clients::Host;

#[test]
fn recorded_arguments_and_results_read_back_unchanged() {
    let mut rng = seeded_rng();
    let project = Project::new();
    let mut host = Host::connect(&project, &["record", "out.yaml", "faulty"]);
    for _ in 0..CASES / 2 {
        host.call("mirror", random::map(&mut rng, 3));
        host.call("text", json!({ "text": random::text(&mut rng) }));
    }
    host.disconnect().exits(0);
    let recorded = project.sent();
    project.run(&["play", "out.yaml", "--snapshot", "-q"]).exits(0);
    let played = project.sent();
    for (played, recorded) in played.iter().zip(&recorded) {
        assert_eq!(played, recorded);
    }
    assert_eq!(recorded.len(), CASES);
    assert_eq!(played.len(), CASES);
}

/// A step in a random YAML layout, as three parts: the text before its `result`, the old result if it
/// has one, and the text after. `N` stands for the step's number.
fn random_step(rng: &mut Rng) -> (&'static str, &'static str, &'static str) {
    one_of(
        rng,
        &[
            ("- tool: text\n  args: {text: '{{texts.N}}'}", "", "\n"),
            ("- tool:   text   # why\n\n  args:\n      text: \"{{texts.N}}\"  ", "", "\n\n# next\n"),
            (
                "-\n    # é: first\n    args:\n      text: >-\n        {{texts.N}}\n    tool: 'text'",
                "",
                "\n  # next\n",
            ),
            ("- <<: *call\n  args: {text: '{{texts.N}}'}\n  name: |\n    result: none", "", "\n"),
            ("- {tool: text, name: 日本, args: {text: '{{texts.N}}'}", "", " }  # note\n"),
            ("- {\"tool\": \"text\",\n   \"args\": {\"text\": \"{{texts.N}}\"}", "", "\n  }\n"),
            ("- tool: text\n  result:", " [{type: text, text: stale}]", "\n  args: {text: '{{texts.N}}'}\n"),
            (
                "- tool: text\n  args: {text: '{{texts.N}}'}\n  result:",
                "\n  - type: text\n    text: |\n      stale",
                "\n",
            ),
            ("- {result:", " [{type: text, text: stale}]", " , tool: text, args: {text: '{{texts.N}}'}}\n"),
            (
                "- block:\n   - tool: text\n     args: {text: '{{texts.N}}'}",
                "",
                "\n  always: [{print: done}]\n",
            ),
        ],
    )
}

/// Asserts that `text` is the `parts` in order, with one `result` between each two.
fn assert_results_between(text: &str, parts: &[String]) {
    let mut rest = text.strip_prefix(&parts[0]).expect("the start of the file is unchanged");
    for (index, part) in parts.iter().enumerate().skip(1) {
        let is_last = index == parts.len() - 1;
        let split = if is_last { rest.rsplit_once(part) } else { rest.split_once(part) };
        let Some((result, after)) = split else { panic!("{part:?} is gone") };
        // What is new is the key `result`, or a list in place of an old result.
        let entry = result.trim_start_matches([',', ' ', '\r', '\n', '"']);
        assert!(entry.starts_with(['r', '[', '-']), "{result:?}");
        rest = after;
    }
    assert_eq!(rest, "");
}

#[test]
fn update_writes_results_that_match_and_changes_no_other_byte() {
    let mut rng = seeded_rng();
    for (byte_order_mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let texts: Vec<String> = (0..CASES).map(|_| random::text(&mut rng)).collect();
        let variable = format!("texts={}", random::ascii_json(&json!(texts)));
        let mut rondo = format!(
            "{byte_order_mark}# top\nx-call: &call {{tool: text}}\nkeys: {{texts: []}}\nserver: faulty\nrondo:\n"
        );
        // The parts of the file between the results, which must not change.
        let mut fixed_parts = vec![rondo.clone()];
        for number in 0..CASES {
            let (before, stale, after) = random_step(&mut rng);
            let before = before.replace(".N", &format!(".{number}"));
            let after = after.replace(".N", &format!(".{number}"));
            rondo += &format!("{before}{stale}{after}");
            fixed_parts.last_mut().unwrap().push_str(&before);
            fixed_parts.push(after);
        }
        let fixed_parts: Vec<String> = fixed_parts.iter().map(|part| part.replace('\n', line_end)).collect();

        let project = Project::new();
        project.write("rondo.yaml", rondo.replace('\n', line_end));
        let play = |flag| project.run(&["play", "rondo.yaml", "-q", "-e", &variable, flag]).exits(0);
        play("--update");
        assert_results_between(&project.read("rondo.yaml"), &fixed_parts);
        play("--snapshot");
        play("--update").says(&["No `result` was changed"]);
    }
}
