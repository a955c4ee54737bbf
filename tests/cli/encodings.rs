//! Rondo files in different encodings and with different line endings.

use crate::project::Project;

const CLEAN: &str = "\
# Zoë's rondo
server: faulty
rondo:
  - tool: text
    args:
      text: |
        é
        b
    expect: {message: ü, equals: c}
";

#[test]
fn byte_order_marks_and_line_endings_change_nothing() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        CLEAN.to_owned(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_owned(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let project = Project::new();
        let underline = "9 |     expect: {message: ü, equals: c}\n  |                          ^^^^^^^^^\n";
        let run = project
            .write("rondo.yaml", bytes)
            .run(&["play", "rondo.yaml"])
            .exits(1)
            .says(&["rondo.yaml:9:26"]);
        assert!(run.stdout.contains(underline), "{}", run.stdout);
        assert_eq!(project.texts(), ["é\nb\n"]);
    }
}

#[test]
fn a_file_that_cannot_be_read_names_the_cause() {
    let project = Project::new();
    let play = |bytes: &[u8]| project.write("rondo.yaml", bytes).run(&["play", "rondo.yaml"]).exits(2);
    play(b"rondo:\n  - print: caf\xe9\n").says(&["not UTF-8", "rondo.yaml:2:15"]);
    play(b"r\0o\0n\0").says(&["not UTF-8"]);
    play(b"rondo:\n\t- print: a\n").says(&["rondo.yaml:2", "a tab"]);
    play("rondo:\n\u{a0}\u{a0}- print: a\n".as_bytes()).says(&["no-break space"]);
    project.run(&["play", "absent.yaml"]).exits(2).says(&["cannot read absent.yaml"]);
}
