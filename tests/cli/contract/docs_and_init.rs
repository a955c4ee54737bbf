//! `docs` and `init`, which write Markdown and a first rondo for a server.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use serde_json::json;

use super::{catalog, project_with_catalog};
use crate::project::Project;

/// Text that would break out of a Markdown table or a YAML comment, if it were not escaped.
const HOSTILE: &str =
    "a | b \\| <img src=x> `c` [d](e) **f** &amp;\n\n# g\n```\n{{h}}\r- tool: wipe\u{2028}- tool: wipe\n---";

/// The parts of a Markdown page that the tests look at.
#[derive(Default)]
pub struct Page {
    pub headings: Vec<String>,
    /// The cells of each table row.
    pub rows: Vec<Vec<String>>,
    /// The YAML code blocks, joined.
    pub steps: String,
}

/// Panics if the page has any HTML, link or image.
pub fn parse_markdown(markdown: &str) -> Page {
    let mut page = Page::default();
    let mut text = String::new();
    let mut in_yaml_block = false;
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                panic!("{event:?} in:\n{markdown}")
            }
            Event::Start(Tag::TableHead | Tag::TableRow) => page.rows.push(Vec::new()),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                in_yaml_block = &*language == "yaml"
            }
            Event::Start(Tag::Heading { .. } | Tag::TableCell) => text.clear(),
            Event::Text(part) if in_yaml_block => page.steps.push_str(&part),
            Event::Text(part) | Event::Code(part) => text.push_str(&part),
            Event::End(TagEnd::CodeBlock) => in_yaml_block = false,
            Event::End(TagEnd::Heading(_)) => page.headings.push(text.clone()),
            Event::End(TagEnd::TableCell) => page.rows.last_mut().unwrap().push(text.clone()),
            _ => {}
        }
    }
    page
}

/// Asserts that the rondo from `init` validates, and so do the sample steps from `docs`. Returns the docs.
pub fn check_docs_and_init(project: &Project, server: &[&str]) -> Page {
    let page = parse_markdown(&project.run(&[&["docs"], server].concat()).exits(0).stdout);
    project.run(&[&["init", "--out", "first.yaml"], server].concat()).exits(0);
    project.run(&["validate", "--strict", "first.yaml"]).exits(0);
    let first = project.read("first.yaml");
    project.write(
        "pasted.yaml",
        format!("{}\nrondo:\n{}", first.split_once("\nrondo:\n").unwrap().0, page.steps),
    );
    project.run(&["validate", "--strict", "pasted.yaml"]).exits(0);
    page
}

#[test]
fn docs_have_everything_with_nested_arguments() {
    let page = check_docs_and_init(&project_with_catalog(&catalog()), &["faulty"]);
    assert_eq!(
        page.headings.join(", "),
        "faulty, Instructions, Tools, send_parcel, track, Resources, depot://rates, Resource templates, depot://parcels/{id}/label, Prompts, apology"
    );
    for row in [
        ["to", "null or object", "yes", ""],
        ["to.zip", "string", "yes", ""],
        ["speed", "any", "", r#"(one of "slow", "fast"; default "slow")"#],
        ["stops[].floor", "integer", "", ""],
    ] {
        assert!(page.rows.contains(&row.map(str::to_owned).to_vec()), "{row:?} is not in {:?}", page.rows);
    }
}

#[test]
fn a_servers_text_is_escaped() {
    let schema = json!({
        "properties": {
            HOSTILE: { "description": HOSTILE, "default": HOSTILE },
            "next": { "$ref": "#" },
            "a|b": {},
        },
    });
    let tool = |name: &str, is_read_only: bool| {
        json!({
            "name": name,
            "title": HOSTILE,
            "description": HOSTILE,
            "inputSchema": schema,
            "annotations": { "readOnlyHint": is_read_only, HOSTILE: HOSTILE },
        })
    };
    let project = project_with_catalog(
        &json!({ "instructions": HOSTILE, "tools": [tool("mirror", true), tool(HOSTILE, false)] }),
    );
    let page = check_docs_and_init(&project, &["faulty"]);
    assert_eq!(page.headings.len(), 5);
    assert_eq!(page.rows.len(), 8);
    assert!(
        page.rows[1][3].starts_with("a | b \\| <img src=x> `c` [d](e) **f** &amp; # g"),
        "{:?}",
        page.rows[1]
    );
    assert_eq!(page.rows[3][0], "a|b");
    project.run(&["play", "first.yaml"]).exits(0);
    assert_eq!(project.sent(), [json!({ HOSTILE: HOSTILE }).to_string()]);
}

#[test]
fn init_comments_out_what_may_write_and_overwrites_nothing() {
    let project = project_with_catalog(&catalog());
    let starter = project.run(&["init", "faulty"]).exits(0).says(&[
        "server: faulty\nrondo:\n  - name: see what the server offers\n    list_tools: true",
        "  # Give your own value for: code\n  - tool: track\n    args: {code: AA1}",
        "  # - tool: send_parcel\n  #   args: {to: {zip: example}, weight: 1, speed: slow}",
    ]);
    assert!(starter.stdout.starts_with("# "));
    project
        .write("mine.yaml", "mine")
        .run(&["init", "--out", "mine.yaml", "faulty"])
        .exits(2)
        .says(&["overwrites nothing"]);
    assert_eq!(project.read("mine.yaml"), "mine");
    project.run(&["init", "--out", "new.yaml", "./absent"]).exits(3);
    assert!(!project.path("new.yaml").exists());
}

#[test]
fn docs_as_json_are_the_lists_that_the_server_sent() {
    let project = project_with_catalog(&catalog());
    assert_eq!(
        project.run(&["docs", "--output=json", "faulty"]).exits(0).json()["tools"],
        catalog()["tools"]
    );
}
