//! `grab`, and the selectors that it uses.

use crate::project::{Project, fails, passes};

const SUBJECT: &str = r#"{"a": {"a": {"b": 1}}, "@type": "t", "x.y": 1, "price": 1.10, "none": null, "empty": [], "text": "{\"in\": 2}",
    "items": [{"id": 9007199254740992, "state": "open", "tags": ["x"]}, {"id": 9007199254740993, "state": "", "tags": []}]}"#;

/// Each case is a grab, and the text that it selects from `SUBJECT`, or "none" for no match.
fn assert_grabs(cases: &[(&str, &str)]) {
    let project = Project::new();
    let step = |(grab, _): &(&str, &str)| {
        format!(
            "- {{value: '{{{{subject}}}}', grab: {grab}, echo: got, ignore_errors: true}}\n- set: {{got: 'defined(got) ? string(got) : \"none\"'}}\n- {{tool: text, args: {{text: '{{{{got}}}}'}}}}\n"
        )
    };
    project
        .play_with(&cases.iter().map(step).collect::<String>(), &["-e", &format!("subject={SUBJECT}")])
        .exits(0);
    let actual: Vec<(&str, String)> = cases.iter().map(|(grab, _)| *grab).zip(project.texts()).collect();
    assert_eq!(actual, cases.iter().map(|(grab, text)| (*grab, (*text).to_owned())).collect::<Vec<_>>());
}

#[test]
fn dot_paths() {
    assert_grabs(&[
        (".a.a", r#"{"b":1}"#),
        ("a.a.b", "1"),
        (".a.b", "none"),
        (".price", "1.10"),
        (".none", "null"),
        ("'.@type'", "t"),
        (r"'.x\.y'", "1"),
        (".items.1.id", "9007199254740993"),
        (".items.2", "none"),
        ("'.items.#.{sate}'", "none"),
        ("'.items.#'", "2"),
        ("'.items.#.state'", r#"["open",""]"#),
        ("'.items.#.sate'", "none"),
        ("'.empty.#.state'", "[]"),
        ("'.items.#.state|@reverse|0'", ""),
        ("'.items.0.{state}'", r#"{"state":"open"}"#),
    ]);
}

#[test]
fn dot_path_queries() {
    assert_grabs(&[
        (r#"'.items.#(state=="open").tags.0'"#, "x"),
        (r#"'.items.#[state=="open"].tags.0'"#, "x"),
        (r#"'.items.#(state=="").id'"#, "9007199254740993"),
        ("'.items.#(id==9007199254740993).tags'", "[]"),
        ("'.items.#(id>1)#.state'", r#"["open",""]"#),
        ("'.items.#[id>1]#|#'", "2"),
        (r#"'.items.#(state%"op*").state'"#, "open"),
        (r#"'.items.#(tags.#(=="x")).state'"#, "open"),
        (r#"'.items.#(state=="shut")'"#, "none"),
        (r#"'.items.#(state=="shut")#'"#, "[]"),
        (r#"'.items.#(sate=="open")#'"#, "none"),
    ]);
}

#[test]
fn json_paths() {
    assert_grabs(&[
        ("$.price", "1.10"),
        ("$.none", "null"),
        ("'$.items[-1].id'", "9007199254740993"),
        ("'$.items[0:1].state'", r#"["open"]"#),
        (r#"'$.items[?@.state == "open"].tags[0]'"#, r#"["x"]"#),
        ("$..b", "[1]"),
        ("'$.empty[*]'", "none"),
        ("$.absent", "none"),
    ]);
}

#[test]
fn patterns_pipelines_and_defaults() {
    assert_grabs(&[
        (r"{regex: 'price.: (\d)'}", "1"),
        (r"{regex: '\d\.\d+'}", "1.10"),
        (r"{regex: '(?<whole>\d)\.(?<part>\d+)(?<unit>kg)?'}", r#"{"whole":"1","part":"10","unit":null}"#),
        ("{regex: absent}", "none"),
        ("{path: .absent, default: [1]}", "[1]"),
        ("{path: .none, default: 1}", "null"),
        ("[.text, .in]", "2"),
        ("[.a, {base64: }, {base64_decode: true}, $.a.b]", "1"),
    ]);
}

#[test]
fn a_template_may_supply_the_path() {
    passes(
        "keys: {dot: .a, json: '$.a', i: 1}\nrondo: [{value: {a: [5, 6]}, grab: ['{{item}}', '.{{i}}'], loop: ['{{dot}}', '{{json}}'], expect: {equals: 6}}]",
    );
}

#[test]
fn escapes_in_templates() {
    let project = Project::new();
    let yaml = "- {tool: text, args: {text: '{{v | sql}} {{v | json}} {{v | url}} {{v | regex_escape}} {{v | base64 | basics.base64_decode}}'}}";
    project.play_with(yaml, &["-e", "v=é'\"."]).exits(0);
    assert_eq!(project.texts(), [r#"'é''".' "é'\"." %C3%A9%27%22. é'"\. é'"."#]);
    project.refuses("- print: '{{run_id | regex}}'", &["`regex` needs a config"]);
}

#[test]
fn no_match_fails_the_step_and_shows_the_subject() {
    fails("- {value: {name: a}, grab: .nmae}", &[r#"`.nmae` matches nothing in {"name":"a"}"#]);
    fails("- {value: {name: a}, echo: {n: .nmae}}", &["matches nothing"]);
    fails("- {value: {name: a}, expect: {grab: .nmae, not: {equals: b}}}", &["matches nothing"]);
}
