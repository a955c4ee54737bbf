//! Templates, argument fitting and Python literals keep their values.

use fastrand::Rng;
use regex::Regex;
use serde_json::{Map, Value as Json, json};

use super::random::{self, CASES, one_of, seeded_rng, yaml};
use crate::project::Project;

/// Plays the steps once for each row, and gives the arguments of the calls as text, so that key order counts.
fn sent_for(project: &Project, steps: &str, rows: &[Json]) -> Vec<String> {
    project
        .write("rows.json", json!(rows).to_string())
        .play_with(steps, &["--data=rows.json", "-q"])
        .exits(0);
    project.sent()
}

#[track_caller]
fn assert_each(sent: Vec<String>, expected: impl IntoIterator<Item = Json>) {
    let expected: Vec<String> = expected.into_iter().map(|arguments| arguments.to_string()).collect();
    for (sent, expected) in sent.iter().zip(&expected) {
        assert_eq!(sent, expected);
    }
    assert_eq!(sent.len(), expected.len());
}

fn text_form(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[test]
fn a_lone_template_keeps_its_value_and_no_value_is_expanded_again() {
    let mut rng = seeded_rng();
    let rows: Vec<Json> = (0..CASES).map(|_| json!({ "a": random::data(&mut rng, 3) })).collect();
    let steps = "- {tool: mirror, args: {lone: '{{a}}', inside: ['{{ a }}'], joined: '<{{a}}>'}}";
    let expected = |row: &Json| {
        let joined = format!("<{}>", text_form(&row["a"]));
        json!({ "lone": row["a"], "inside": [row["a"]], "joined": joined })
    };
    assert_each(sent_for(&Project::new(), steps, &rows), rows.iter().map(expected));
}

#[test]
fn a_template_is_its_literal_parts_with_the_values_between() {
    let mut rng = seeded_rng();
    let openings = Regex::new(r"\{\{+").unwrap();
    let mut steps = String::new();
    let mut expected = Vec::new();
    let row = json!({ "a": "{{b}}", "b": { "c": [7, "}}"] } });
    let placeholders =
        [("{{a}}", "{{b}}"), ("{{ b.c.0 }}", "7"), ("{{b.c.1}}", "}}"), ("{{env.UNSET:-x}}", "x")];
    for _ in 0..CASES {
        let mut template = String::new();
        let mut expanded = String::new();
        for _ in 0..rng.u8(2..5) {
            let literal = random::text(&mut rng);
            let (placeholder, value) = one_of(&mut rng, &placeholders);
            template.extend([&*openings.replace_all(&literal, "$0!"), placeholder]);
            expanded.extend([&literal, value]);
        }
        steps += &format!("- {{tool: mirror, args: {{text: {}}}}}\n", yaml(&json!(template)));
        expected.push(json!({ "text": expanded }));
    }
    assert_each(sent_for(&Project::new(), &steps, &[row]), expected);
}

/// A schema, a value that fits it exactly, and the same value with wrong types, which fitting must mend.
struct FittingCase {
    schema: Json,
    exact: Json,
    loose: Json,
}

fn random_case(rng: &mut Rng, depth: u8, definitions: &mut Vec<Json>) -> FittingCase {
    let typed = |name: &str, exact: Json| FittingCase {
        schema: json!({ "type": name }),
        loose: exact.to_string().into(),
        exact,
    };
    let mut inner = |rng: &mut Rng| random_case(rng, depth - 1, definitions);
    match rng.u8(..if depth == 0 { 5 } else { 10 }) {
        0 => typed("integer", json!(rng.i64(..))),
        1 => typed("number", random::number(rng)),
        2 => typed("boolean", json!(rng.bool())),
        3 => typed("object", random::map(rng, 1)),
        4 => {
            let loose = one_of(rng, &[json!(true), json!(12), json!([1, "a"]), json!("12"), json!("null")]);
            FittingCase { schema: json!({ "type": "string" }), exact: text_form(&loose).into(), loose }
        }
        5 => {
            let FittingCase { schema, exact, loose } = inner(rng);
            FittingCase {
                schema: json!({ "type": "array", "items": schema }),
                exact: json!([exact, exact]),
                loose: json!([loose, exact]),
            }
        }
        6 => {
            let a = inner(rng);
            let b = inner(rng);
            let loose = json!({ "b": b.loose, "a": a.loose, "other": "1" });
            FittingCase {
                schema: json!({ "type": "object", "properties": { "a": a.schema, "b": b.schema } }),
                exact: json!({ "b": b.exact, "a": a.exact, "other": "1" }),
                loose: if rng.bool() { loose.to_string().into() } else { loose },
            }
        }
        7 | 8 => {
            let part = inner(rng);
            let unions = [
                json!({ "anyOf": [{ "type": "null" }, part.schema] }),
                json!({ "oneOf": [part.schema, false] }),
                json!({ "allOf": [{}, part.schema] }),
            ];
            FittingCase { schema: one_of(rng, &unions), ..part }
        }
        _ => {
            let part = inner(rng);
            definitions.push(part.schema);
            FittingCase { schema: json!({ "$ref": format!("#/$defs/{}", definitions.len() - 1) }), ..part }
        }
    }
}

#[test]
fn fitting_restores_the_types_and_leaves_alone_what_fits() {
    let mut rng = seeded_rng();
    let mut definitions = Vec::new();
    let cases: Vec<FittingCase> = (0..CASES).map(|_| random_case(&mut rng, 4, &mut definitions)).collect();
    let numbered = |parts: Vec<Json>| (0..).map(|index| format!("{index}")).zip(parts).collect::<Map<_, _>>();
    let properties = numbered(cases.iter().map(|case| case.schema.clone()).collect());
    let schema = json!({ "type": "object", "properties": properties, "$defs": numbered(definitions) });
    let mut rows = Vec::new();
    let mut expected = Vec::new();
    for (name, case) in properties.keys().zip(&cases) {
        rows.extend([&case.loose, &case.exact].map(|value| json!({ "given": { name: value } })));
        expected.extend([json!({ name: case.exact }), json!({ name: case.exact })]);
    }
    let project = Project::new().env("MIRROR_SCHEMA", &schema.to_string());
    assert_each(sent_for(&project, "- {tool: mirror, args: '{{given}}'}", &rows), expected);
}

/// The value as Python's `repr` prints it. Some lists become tuples, at random.
fn python_repr(rng: &mut Rng, value: &Json) -> String {
    match value {
        Json::Null => "None".into(),
        Json::Bool(true) => "True".into(),
        Json::Bool(false) => "False".into(),
        Json::Number(number) => number.to_string(),
        Json::String(text) => python_string(text),
        Json::Array(elements) => {
            let inside =
                elements.iter().map(|element| python_repr(rng, element)).collect::<Vec<_>>().join(", ");
            match (rng.bool(), elements.len()) {
                (true, 1) => format!("({inside},)"),
                (true, _) => format!("({inside})"),
                (false, _) => format!("[{inside}]"),
            }
        }
        Json::Object(fields) => {
            let entry =
                |(key, field): (&String, _)| format!("{}: {}", python_string(key), python_repr(rng, field));
            format!("{{{}}}", fields.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
    }
}

fn python_string(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let escape = |character: char| match character {
        '\n' | '\r' | '\t' | '\\' => character.escape_default().to_string(),
        _ if character == quote => format!("\\{quote}"),
        ..' ' | '\u{7f}'..='\u{a0}' => format!("\\x{:02x}", u32::from(character)),
        '\u{2028}' | '\u{feff}' => format!("\\u{:04x}", u32::from(character)),
        _ => character.to_string(),
    };
    format!("{quote}{}{quote}", text.chars().map(escape).collect::<String>())
}

#[test]
fn a_python_literal_reads_as_the_data_that_it_shows_and_keeps_its_text() {
    let mut rng = seeded_rng();
    let data: Vec<Json> = (0..CASES).map(|_| json!([random::data(&mut rng, 3)])).collect();
    let literals: Vec<String> =
        data.iter().map(|data| format!("[{}]", python_repr(&mut rng, &data[0]))).collect();
    let rows: Vec<Json> = literals.iter().map(|literal| json!({ "literal": literal })).collect();
    let steps = "
        - {tool: text, args: {text: '{{literal}}'}, echo: read}
        - {tool: mirror, args: {data: '{{read}}', text: '={{read}}'}}";
    let expected = |(data, literal)| {
        [json!({ "text": literal }), json!({ "data": data, "text": format!("={literal}") })]
    };
    assert_each(sent_for(&Project::new(), steps, &rows), data.iter().zip(&literals).flat_map(expected));
}
