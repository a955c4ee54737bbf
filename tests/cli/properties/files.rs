use fastrand::Rng;
use serde_json::json;

use super::made_up::{self, CASES, one_of, seeded};
use crate::project::Project;
use crate::reuse::peers::Host;

#[test]
fn recorded_arguments_and_results_read_back_unchanged() {
    let (mut rng, project) = (seeded(), Project::new());
    let mut host = Host::of(&project, &["record", "out.yaml", "faulty"]);
    for _ in 0..CASES / 2 {
        host.call("mirror", made_up::map(&mut rng, 3));
        host.call("text", json!({ "text": made_up::text(&mut rng) }));
    }
    host.leave().exits(0);
    let recorded = project.sent();
    project.run(&["play", "out.yaml", "--snapshot", "-q"]).exits(0);
    project.sent().iter().zip(&recorded).for_each(|(played, recorded)| assert_eq!(played, recorded));
    assert_eq!(project.sent().len(), CASES);
}

/// A step in one of the ways that people write them, cut where its `result` goes. `N` is its number.
fn step(rng: &mut Rng) -> (String, String, String) {
    let (before, stale, after) = one_of(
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
    );
    (before.to_owned(), stale.to_owned(), after.to_owned())
}

#[test]
fn update_writes_results_that_hold_and_leaves_every_other_byte() {
    let mut rng = seeded();
    for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let texts: Vec<String> = (0..CASES).map(|_| made_up::text(&mut rng)).collect();
        let given = format!("texts={}", made_up::ascii_json(&json!(texts)));
        // What stands between the results.
        let mut others = vec![format!(
            "{mark}# top\nx-call: &call {{tool: text}}\nkeys: {{texts: []}}\nserver: faulty\nrondo:\n"
        )];
        let mut rondo = others[0].clone();
        for number in 0..CASES {
            let (before, stale, after) = step(&mut rng);
            let [before, after] = [before, after].map(|part| part.replace(".N", &format!(".{number}")));
            rondo.extend([&*before, &stale, &after]);
            *others.last_mut().unwrap() += &before;
            others.push(after);
        }
        let project = Project::new();
        project.write("rondo.yaml", rondo.replace('\n', line_end));
        let play = |flag| project.run(&["play", "rondo.yaml", "-q", "-e", &given, flag]).exits(0);
        play("--update");
        let updated = project.read("rondo.yaml");
        let mut rest = updated.as_str();
        for (index, other) in others.iter().map(|other| other.replace('\n', line_end)).enumerate() {
            let is_last = index == CASES;
            let (result, after) = if is_last { rest.rsplit_once(&other) } else { rest.split_once(&other) }
                .unwrap_or_else(|| panic!("{other:?} is gone"));
            let entry = result.trim_start_matches([',', ' ', '\r', '\n', '"']);
            assert!(
                if index == 0 { result.is_empty() } else { entry.starts_with(['r', '[', '-']) },
                "{result:?}"
            );
            rest = after;
        }
        assert_eq!(rest, "");
        play("--snapshot");
        play("--update").says(&["No `result` was changed"]);
    }
}
