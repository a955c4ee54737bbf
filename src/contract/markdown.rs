//! A contract as a page of Markdown, in which all that the server wrote stays text.

use serde_json::Value as Json;

use super::sample::Sample;
use super::{Contract, Listing, prompt_schema};
use crate::report::markdown::{cell, code, fenced, line, paragraphs};
use crate::schema::Shape;

/// Schemas that share definitions can multiply at every level.
const MOST_ROWS: usize = 500;
const HINTS: [(&str, &str, &str); 4] = [
    ("readOnlyHint", "read-only", "not read-only"),
    ("destructiveHint", "destructive", "not destructive"),
    ("idempotentHint", "idempotent", "not idempotent"),
    ("openWorldHint", "open world", "closed world"),
];
const LIMITS: [&str; 14] = [
    "default",
    "format",
    "pattern",
    "minimum",
    "exclusiveMinimum",
    "maximum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minProperties",
    "multipleOf",
];

pub fn markdown_page(contract: &Contract) -> String {
    let fact = |key: &str| contract.identity[key].as_str().filter(|text| !text.is_empty()).map(line);
    let version = fact("version")
        .map_or_else(|| "Protocol".to_owned(), |version| format!("Version {version}, protocol"));
    let mut blocks = vec![
        format!("# {}", fact("name").unwrap_or_else(|| "MCP server".to_owned())),
        format!("{version} revision {}.", fact("protocol").unwrap_or_default()),
    ];
    if let Some(instructions) = contract.instructions.as_deref().filter(|text| !text.trim().is_empty()) {
        blocks.extend(["## Instructions".to_owned(), fenced("text", instructions)]);
    }
    let mut section =
        |heading: &str, listing: Option<&Listing>, details: fn(&str, &Json) -> (Vec<String>, Sample)| {
            let Some(listing) = listing.filter(|listing| !listing.is_empty()) else { return };
            blocks.push(format!("## {heading}"));
            for (name, entry) in listing {
                let (tables, sample) = details(name, entry);
                blocks.extend([
                    format!("### {}", code(name)),
                    facts(name, entry),
                    paragraphs(entry["description"].as_str().unwrap_or_default()),
                ]);
                blocks.extend(tables);
                blocks.extend(
                    (!sample.is_valid)
                        .then(|| "The schema asks more of the arguments than these have.".to_owned()),
                );
                blocks.push(fenced("yaml", &sample.to_yaml()));
            }
        };
    section("Tools", Some(&contract.tools), |name, tool| {
        (
            vec![table("Argument", &tool["inputSchema"]), table("Output", &tool["outputSchema"])],
            Sample::of_tool(name, tool),
        )
    });
    section("Resources", contract.resources.as_ref(), |uri, _| (Vec::new(), Sample::of_resource(uri)));
    section("Resource templates", contract.templates.as_ref(), |template, _| {
        (Vec::new(), Sample::of_template(template))
    });
    section("Prompts", contract.prompts.as_ref(), |name, prompt| {
        (vec![table("Argument", &prompt_schema(prompt))], Sample::of_prompt(name, prompt))
    });
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

/// The title, the media type and the annotations, on one line.
fn facts(name: &str, entry: &Json) -> String {
    let annotations = &entry["annotations"];
    let titles =
        [&entry["title"], &annotations["title"], &entry["name"]].into_iter().filter_map(Json::as_str);
    let title = titles
        .map(str::trim)
        .find(|title| *title != name && !title.is_empty())
        .map(|title| format!("**{}**", line(title)));
    let hints = HINTS
        .into_iter()
        .filter_map(|(key, yes, no)| Some(if annotations[key].as_bool()? { yes } else { no }.to_owned()));
    let others = annotations.as_object().into_iter().flatten();
    let others = others.filter(|(key, value)| {
        *key != "title" && !value.is_null() && HINTS.iter().all(|(hint, ..)| hint != key)
    });
    let others = others.map(|(key, value)| format!("{} {}", line(key), code(&value.to_string())));
    let task = (entry["execution"]["taskSupport"] == "required").then(|| "runs as a task".to_owned());
    title
        .into_iter()
        .chain(entry["mimeType"].as_str().map(code))
        .chain(hints)
        .chain(others)
        .chain(task)
        .collect::<Vec<_>>()
        .join(" · ")
}

fn table(heading: &str, schema: &Json) -> String {
    let mut rows = Vec::new();
    add_rows(&Shape::of(schema), "", &mut Vec::new(), &mut rows);
    if rows.is_empty() {
        return String::new();
    }
    let more = if rows.len() == MOST_ROWS { "\n| … | | | The schema has more. |" } else { "" };
    format!("| {heading} | Type | Required | Description |\n|---|---|---|---|\n{}{more}", rows.join("\n"))
}

/// `open` are the objects that this one is inside.
fn add_rows(shape: &Shape, prefix: &str, open: &mut Vec<*const Json>, rows: &mut Vec<String>) {
    let Some(identity) = shape.fields_identity().filter(|identity| !open.contains(identity)) else { return };
    open.push(identity);
    let required = shape.required();
    for (name, field) in shape.properties() {
        if rows.len() == MOST_ROWS {
            break;
        }
        let path = format!("{prefix}{name}");
        let is_required = if required.contains(name) { "yes" } else { "" };
        let cells = [code(&path), type_name(&field, 0), is_required.to_owned(), description(&field)];
        rows.push(format!("| {} |", cells.map(|text| cell(&text)).join(" | ")));
        add_rows(&field, &format!("{path}."), open, rows);
        let lists = std::iter::successors(field.items(), Shape::items).take(3);
        lists.enumerate().for_each(|(depth, items)| {
            add_rows(&items, &format!("{path}{}.", "[]".repeat(depth + 1)), open, rows)
        });
    }
    open.pop();
}

fn type_name(shape: &Shape, depth: usize) -> String {
    let name = |name: &str| match shape
        .items()
        .filter(|items| name == "array" && depth < 3 && !items.types().is_empty())
    {
        Some(items) => format!("array of {}", type_name(&items, depth + 1)),
        None => line(name),
    };
    let names: Vec<String> = shape.types().into_iter().map(name).collect();
    if names.is_empty() { "any".to_owned() } else { names.join(" or ") }
}

fn description(shape: &Shape) -> String {
    let text = shape.keyword("description").and_then(Json::as_str).map(line).filter(|text| !text.is_empty());
    let choices = shape
        .choices()
        .into_iter()
        .chain(shape.items().iter().flat_map(Shape::choices))
        .map(|choice| code(&choice.to_string()))
        .collect::<Vec<_>>();
    let choices = (!choices.is_empty()).then(|| format!("one of {}", choices.join(", ")));
    let limits = LIMITS.into_iter().filter_map(|key| {
        Some(format!("{key} {}", code(&shape.keyword(key).filter(|value| !value.is_null())?.to_string())))
    });
    let rules: Vec<String> = choices.into_iter().chain(limits).collect();
    text.into_iter()
        .chain((!rules.is_empty()).then(|| format!("({})", rules.join("; "))))
        .collect::<Vec<_>>()
        .join(" ")
}
