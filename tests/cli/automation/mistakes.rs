//! A mistake in one of the keys of this folder is found with its line, before any server starts.

use crate::project::refuses;

#[track_caller]
fn refuses_each_step(cases: &[(&str, &str)]) {
    for (step, message) in cases {
        refuses(&format!("- tool: count\n- {step}"), &[message, "rondo.yaml:4:"]);
    }
}

#[test]
fn in_parallel_and_concurrency() {
    refuses_each_step(&[
        ("parallel: 3", "`parallel` takes a list of steps"),
        ("parallel: []", "`parallel` has no steps"),
        ("paralel: [tool: count]", "did you mean `parallel`?"),
        ("{tool: count, concurrency: 2}", "`concurrency` is for the items of a `loop`"),
        ("{tool: count, loop: [1], concurrency: 0}", "a whole number from 1 up"),
        ("{tool: count, loop: [1], concurrency: '{{width}}'}", "nothing defines the variable `width`"),
    ]);
}

#[test]
fn in_pages() {
    refuses_each_step(&[
        ("{tool: count, pages: .next}", "`pages` takes a map"),
        ("{tool: count, pages: {next: .n}}", "and `into`"),
        ("{tool: count, pages: {next: .n, into: ''}}", "`into` needs the name of an argument"),
        ("{tool: count, pages: {next: .n, into: c, item: .i}}", "did you mean `items`?"),
        ("{tool: count, pages: {next: .n, into: c, max: 0}}", "a whole number from 1 up"),
        ("{tool: count, pages: {next: {cel: '1 +'}, into: c}}", "broken expression"),
        ("{resource: a, pages: {next: .n, into: c}}", "`pages` goes with `tool`"),
    ]);
}

#[test]
fn in_files_and_commands() {
    refuses_each_step(&[
        ("{tool: count, save: [a]}", "`save` takes text"),
        ("{tool: count, save: ''}", "`save` needs a path"),
        ("{tool: count, save: '{{path}}'}", "nothing defines the variable `path`"),
        ("{block: [tool: count], save: a}", "a block has no output for `save`"),
        ("read: ''", "`read` needs a path"),
        ("read: {format: csv}", "`read` needs a `path`"),
        ("read: {path: a, format: xml}", "unknown format `xml`"),
        ("run: git status", "`run` has no shell"),
        ("run: [echo, '{{word}}']", "nothing defines the variable `word`"),
    ]);
}

#[test]
fn in_answers_and_reshaping() {
    refuses_each_step(&[
        ("{tool: ask, answers: [{accept: true, expect: {contans: a}}]}", "did you mean `contains`?"),
        ("{tool: ask, answers: [{expect: {contains: a}}]}", "an answer needs `accept`"),
        ("{tool: count, grab: {cel: 'output.kyes()'}}", "did you mean `keys`?"),
        ("print: '{{run_id | optinal}}'", "did you mean `optional`?"),
        ("print: '{{error.message}}'", "only the steps under `rescue` see it"),
    ]);
}

#[test]
fn at_the_top_of_a_file() {
    for (lines, message) in [
        ("server: faulty\nsnapshot: {store: files}", "unknown store `files`"),
        ("server: faulty\nstrict: maybe", "expected `true` or `false`"),
        ("server: faulty\nreturn: total", "nothing defines the variable `total`"),
        ("server:\n  {use: faulty, from: txt}", "did you mean `text`?"),
    ] {
        refuses(&format!("{lines}\nrondo: [tool: count]"), &[message, "rondo.yaml:2:"]);
    }
}
