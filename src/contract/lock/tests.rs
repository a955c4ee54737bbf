//! Examples and laws of reading, writing and comparing lock files.

use std::path::Path;

use indexmap::IndexMap;
use proptest::collection::btree_map;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value as Json, json};

use super::{LockFile, changes_text};
use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::contract::{Contract, Listing, listing_of};
use crate::schema::ChangeClass;
use crate::schema::strategies::object_schema;

fn parse(text: &str) -> Result<LockFile, Diagnostic> {
    LockFile::parse(&Source::new(Path::new("a.lock"), text.to_owned()))
}

/// What a live `default` server with these tools offers.
fn live(tools: &Listing) -> LockFile {
    let contract = Contract { tools: tools.clone(), ..Contract::default() };
    LockFile { servers: IndexMap::from([("default".to_owned(), contract)]) }
}

/// The same server after it has been written to a lock file and read back.
fn locked(tools: &Listing) -> LockFile {
    parse(&live(tools).to_text()).unwrap()
}

/// The class and the dotted path of each change.
fn changes(locked_tools: &Listing, live_tools: &Listing) -> Vec<(ChangeClass, String)> {
    let changes = locked(locked_tools).changes_to(&live(live_tools), &[]);
    changes.iter().map(|entry| (entry.change.class, entry.change.path.join("."))).collect()
}

#[test]
fn a_tool_is_written_with_exactly_the_pinned_fields() {
    let text = live(&listing_of(json!({ "a": { "name": "a", "title": "A", "icons": [] } }))).to_text();
    let tool = json!({
        "title": "A", "description": null, "inputSchema": null,
        "outputSchema": null, "annotations": null, "execution": null, "_meta": null,
    });
    let expected = json!({
        "version": 1,
        "servers": { "default": { "a": tool } },
        "details": { "default": { "instructions": null, "prompts": null, "resourceTemplates": null, "resources": null } },
    });
    assert_eq!(text, format!("{expected:#}\n"));
}

#[test]
fn a_lock_from_the_go_version_has_only_tools() {
    let lock = parse(r#"{"servers": {"default": {"a": {"description": ""}}, "empty": null}}"#).unwrap();
    assert_eq!(lock.servers["default"].tools, listing_of(json!({ "a": { "description": "" } })));
    assert_eq!(lock.servers["default"].prompts, None);
    assert_eq!(lock.servers["empty"].tools, Listing::new());
}

#[test]
fn an_unreadable_lock_says_why() {
    let cases = [
        ("{\n<<<<<<< HEAD\n", "it has a merge conflict"),
        (r#"{"version": 2}"#, "a newer Ocarina wrote it"),
        ("{}", "missing field `servers`"),
        (r#"{"servers": {"default": {"a": 1}}}"#, "the entry `a` is not a map"),
    ];
    for (text, cause) in cases {
        let error = parse(text).err().unwrap();
        assert_eq!(error.message, format!("a.lock is not a lock file that can be read: {cause}"));
        assert_eq!(error.code, Code::InvalidLock);
    }
}

#[test]
fn a_server_that_the_lock_lacks_is_drift_only_if_a_step_uses_it() {
    let is_drift =
        |used_keys: &[&str]| LockFile::default().changes_to(&live(&Listing::new()), used_keys)[0].is_drift();
    assert!(is_drift(&["default"]));
    assert!(!is_drift(&[]));
}

#[test]
fn changes_are_listed_under_headings_with_the_breaking_ones_first() {
    let lock = parse(r#"{"servers": {"default": {"a": {"title": "Old name"}, "z": {}}, "db": {}}}"#).unwrap();
    let now = live(&listing_of(json!({ "a": { "title": "New name" }, "b": {} })));
    let text = changes_text(&lock.changes_to(&now, &[]));
    assert_eq!(
        Vec::from_iter(anstream::adapter::strip_str(&text).to_string().lines()),
        [
            "breaking",
            "  the server `db` is in the lock file, and no longer in the rondo",
            "  tools.z is gone",
            "wording",
            "  tools.a.title is reworded: [-Old-] {+New+} name",
            "new",
            "  tools.b is new",
        ]
    );
}

fn any_tools() -> impl Strategy<Value = Listing> {
    let tool = ("[a-z ]{0,8}", object_schema(), any::<bool>()).prop_map(|(description, schema, is_read_only)| {
        json!({ "description": description, "inputSchema": schema, "annotations": { "readOnlyHint": is_read_only } })
    });
    btree_map("[a-z_]{1,6}", tool, 1..4).prop_map(Listing::from_iter)
}

/// Reverses the keys of every object, and every array whose order has no meaning.
fn reversed(json: &Json) -> Json {
    match json {
        Json::Array(elements) => elements.iter().map(reversed).collect(),
        Json::Object(fields) => {
            let mut result: Json =
                fields.iter().rev().map(|(key, value)| (key.clone(), reversed(value))).collect();
            for keyword in ["required", "enum", "type"] {
                if let Some(Json::Array(set)) = result.get_mut(keyword) {
                    set.reverse();
                }
            }
            result
        }
        _ => json.clone(),
    }
}

proptest! {
    #![proptest_config(crate::base::testing::proptest_config())]

    #[test]
    fn a_lock_has_no_changes_from_the_server_that_it_was_written_for(tools in any_tools()) {
        prop_assert_eq!(changes(&tools, &tools), []);
    }

    #[test]
    fn reading_a_lock_and_writing_it_gives_the_same_text(tools in any_tools()) {
        prop_assert_eq!(locked(&tools).to_text(), live(&tools).to_text());
    }

    #[test]
    fn the_order_of_tools_keys_and_sets_does_not_matter(tools in any_tools()) {
        let reordered = listing_of(reversed(&json!(tools)));
        prop_assert_eq!(changes(&tools, &reordered), []);
        prop_assert_eq!(live(&reordered).to_text(), live(&tools).to_text());
    }

    #[test]
    fn removing_a_tool_is_breaking_and_the_reverse_is_an_addition(tools in any_tools(), index in any::<Index>()) {
        let mut fewer = tools.clone();
        let (name, _) = fewer.shift_remove_index(index.index(tools.len())).unwrap();
        prop_assert_eq!(changes(&tools, &fewer), [(ChangeClass::Breaking, format!("tools.{name}"))]);
        prop_assert_eq!(changes(&fewer, &tools), [(ChangeClass::New, format!("tools.{name}"))]);
    }

    #[test]
    fn a_schema_has_changes_exactly_when_its_lock_text_differs(old in object_schema(), new in object_schema()) {
        let old = listing_of(json!({ "tool": { "inputSchema": old } }));
        let new = listing_of(json!({ "tool": { "inputSchema": new } }));
        prop_assert_eq!(changes(&old, &new).is_empty(), live(&old).to_text() == live(&new).to_text());
    }
}
