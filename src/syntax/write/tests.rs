use std::path::Path;

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::base::diagnostic::Source;
use crate::base::testing::{any_json, proptest_config};
use crate::syntax::yaml;

fn read(text: String) -> Value {
    let mut diagnostics = Vec::new();
    let root = yaml::load(&Source::new(Path::new("written.yaml"), text), &mut diagnostics).unwrap();
    assert_eq!(diagnostics, []);
    root.templated_value().as_written()
}

#[test]
fn text_that_some_yaml_version_reads_as_another_type_is_quoted() {
    let texts = Value::from(json!(["no", "007", "2024-01-01", "null", "plain text"]));
    assert_eq!(flow(&texts), r#"["no", "007", "2024-01-01", "null", plain text]"#);
}

#[test]
fn only_the_last_two_of_several_braces_are_escaped() {
    assert_eq!(escape_templates("{a} {{b}} {{{c}}}"), "{a} {{!b}} {{{!c}}}");
}

proptest! {
    #![proptest_config(proptest_config())]

    #[test]
    fn both_styles_read_back_as_the_same_value(json in any_json()) {
        let value = Value::from(json!({"value": json}));
        for text in [block(&value), flow(&value)] {
            let read_back = read(text.clone());
            prop_assert_eq!(read_back.compact_json(), value.compact_json(), "{}", text);
        }
    }
}
