//! `--data`, which plays a rondo once for each row of a file.

use crate::project::{Project, Run};

const MIRROR: &str =
    "keys: {n: 0}\nserver: faulty\nrondo: [{tool: mirror, args: {name: '{{First Name}}', n: '{{n}}'}}]";

fn play(project: &Project, name: &str, content: impl AsRef<[u8]>) -> Run {
    project.write(name, content).play_with(MIRROR, &["--data", name])
}

#[test]
fn every_format_and_encoding_gives_the_same_rows() {
    let utf16: Vec<u8> = "\u{feff}First Name\tn\r\nZoë\t1\r\na;b, c\t2\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let project = Project::new();
    for (name, content) in [
        ("r.csv", "First Name,n\nZoë,1\n\"a;b, c\",2".as_bytes()),
        (
            "r.csv",
            "\u{feff} First Name ;n\u{a0};;\r\n;;;\r\nZoë;1;;\r\n\r\n\"a;b, c\";2;;\r\n;;;\r\n".as_bytes(),
        ),
        ("r.csv", "\n\nFirst Name,n\rZoë,1,\r\"a;b, c\",2\r".as_bytes()),
        ("r.csv", "sep=|\nFirst Name|n\nZoë|1\na;b, c|2\n".as_bytes()),
        ("r.txt", &utf16),
        ("r.TSV", "n\tFirst Name\n1\tZoë\n2\ta;b, c\n".as_bytes()),
        (
            "r.json",
            "\u{feff}[{\"First Name\": \"Zo\\u00eb\", \"n\": 1}, {\"n\": 2, \"First Name\": \"a;b, c\"}]"
                .as_bytes(),
        ),
        (
            "r.jsonl",
            "{\"First Name\": \"Zoë\", \"n\": 1}\r\n\r\n{\"First Name\": \"a;b, c\", \"n\": 2}".as_bytes(),
        ),
    ] {
        play(&project, name, content).exits(0).never_says("warning");
        assert_eq!(
            project.sent(),
            [r#"{"name":"Zoë","n":1}"#, r#"{"name":"a;b, c","n":2}"#],
            "{}",
            String::from_utf8_lossy(content)
        );
        assert_eq!(project.read("pids").lines().count(), 1);
    }
    play(&project, "r.csv", "First Name\n0123;4\n{{n}}").exits(0);
    assert_eq!(project.sent(), [r#"{"name":"0123;4","n":0}"#, r#"{"name":"{{n}}","n":0}"#]);
}

#[test]
fn an_ambiguous_file_gets_its_cause_and_its_line() {
    let project = Project::new();
    for (name, content, message) in [
        ("r.csv", "First Name,n\n\"al\"x,1", "r.csv:2:"),
        ("r.csv", "First Name,n\r\na,1\r\n\r\nb\r\n", "r.csv:4: this row has 1 cell"),
        ("r.csv", "First Name,n, n\na,1,2", "r.csv:1: the column `n` is there twice"),
        ("r.csv", "First Name,n\na,1\nFirst Name,n\nb,2", "r.csv:3: this row repeats the header"),
        ("r.csv", "n,First Name\n1,\"a\n2,b\n", "r.csv:2: a quote on this line is never closed"),
        ("r.csv", "a;b,c\n1;2,3", "either ',' or ';'"),
        ("r.csv", "First Name,n\n", "has no rows"),
        ("r.csv", "", "has no rows"),
        ("r.json", "[]", "has no rows"),
        ("r.json", "{\"n\": 1}", "the rows go in a list"),
        ("r.json", "[{}, 1]", "row 2 is a number"),
        ("r.json", "{}\n{}", "ends in .jsonl"),
        ("r.jsonl", "{}\n{", "r.jsonl:2: this is not valid JSON"),
        ("r.xlsx", "PK", "save a sheet as CSV"),
    ] {
        play(&project, name, content).exits(2).says(&[message]);
    }
}

#[test]
fn each_row_is_a_run_of_its_own_between_keys_and_extra_vars() {
    let project = Project::new();
    project.write("r.csv", "word,over\na,row\nb,row\nc,row").rondo(
        "
        keys: {word: key, over: key, both: '{{word}} {{over}}', seen: 0}
        server: faulty
        rondo:
          - {tool: text, args: {text: '{{both}}'}, when: seen == 0, expect: {not: {contains: b}}}
          - {value: 1, echo: seen}",
    );
    let flags = ["play", "rondo.yaml", "--data", "r.csv", "-e", "over=e"];
    project.run(&flags).exits(1).says(&[
        "♪ rondo.yaml [row 2: word=b, over=row]",
        "1 of 3 runs failed: 4 passed, 1 failed, 1 skipped",
    ]);
    assert_eq!(project.texts(), ["a e", "b e", "c e"]);
    project.run(&[&flags[..], &["-q"]].concat()).exits(1).says(&["row 2"]).never_says("row 1");
    let report = project.run(&[&flags[..], &["--output=json"]].concat()).exits(1).json();
    assert!(report["failures"][0].as_str().unwrap().starts_with("text [row 2: word=b, over=row]: "));
}

#[test]
fn a_row_has_its_own_server_only_if_the_server_reads_it() {
    let project = Project::new();
    project.write("r.csv", "word\none\ntwo");
    let steps = "rondo: [{tool: env, args: {name: WORD}, expect: {equals: '{{word}}'}}]";
    for keys in ["{setting: '{{word}}'}", "{word: key, setting: '{{word}}'}"] {
        let rondo =
            format!("keys: {keys}\nserver: {{use: faulty, env: {{WORD: '{{{{setting}}}}'}}}}\n{steps}");
        project.play_with(&rondo, &["--data", "r.csv"]).exits(0).says(&["2 passed"]);
        assert_eq!(project.read("pids").lines().count(), 2);
    }
    project.play_with("- {tool: text, args: {text: '{{word}}'}}", &["--data", "r.csv"]).exits(0);
    assert_eq!(project.read("pids").lines().count(), 1);
}

#[test]
fn a_row_that_does_not_fit_fails_alone() {
    let project = Project::new();
    let rondo = "params: [{name: n, type: integer, required: true}]\nkeys: {city: Oslo}\nrondo: [print: '{{n}} {{city}}']";
    project
        .write("r.csv", "n,cty\nmany,Rome\n2,Rome")
        .play_with(rondo, &["--data", "r.csv"])
        .exits(1)
        .says(&["has the type integer", "2 Oslo", "nothing in the rondo uses the column `cty`"]);
    project
        .run(&["validate", "rondo.yaml", "--data", "r.csv", "--strict"])
        .exits(1)
        .says(&["did you mean `city`?"]);
    project.play_with("- tool: count", &["--data", "r.csv", "--update"]).exits(2).says(&["store: file"]);
}

#[test]
fn a_title_another_case_and_spaces_after_commas_change_nothing() {
    let project = Project::new();
    for content in [
        "Customers\nname\nal",
        "Customers,2026\nname,city\nal,x",
        "Report;\n\nname;city\nal;x",
        "NAME\nal",
        "id, name\n1, al",
        "id, name\n1, \"al\"",
    ] {
        let rondo = "keys: {name: usual}\nserver: faulty\nrondo: [{tool: text, args: {text: '{{name}}'}}]";
        project.write("r.csv", content).play_with(rondo, &["--data", "r.csv"]).exits(0);
        assert_eq!(project.texts(), ["al"], "{content}");
    }
}

#[test]
fn a_misread_file_is_refused_even_where_keys_give_defaults() {
    let project = Project::new();
    for (name, content, message) in [
        ("r.tsv", "name;city\nal;x", "r.tsv:1: `name;city` is read as one column"),
        ("r.jsonl", "{\"name\": \"a\", \"name\": \"b\"}", "r.jsonl:1: this has the key `name` twice"),
    ] {
        project
            .write(name, content)
            .play_with("keys: {name: usual}\nrondo: [print: '{{name}}']", &["--data", name])
            .exits(2)
            .says(&[message]);
    }
}

#[test]
fn a_large_file_plays_the_same_with_or_without_a_temporary_folder() {
    let padding = "x".repeat(2000);
    let rows: String = (0..200).map(|number| format!("{number},{padding}\n")).collect();
    for folder in ["temporary", "missing"] {
        let project = Project::new().env("TMPDIR", folder);
        project.write("temporary/kept", "").write("d.csv", format!("n,padding\n{rows}"));
        project.play_with("- {tool: text, args: {text: '{{n}}'}}", &["--data", "d.csv"]).exits(0);
        assert_eq!(project.texts(), Vec::from_iter((0..200).map(|number| number.to_string())));
        assert_eq!(project.files_in("temporary"), ["kept"]);
    }
}
