//! Tests of dot paths, from their text to what they select.

use kit::Plugin;

use crate::{DotPath, PathPlugin};

const TASKS: &str = r#"[
    {"id": 1, "state": "done", "cost": 1.50, "size": "10", "due": null},
    {"id": 2, "state": "open", "cost": 20, "size": "9"},
    {"id": 3, "state": "open"}
]"#;

#[track_caller]
fn assert_selects(path: &str, json: &str, expected: &str) {
    assert_eq!(DotPath::parse(path).unwrap().find(json).as_deref(), Some(expected), "{path}");
}

#[track_caller]
fn assert_no_match(path: &str, json: &str) {
    assert_eq!(DotPath::parse(path).unwrap().find(json), None, "{path}");
}

#[test]
fn keys_and_indexes_select_the_original_text() {
    assert_selects(".0.cost", TASKS, "1.50");
    assert_selects("1.state", TASKS, r#""open""#);
    assert_selects(".0.due", TASKS, "null");
    assert_selects(".", "[1, 2]", "[1, 2]");
    assert_no_match(".3", TASKS);
    assert_no_match(".a.b", r#"{"a": {"a": {"b": 1}}}"#);
}

#[test]
fn keys_may_contain_special_characters() {
    let json = r##"{"a.b": 1, "@type": 2, "#text": 3}"##;
    assert_selects(r".a\.b", json, "1");
    assert_selects(".@type", json, "2");
    assert_selects(".#text", json, "3");
}

#[test]
fn a_projection_ends_with_its_stage() {
    assert_selects(".#", TASKS, "3");
    assert_selects(".#.cost", TASKS, "[1.50,20]");
    assert_selects(".#.0", "[[1, 2], [3]]", "[1,3]");
    assert_selects(".#.id | 0", TASKS, "1");
    assert_selects(".#.id|@reverse", TASKS, "[3,2,1]");
    assert_no_match(".#", "{}");
}

#[test]
fn a_misspelt_name_is_no_match_rather_than_an_empty_result() {
    assert_no_match(".#.idd", TASKS);
    assert_no_match(".#(idd==1)#", TASKS);
    assert_no_match(".0.{idd}", TASKS);
    assert_selects(".#(id==9)#", TASKS, "[]");
    assert_selects(".#(idd==1)#.idd", "[]", "[]");
}

#[test]
fn queries_pick_elements() {
    let cases = [
        (r#"state=="open""#, "[2,3]"),
        ("state = done", "[1]"),
        ("id!=2", "[1,3]"),
        ("id<2", "[1]"),
        ("id<=2", "[1,2]"),
        ("id>2", "[3]"),
        ("id>=2", "[2,3]"),
        (r#"state%"d*""#, "[1]"),
        (r#"state!%"d*""#, "[2,3]"),
        ("cost", "[1,2]"),
        ("cost==1.5", "[1]"),
        ("due==null", "[1]"),
        ("due>=a", "[]"),
        (r#"state=="a.b|c&&d)""#, "[]"),
    ];
    for (query, ids) in cases {
        assert_selects(&format!(".#({query})#.id"), TASKS, ids);
    }
    assert_selects(".#(id>1).id", TASKS, "2");
    assert_selects(".#[id>1]#.id", TASKS, "[2,3]");
}

#[test]
fn text_is_compared_as_a_number_only_with_a_bare_number() {
    assert_selects(".#(size>9)#.id", TASKS, "[1]");
    assert_selects(r#".#(size<"9")#.id"#, TASKS, "[1]");
}

#[test]
fn large_integers_are_compared_exactly() {
    assert_selects(".#(==9007199254740993)#", "[9007199254740992, 9007199254740993]", "[9007199254740993]");
}

#[test]
fn syntax_errors_are_explained() {
    let cases = [
        (".a..b", "this dot path has an empty segment; a JSONPath such as `$..name` searches at any depth"),
        (
            ".a[0]",
            "a dot path has no brackets: write `.items.0.id` or `.items.#.id`, or the JSONPath `$.items[0].id`",
        ),
        (".a)", "this dot path closes a bracket that it never opened"),
        (".#(a", "this dot path has a bracket or a quote that is never closed"),
        (".#(a==1 && b==2)", "a dot path's query makes one comparison; a JSONPath filter has `&&` and `||`"),
        (".#(a===1)", "a query has no operator `===`"),
        (".#(a>)", "nothing follows `>` in this query"),
        (".#(a=='x')", "text in a query goes in double quotes"),
    ];
    for (path, message) in cases {
        assert_eq!(DotPath::parse(path).err().as_deref(), Some(message));
    }
}

#[test]
fn the_manifest_skips_the_inspection_of_valid_paths_only() {
    let manifest: serde_json::Value = kit::decode(PathPlugin::MANIFEST).unwrap();
    let skipped =
        regex::Regex::new(manifest["provides"][0]["skip_inspection"]["pattern"].as_str().unwrap()).unwrap();
    assert!(skipped.is_match(".items.0.first-name"));
    let mut paths = vec![String::new()];
    for _ in 0..4 {
        paths = paths
            .iter()
            .flat_map(|path| r#".a0-|#([]"\"#.chars().map(move |last| format!("{path}{last}")))
            .collect();
        for path in paths.iter().filter(|path| skipped.is_match(path)) {
            assert!(DotPath::parse(path).is_ok(), "{path}");
        }
    }
}
