//! Tests of the generator as a whole.

use fastrand::Rng;
use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::{Generator, NoArguments, simpler_values};
use crate::schema::strategies::object_schema;

const FOLDER: &str = "/scratch";

fn with_field(field: Json) -> Json {
    json!({ "type": "object", "properties": { "x": field }, "required": ["x"] })
}

fn generator(schema: &Json) -> Generator {
    Generator::new(schema, FOLDER).unwrap()
}

fn systematic_values(field: Json) -> Vec<Json> {
    generator(&with_field(field)).systematic().into_iter().map(|mut case| case["x"].take()).collect()
}

fn valid_cases(generator: &Generator, seed: u64) -> Vec<Json> {
    let mut rng = Rng::with_seed(seed);
    [generator.systematic(), (0..20).map(|_| generator.random(&mut rng)).collect()].concat()
}

fn constrained_field() -> impl Strategy<Value = Json> {
    let patterns =
        prop::sample::select(vec![r"^[a-z]+$", r"^\d{4}-\d\d$", "^(on|off|auto)$", r"^(?=.*\d)\w+$", "b"]);
    let scalar = prop_oneof![
        (-50..50, 0..50, 1..5).prop_map(|(low, width, step)| {
            json!({ "type": "integer", "minimum": low, "maximum": low + width + step, "multipleOf": step })
        }),
        (-5..5).prop_map(
            |low| json!({ "type": "number", "exclusiveMinimum": low, "exclusiveMaximum": low + 1 })
        ),
        (0..9, 0..30)
            .prop_map(|(min, more)| json!({ "type": "string", "minLength": min, "maxLength": min + more })),
        patterns.prop_map(|pattern| json!({ "type": "string", "pattern": pattern })),
    ];
    scalar.prop_recursive(2, 8, 2, |inner| {
        prop_oneof![
            (inner.clone(), 0..3).prop_map(|(items, min)| json!({ "type": "array", "items": items, "minItems": min, "maxItems": min + 2 })),
            inner.clone().prop_map(|branch| json!({ "oneOf": [branch, { "type": "null" }] })),
            inner.prop_map(with_field),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn valid_cases_pass_the_validator_and_invalid_ones_fail_it(
        schema in prop_oneof![object_schema(), constrained_field().prop_map(with_field)],
        seed: u64,
    ) {
        let validator = jsonschema::validator_for(&schema).unwrap();
        let generator = generator(&schema);
        let cases = valid_cases(&generator, seed);
        for case in &cases {
            prop_assert!(validator.is_valid(case), "{case}");
        }
        for case in generator.invalid(cases.last().unwrap()) {
            prop_assert!(!validator.is_valid(&case.arguments), "{}", case.arguments);
        }
    }

    #[test]
    fn a_seed_gives_the_same_cases(schema in object_schema(), seed: u64) {
        prop_assert_eq!(valid_cases(&generator(&schema), seed), valid_cases(&generator(&schema), seed));
    }

    #[test]
    fn shrinking_finds_the_least_number_that_fails(limit in 1..10_000_i64, excess in 0..1_000_000_i64) {
        let mut failing = json!({ "n": limit + excess, "other": ["a", "b"] });
        while let Some(next) = simpler_values(&failing, &|_, _| false).into_iter().find(|case| case["n"].as_i64() >= Some(limit)) {
            failing = next;
        }
        prop_assert_eq!(failing, json!({ "n": limit }));
    }
}

#[test]
fn every_choice_bound_and_branch_is_covered() {
    let covers = |field: Json, wanted: &[Json]| {
        let values = systematic_values(field);
        for value in wanted {
            assert!(values.contains(value), "{value} is not among {values:?}");
        }
    };
    covers(json!({ "enum": ["a", 2, null] }), &[json!("a"), json!(2), Json::Null]);
    covers(json!({ "type": "integer", "exclusiveMinimum": 3, "maximum": 90 }), &[json!(4), json!(90)]);
    covers(json!({ "type": "string", "maxLength": 3 }), &[json!(""), json!("exa"), json!("日本語")]);
    covers(json!({ "type": "string", "pattern": "^5(ms|[sh])$" }), &[json!("5ms"), json!("5s"), json!("5h")]);
    covers(
        json!({ "anyOf": [{ "type": "array", "items": { "const": 1 }, "maxItems": 3 }, { "type": "null" }] }),
        &[json!([]), json!([1, 1, 1]), Json::Null],
    );
    let nested = json!({ "properties": { "inner": { "properties": { "deep": { "type": "boolean" } } } } });
    covers(nested, &[json!({}), json!({ "inner": {} }), json!({ "inner": { "deep": true } })]);
}

#[test]
fn options_come_in_pairs() {
    let flag = json!({ "type": "boolean" });
    let schema = json!({ "properties": { "a": flag, "b": flag, "unit": { "enum": ["m", "km", "mi"] } } });
    assert!(generator(&schema).systematic().contains(&json!({ "b": true, "unit": "mi" })));
}

#[test]
fn names_and_descriptions_lead_to_values_that_make_sense() {
    let schema = json!({
        "properties": {
            "source_timezone": { "type": "string" },
            "unit": { "type": "string", "description": "A unit, e.g. 'km' or 'mi'." },
            "startDate": { "type": "string" },
            "limit": { "type": "integer", "minimum": 1, "default": 0 },
        },
        "required": ["source_timezone", "unit", "startDate", "limit"],
    });
    assert_eq!(
        generator(&schema).typical()[0],
        json!({ "source_timezone": "UTC", "unit": "km", "startDate": "2026-01-31", "limit": 1 })
    );
}

#[test]
fn no_text_names_anything_real() {
    let text = |more: Json| json!({ "allOf": [{ "type": "string" }, more] });
    let schema = json!({ "properties": {
        "repo_path": text(json!({ "description": "Such as '/etc'" })),
        "url": text(json!({ "description": "e.g. 'https://github.com'" })),
        "part": text(json!({ "pattern": "^[./]+$" })),
    } });
    for case in valid_cases(&generator(&schema), 1) {
        assert!(case["repo_path"].as_str().is_none_or(|path| path.starts_with(FOLDER)), "{case}");
        assert!(
            case["url"].as_str().is_none_or(|url| !url.contains("://") || url.contains("://example.invalid")),
            "{case}"
        );
        assert_eq!(case.get("part"), None);
    }
}

#[test]
fn a_default_or_an_example_that_names_something_real_is_not_sent() {
    let schema = json!({
        "properties": {
            "data": { "type": "string", "format": "uri", "default": "https://real.example.com/a" },
            "to": { "type": "string", "examples": ["me@example.com", "Ada"] },
            "out_file": { "type": "string", "default": "report.txt" },
            "host": { "type": "string" },
        },
        "examples": [{ "data": "https://example.invalid/", "out_file": "report.txt" }],
    });
    let cases = valid_cases(&generator(&schema), 1);
    assert!(cases.iter().any(|case| case["to"] == "Ada"));
    for case in cases {
        // Without `data` the server would use its default.
        assert!(case["data"].as_str().is_some_and(|url| url.contains("://example.invalid")), "{case}");
        assert!(case["out_file"].as_str().is_none_or(|path| path.starts_with(FOLDER)), "{case}");
        assert!(case["to"] != "me@example.com" && case["host"] != "0", "{case}");
    }
}

#[test]
fn paths_fit_their_pattern_and_a_destination_is_not_the_source() {
    let path = json!({ "type": "string" });
    let schema = json!({
        "properties": { "source": path, "destination": path, "file": { "pattern": r"\w\.md$" } },
        "required": ["source", "destination", "file"],
    });
    assert_eq!(
        generator(&schema).typical()[0],
        json!({ "source": "/scratch/example", "destination": "/scratch/new-example", "file": "/scratch/a.md" })
    );
}

#[test]
fn unique_numbers_differ_by_their_step() {
    let items = json!({ "type": "integer", "multipleOf": 5, "minimum": -5, "maximum": 10 });
    let list = json!({ "type": "array", "items": items, "uniqueItems": true, "minItems": 4 });
    assert_eq!(generator(&with_field(list)).typical()[0], json!({ "x": [0, 5, 10, -5] }));
}

#[test]
fn a_wide_or_branching_schema_gets_cases_of_a_modest_size() {
    for (count, field) in [(5000, json!({ "type": "string" })), (20, json!({ "$ref": "#" }))] {
        let fields: serde_json::Map<_, _> =
            (0..count).map(|index| (format!("p{index}"), field.clone())).collect();
        let cases = valid_cases(&generator(&json!({ "properties": fields })), 1);
        let most_values = cases.iter().map(|case| crate::schema::scalars_in(case).len()).max().unwrap();
        assert!((20..1000).contains(&most_values), "{most_values}");
    }
}

#[test]
fn a_recursive_schema_with_a_way_out_gets_arguments() {
    let node = json!({ "type": "object", "required": ["children", "next"], "properties": {
        "children": { "type": "array", "items": { "$ref": "#/$defs/node" } },
        "next": { "anyOf": [{ "$ref": "#/$defs/node" }, { "type": "null" }] },
    } });
    let mut schema = with_field(json!({ "$ref": "#/$defs/node" }));
    schema["$defs"] = json!({ "node": node });
    assert!(generator(&schema).systematic().len() > 3);
}

#[test]
fn an_endless_impossible_or_huge_schema_gets_none() {
    for field in [
        json!({ "$ref": "#" }),
        json!({ "type": "integer", "minimum": 2, "maximum": 1 }),
        json!({ "type": "array", "minItems": 1_000_000_000, "items": { "type": "array", "minItems": 1_000_000_000 } }),
        json!({ "type": "object", "minProperties": 1_000_000_000 }),
        json!({ "type": "array", "minItems": 900, "items": { "type": "string", "minLength": 19_000 } }),
        json!({ "type": "string", "minLength": 1_000_000_000_000_u64 }),
    ] {
        assert!(matches!(Generator::new(&with_field(field), FOLDER), Err(NoArguments::NotFound)));
    }
}

#[test]
fn fixed_arguments_are_in_every_case() {
    let schema = json!({ "properties": { "unit": { "enum": ["m", "km"] }, "length": { "type": "number" } } });
    let cases = valid_cases(&Generator::with_fixed(&schema, &json!({ "unit": "km" }), FOLDER).unwrap(), 1);
    assert!(cases.len() > 20 && cases.iter().all(|case| case["unit"] == "km"));
}

#[test]
fn an_invalid_case_says_what_it_breaks() {
    let generator = generator(&with_field(json!({ "type": "integer", "maximum": 5 })));
    let breaches: Vec<String> =
        generator.invalid(&json!({ "x": 1 })).into_iter().map(|case| case.breach).collect();
    assert_eq!(
        breaches,
        [
            "`x` is missing",
            "`x` is null",
            "`x` has the wrong type",
            "`x` is above its maximum",
            "`x` is not an integer"
        ]
    );
}
