use std::path::Path;

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::*;
use crate::base::testing::{any_text, proptest_config};

/// Gives the first step of a list of steps a result with this text.
fn with_first_result(rondo: &str, text: &str) -> Result<String, Diagnostic> {
    let source = Source::new(Path::new("steps.yaml"), rondo.to_owned());
    let root = yaml::load(&source, &mut Vec::new()).unwrap();
    let result = Value::from(json!([{"type": "text", "text": text}]));
    with_results(&source, &HashMap::from([(root.one_or_many()[0].span.start, result)]))
}

const LAYOUTS: [&str; 8] = [
    "- tool: a\n- tool: b\n",
    "- tool: a\r\n  args: {x: 1}  # why\r\n\r\n# the next\r\n- tool: b\r\n",
    "- tool: a\n  result:\n    - {type: text, text: old}\n  name: first\n- tool: b",
    "- tool: a\n  result:\n- tool: b\n",
    "- tool: a\n  args:\n    x: |+\n      kept\n\n- tool: b\n",
    "- {tool: a}\n- {tool: b}\n",
    "[tool: a, tool: b]",
    r#"[{"tool": "a"}, {"tool": "b"}]"#,
];

#[test]
fn a_comment_on_an_old_result_is_kept() {
    let edited = with_first_result("- tool: a\n  result: []  # checked\n- tool: b\n", "new").unwrap();
    assert_eq!(edited, "- tool: a\n  result:  # checked\n    - type: text\n      text: new\n- tool: b\n");
}

#[test]
fn json_stays_json() {
    let edited = with_first_result(r#"[{"tool": "a"}]"#, "new").unwrap();
    let expected = json!([{"tool": "a", "result": [{"type": "text", "text": "new"}]}]);
    assert_eq!(serde_json::from_str::<Json>(&edited).unwrap(), expected);
}

#[test]
fn a_result_that_another_value_refers_to_is_not_rewritten() {
    let error = with_first_result("- tool: a\n  result: &old []\n- args: *old\n", "new").unwrap_err();
    assert_eq!(error.code, Code::SnapshotNotUpdated);
}

proptest! {
    #![proptest_config(proptest_config())]

    /// serde_yaml reads the result, so that the check does not share the editor's parser.
    #[test]
    fn the_result_reads_back_and_nothing_else_changes(layout in prop::sample::select(&LAYOUTS[..]), text in any_text()) {
        let mut expected: Json = serde_yaml::from_str(layout).unwrap();
        expected[0]["result"] = json!([{"type": "text", "text": text}]);
        let edited = with_first_result(layout, &text).unwrap();
        prop_assert_eq!(serde_yaml::from_str::<Json>(&edited).unwrap(), expected);
    }

    #[test]
    fn writing_a_result_again_changes_nothing(layout in prop::sample::select(&LAYOUTS[..]), text in any_text()) {
        let edited = with_first_result(layout, &text).unwrap();
        prop_assert_eq!(with_first_result(&edited, &text).unwrap(), edited);
    }
}
