//! Finds grabs that cannot match anything, going by the tool's `outputSchema`.
//!
//! Only plain paths are followed, since only its plugin knows what any other selector means.

use serde_json::Value as Json;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::schema::Shape;
use crate::syntax::{CheckGroup, Grab, Selection, Step};

/// A warning for each grab of the step that asks for something the output cannot have.
pub fn impossible_grabs(step: &Step, tool: &str, output_schema: &Json) -> Vec<Diagnostic> {
    let output = Shape::of(output_schema);
    if is_wrapped_text(&output) {
        return Vec::new();
    }
    let mut checker = GrabChecker { tool, warnings: Vec::new() };
    checker.check_groups(step.until(), &output);
    // The grabs under `echo` and `expect` start from what the step's own grab gives.
    if let Some(grabbed) = checker.check_grab(&step.grab, &output) {
        for echo in &step.echo {
            checker.check_grab(&echo.grab, &grabbed);
        }
        checker.check_groups(&step.expect, &grabbed);
    }
    checker.warnings
}

/// FastMCP wraps a string as `{"result": …}`. A run unwraps it if it holds JSON, which may have any shape.
fn is_wrapped_text(output: &Shape) -> bool {
    let properties = output.properties();
    properties.len() == 1 && properties.get("result").is_some_and(|result| result.types().contains("string"))
}

struct GrabChecker<'a> {
    /// The tool's name, for messages.
    tool: &'a str,
    warnings: Vec<Diagnostic>,
}

impl GrabChecker<'_> {
    fn check_groups(&mut self, groups: &[CheckGroup], input: &Shape) {
        // A group with `exists` may be there to check that a field is absent.
        for group in groups.iter().filter(|group| group.exists.is_none()) {
            self.check_grab(&group.grab, input);
        }
    }

    /// Warns if the grab cannot match. Returns the shape of its result, if that is known.
    fn check_grab<'s>(&mut self, grab: &Grab, input: &Shape<'s>) -> Option<Shape<'s>> {
        let mut shape = input.clone();
        for selection in grab {
            let path = fixed_path(selection)?;
            match follow_path(&path, shape) {
                PathLookup::Found(selected) => shape = selected,
                PathLookup::Unknown => return None,
                PathLookup::Missing { segment, parent } => {
                    let message = format!("`{}` has no `{segment}` there, by its `outputSchema`", self.tool);
                    let warning = Diagnostic::warning(Code::NoMatch, message)
                        .at(&selection.selector.span())
                        .note("type", Vec::from_iter(parent.types()).join(" or "))
                        .suggest(segment, parent.properties().into_keys());
                    self.warnings.push(warning);
                    return None;
                }
            }
        }
        Some(shape)
    }
}

/// The path of a `path` or `jsonpath` selection that has no template in it and no default.
fn fixed_path(selection: &Selection) -> Option<String> {
    let selector = &selection.selector;
    if !matches!(selector.name.as_str(), "path" | "jsonpath") || selection.default.is_some() {
        return None;
    }
    Some(selector.config.fixed()?.text().into_owned())
}

/// What a schema says about a path.
enum PathLookup<'path, 'schema> {
    /// The path selects one value with this shape.
    Found(Shape<'schema>),
    /// The path may match, but the shape of its result is not known.
    Unknown,
    /// The path cannot match, because `parent` has nothing under `segment`.
    Missing { segment: &'path str, parent: Shape<'schema> },
}

fn follow_path<'path, 'schema>(path: &'path str, mut shape: Shape<'schema>) -> PathLookup<'path, 'schema> {
    // A string may hold JSON that the schema does not describe, and `..` searches at every depth.
    if shape.types().contains("string") || path.contains("..") {
        return PathLookup::Unknown;
    }
    let mut selects_many = false;
    let segments = path.trim_start_matches('$').split(['.', '[', ']']);
    for segment in segments.filter(|segment| !segment.is_empty()) {
        match follow_segment(segment, shape) {
            PathLookup::Found(inner) => shape = inner,
            not_found => return not_found,
        }
        selects_many |= is_wildcard(segment);
    }
    if selects_many { PathLookup::Unknown } else { PathLookup::Found(shape) }
}

fn follow_segment<'path, 'schema>(segment: &'path str, shape: Shape<'schema>) -> PathLookup<'path, 'schema> {
    if let Some(property) = shape.properties().swap_remove(segment) {
        return PathLookup::Found(property);
    }
    let types = shape.types();
    if types.contains("array") && (is_wildcard(segment) || segment.parse::<i64>().is_ok()) {
        return shape.items().map_or(PathLookup::Unknown, PathLookup::Found);
    }
    let is_plain_key =
        segment.chars().all(|character| character.is_alphanumeric() || "_-".contains(character));
    let may_have_any_key = types.is_empty() || (types.contains("object") && !shape.lists_all_keys());
    if is_plain_key && !may_have_any_key {
        PathLookup::Missing { segment, parent: shape }
    } else {
        PathLookup::Unknown
    }
}

fn is_wildcard(segment: &str) -> bool {
    matches!(segment, "#" | "*")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn look_up(path: &str) -> String {
        let schema = json!({ "properties": {
            "tasks": { "type": "array", "items": { "properties": { "id": { "type": "integer" } } } },
            "meta": { "type": "object" },
        } });
        match follow_path(path, Shape::of(&schema)) {
            PathLookup::Found(shape) => format!("found {}", shape.types()[0]),
            PathLookup::Unknown => "unknown".to_owned(),
            PathLookup::Missing { segment, parent } => format!("no {segment} in {}", parent.types()[0]),
        }
    }

    #[test]
    fn both_path_syntaxes_lead_to_the_same_shape() {
        assert_eq!(look_up(".tasks.0.id"), "found integer");
        assert_eq!(look_up("$.tasks[-1].id"), "found integer");
    }

    #[test]
    fn a_key_that_the_schema_rules_out_is_missing() {
        assert_eq!(look_up(".task"), "no task in object");
        assert_eq!(look_up(".tasks.id"), "no id in array");
        assert_eq!(look_up("$.tasks[*].title"), "no title in object");
    }

    #[test]
    fn wildcards_filters_searches_and_open_objects_give_an_unknown_shape() {
        for path in [".tasks.#.id", "$.tasks[?(@.id)]", "$..title", ".meta.anything"] {
            assert_eq!(look_up(path), "unknown", "{path}");
        }
    }

    #[test]
    fn only_a_lone_string_result_is_a_wrapper() {
        let is_wrapper = |properties| is_wrapped_text(&Shape::of(&json!({ "properties": properties })));
        assert!(is_wrapper(json!({ "result": { "type": "string" } })));
        assert!(!is_wrapper(json!({ "result": { "type": "array" } })));
        assert!(!is_wrapper(json!({ "result": { "type": "string" }, "count": {} })));
    }
}
