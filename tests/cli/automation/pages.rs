//! `pages`. The tool `page` returns the entry of its `pages` whose index is the `cursor`.

use super::with_extra_tools;

fn paged(pages: &str, more: &str) -> String {
    format!("- {{tool: page, args: {{pages: {pages}}}, pages: {{next: .next, into: cursor, {more}}}")
}

#[test]
fn the_output_is_the_items_of_every_page_and_a_cursor_keeps_its_type() {
    let project = with_extra_tools();
    let pages = "[{rows: [1, 2], next: 1}, {rows: null, next: '2'}, {rows: [3]}]";
    project.passes(&paged(pages, "items: .rows}, expect: {equals: [1, 2, 3]}"));
    let calls = project.received().into_iter().filter(|message| message["method"] == "tools/call");
    let cursors: Vec<_> = calls.map(|call| call["params"]["arguments"]["cursor"].to_string()).collect();
    assert_eq!(cursors, ["null", "1", "\"2\""]);
}

#[test]
fn without_items_the_output_is_the_pages() {
    with_extra_tools().passes(&paged("[{next: 1}, {a: b}]", "}, expect: {equals: [{next: 1}, {a: b}]}"));
}

#[test]
fn a_cursor_that_is_null_or_empty_ends_the_pages() {
    let project = with_extra_tools();
    for end in ["null", "''", "[]", "{}", "false"] {
        let pages = format!("[{{rows: [1], next: 1}}, {{rows: [2], next: {end}}}]");
        project.passes(&paged(&pages, "items: .rows}, expect: {equals: [1, 2]}"));
    }
}

#[test]
fn pages_that_would_not_end_fail_the_step() {
    let project = with_extra_tools();
    let circle = "[{next: 1}, {next: 2}, {next: 1}]";
    project.play(&paged(circle, "}")).exits(1).says(&["page 3 gives the cursor 1 again"]);
    project.play(&paged(circle, "max: 2}")).exits(1).says(&["more pages than the `max` of 2"]);
    assert_eq!(project.sent().len(), 2);
    project.passes(&paged("[{next: 1}, {}]", "max: 2}"));
}

#[test]
fn a_page_without_a_list_of_items_is_named() {
    let project = with_extra_tools();
    for (last, message) in [("{}", "`.rows` matches nothing"), ("{rows: 5}", "`items` needs a list")] {
        let pages = format!("[{{rows: [1], next: 1}}, {last}]");
        project.play(&paged(&pages, "items: .rows}")).exits(1).says(&[message, "page: 2"]);
    }
}
