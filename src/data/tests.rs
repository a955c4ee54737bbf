//! Tests of reading data files, from text in memory.

use super::*;

fn parse_for(names: &[&str], file_name: &str, text: &str) -> Result<DataRows, Diagnostic> {
    let path = Path::new(file_name);
    let mut wanted = WantedNames::default();
    for name in names {
        wanted.add((*name).to_owned());
    }
    DataRows::parse(DataText::new(path, text.as_bytes()), DataFormat::from_extension(path)?, &wanted)
}

fn parse(file_name: &str, text: &str) -> Result<DataRows, Diagnostic> {
    parse_for(&[], file_name, text)
}

fn labels(file_name: &str, text: &str) -> Vec<String> {
    let data = parse(file_name, text).unwrap();
    (0..data.row_count()).map(|index| data.row(index).label()).collect()
}

fn error(file_name: &str, text: &str) -> String {
    parse(file_name, text).err().expect("the file is invalid").message.to_string()
}

/// The first row's value for a rondo that reads `city`.
fn city(text: &str) -> Result<String, String> {
    let data = parse_for(&["city"], "d.csv", text).map_err(|error| error.message)?;
    let RowVariables::Text(variables) = data.row(0).variables else { panic!("a table has text") };
    Ok(variables["city"].text().into_owned())
}

#[test]
fn the_extension_picks_the_format_in_any_case() {
    assert!(matches!(parse("d.CSV", "a\n1").unwrap().row(0).variables, RowVariables::Text(_)));
    assert!(matches!(parse("d.ndjson", r#"{"a": 1}"#).unwrap().row(0).variables, RowVariables::Typed(_)));
    assert_eq!(error("d.xlsx", ""), "d.xlsx does not end in .csv, .tsv, .json or .jsonl");
}

#[test]
fn a_file_needs_a_row() {
    for (file_name, text) in [("d.csv", ""), ("d.csv", "a,b\n"), ("d.json", " "), ("d.json", "[]")] {
        assert_eq!(error(file_name, text), format!("{file_name} has no rows, so nothing would run"));
    }
}

#[test]
fn the_separator_is_detected() {
    for text in ["a,b\n1,2", "a;b\n1;2", "a\tb\n1\t2", "sep=|\na|b\n1|2"] {
        assert_eq!(labels("d.csv", text), ["row 1: a=1, b=2"], "{text}");
    }
    assert_eq!(labels("d.csv", "a;b\n1,5;2"), ["row 1: a=1,5, b=2"]);
    assert_eq!(labels("d.tsv", "a,b\n1,2"), ["row 1: a,b=1,2"]);
    assert_eq!(error("d.csv", "a,b;c\n1,2;3"), "d.csv:1: either ',' or ';' could separate the cells");
}

#[test]
fn cells_are_text_and_may_be_quoted() {
    let data = parse("d.csv", " zip ,note\r\n0150,\"a, \"\"b\"\"\r\nc\"\r\n").unwrap();
    assert_eq!(data.row(0).cells["zip"].json(), r#""0150""#);
    assert_eq!(data.row(0).cells["note"].text(), "a, \"b\"\nc");
}

#[test]
fn blank_rows_and_columns_are_left_out() {
    assert_eq!(labels("d.csv", "a,,b,\n,,,\n\n1,,2,\n3,,4"), ["row 1: a=1, b=2", "row 2: a=3, b=4"]);
}

#[test]
fn a_broken_table_is_reported_with_its_line() {
    let cases = [
        ("a,a\n1,2", "d.csv:1: the column `a` is there twice"),
        ("a,\n1,2", "d.csv:1: column 2 has no name in the header"),
        ("a,b\n\n1", "d.csv:3: this row has 1 cell, and the header on line 1 has 2 cells"),
        ("a,b\n1,2,3", "d.csv:2: this row has 3 cells, and the header on line 1 has 2 cells"),
        ("a,b\n1,2\na,b", "d.csv:3: this row repeats the header"),
        ("a,b\n1,\"2\n3,4", "d.csv:2: a quote on this line is never closed"),
        ("a,b\n1,2\n\"al\"x,3", "d.csv:3: a cell on this line goes on after its closing quote"),
        (
            "Cities\r\n\r\na, b\r\n1, 2\r\n3",
            "d.csv:5: this row has 1 cell, and the header on line 3 has 2 cells",
        ),
    ];
    for (text, message) in cases {
        assert_eq!(error("d.csv", text), message);
    }
}

#[test]
fn the_header_is_found_in_any_case_and_below_any_title() {
    for text in [
        "ID,City\n1,Oslo",
        "Cities\nid;city\n1;Oslo",
        "City,\nid,city\n1,Oslo",
        "Cities, as exported\n\nid,city\n1,Oslo",
        "Cities, as exported\n5\" of rain\nid\tCITY\n1\tOslo",
        "Title\nCity\nOslo",
        "City,city\nBergen,Oslo",
    ] {
        assert_eq!(city(text).as_deref(), Ok("Oslo"), "{text}");
    }
    assert_eq!(labels("d.csv", "Cities\na;b\n1;2"), ["row 1: a=1, b=2"]);
}

#[test]
fn a_header_is_not_taken_for_a_title() {
    let too_wide = "d.csv:2: this row has 2 cells, and the header on line 1 has 1 cell";
    assert_eq!(city("city\nOslo, Norway\nRome, Italy").unwrap_err(), too_wide);
    assert_eq!(city("city|zip\nOslo|0150").unwrap_err(), "d.csv:1: `city|zip` is read as one column");
}

#[test]
fn spaces_after_separators_go_only_if_the_header_has_them() {
    assert_eq!(city("id, city, zip\n1, Oslo , 0150").unwrap(), "Oslo");
    assert_eq!(city("\"id\", \"city\"\n1, \" Oslo, \"\"N\"\"\"").unwrap(), " Oslo, \"N\"");
    assert_eq!(city("id,city\n1, Oslo").unwrap(), " Oslo");
}

#[test]
fn json_rows_keep_their_types_and_may_differ_in_keys() {
    for (file_name, text) in [
        ("d.json", r#"[{"a": 1.50}, {"b": "x", "a": null}]"#),
        ("d.jsonl", "{\"a\": 1.50}\n\n{\"b\": \"x\"}"),
    ] {
        let data = parse(file_name, text).unwrap();
        assert_eq!(data.row(0).cells["a"].json(), "1.50");
        assert_eq!(data.row(1).cells["b"].json(), r#""x""#);
        assert_eq!(data.variable_names(), ["a", "b"]);
    }
}

#[test]
fn a_json_row_is_a_map_without_repeated_keys() {
    assert_eq!(error("d.json", "{}"), "d.json:1: the rows go in a list, and this is a map");
    assert_eq!(error("d.json", "[{}, []]"), "d.json: row 2 is a list, and a row is a map");
    assert_eq!(error("d.jsonl", "{}\n{\"a\": 1, \"a\": 2}"), "d.jsonl:2: this has the key `a` twice");
    assert_eq!(error("d.jsonl", "{}\n{x}"), "d.jsonl:2: this is not valid JSON, at column 2");
}

/// Enough rows for several pieces after the sample that the layout is judged by.
const MANY: usize = 40_000;

#[test]
fn a_large_table_is_read_whole_wherever_its_pieces_end() {
    for (separator, line_end) in [(",", "\r\n"), (", ", "\n"), (";", "\r")] {
        let note = |number: usize| format!("é{line_end}\"{number}\"{}", line_end.repeat(30));
        let mut text = format!("id{separator}note{line_end}");
        for number in 0..MANY {
            text += &format!("{number}{separator}\"{}\"{line_end}", note(number).replace('"', "\"\""));
        }
        let data = parse("d.csv", &text).unwrap();
        assert_eq!(data.row_count(), MANY);
        for number in 0..MANY {
            let cells = data.row(number).cells;
            assert_eq!(cells["id"].text(), number.to_string());
            assert_eq!(cells["note"].text(), note(number).replace("\r\n", "\n"));
        }
        let line = 2 + 32 * MANY;
        assert_eq!(
            error("d.csv", &(text + "1")),
            format!("d.csv:{line}: this row has 1 cell, and the header on line 1 has 2 cells")
        );
    }
}

#[test]
fn a_row_may_be_longer_than_a_piece() {
    let cell = "line\n".repeat(500_000);
    let data = parse("d.csv", &format!("a,b\n1,\"{cell}\"\n2,x")).unwrap();
    assert_eq!(data.row(0).cells["b"].text(), cell);
    assert_eq!(data.row(1).label(), "row 2: a=2, b=x");
}

#[test]
fn large_json_is_read_whole_and_its_errors_have_their_lines() {
    let rows: Vec<String> = (0..MANY).map(|number| format!(r#"{{"é": {number}}}"#)).collect();
    let list = format!("[{}", rows.join(",\r\n"));
    let lines = rows.join("\r\n");
    for (file_name, text) in [("d.json", format!("{list}]")), ("d.jsonl", lines.clone())] {
        let data = parse(file_name, &text).unwrap();
        assert_eq!(data.row_count(), MANY);
        assert!((0..MANY).all(|number| data.row(number).cells["é"].json() == number.to_string()));
    }
    assert_eq!(
        error("d.jsonl", &format!("{lines}x")),
        format!("d.jsonl:{MANY}: this is not valid JSON, at column 14")
    );
    assert!(
        error("d.json", &format!("{list}x")).starts_with(&format!("d.json:{MANY}: this is not valid JSON"))
    );
    for (file_name, text) in [("d.json", list), ("d.jsonl", lines)] {
        let error = parse(file_name, &format!("{text}\0")).err().unwrap();
        assert_eq!(error.message, format!("{file_name} is not UTF-8 text"));
        assert_eq!(error.span.start.line as usize, MANY);
    }
}
