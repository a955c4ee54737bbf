//! `grab`, and the selectors that it uses.

use crate::project::{Project, fails, passes};

const SUBJECT: &str = r#"{"a": {"a": {"b": 1}}, "@type": "t", "x.y": 1, "price": 1.10, "none": null, "empty": [], "text": "{\"in\": 2}",
    "items": [{"id": 9007199254740992, "state": "open", "tags": ["x"]}, {"id": 9007199254740993, "state": "", "tags": []}]}"#;

/// Each case is a grab, and the text that it selects from `SUBJECT`, or "none" for no match.
fn assert_grabs(cases: &[(&str, &str)]) {
    let mut steps = String::new();
    for (grab, _) in cases {
        steps += &format!("- {{value: '{{{{subject}}}}', grab: {grab}, echo: got, ignore_errors: true}}\n");
        steps += "- set: {got: 'defined(got) ? string(got) : \"none\"'}\n";
        steps += "- {tool: text, args: {text: '{{got}}'}}\n";
    }
    let project = Project::new();
    let subject = format!("subject={SUBJECT}");
    let report = project.play_with(&steps, &["-e", &subject, "--output=json"]).exits(0).json();
    let texts = project.texts();
    assert_eq!(texts.len(), cases.len());
    for ((grab, expected), actual) in cases.iter().zip(&texts) {
        assert_eq!(actual, expected, "{grab}");
    }
    // Any other failure, such as a crash of the selector, would also give "none".
    for step in report["steps"].as_array().unwrap() {
        if step["status"] != "ok" {
            assert!(step["message"].as_str().unwrap().contains("matches nothing"), "{step:#}");
        }
    }
}

#[test]
fn a_dot_path_selects_fields_elements_and_counts() {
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
fn a_query_in_a_dot_path_selects_the_elements_that_match() {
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
fn a_json_path_selects_one_value_or_a_list() {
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
fn a_grab_may_be_a_pattern_or_a_pipeline_and_have_a_default() {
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
fn a_filter_escapes_a_value_in_a_template() {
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
