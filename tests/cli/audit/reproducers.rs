//! The rondos that `--out` writes.

use super::{audit, findings, notes, set_quirks};
use crate::project::FAULTY_SERVER;

const API_KEY: &str = "sk-4f9a81c2d7e3";

#[test]
fn a_rondo_fails_while_its_fault_is_there_and_passes_once_it_is_mended() {
    for quirk in ["crashes", "throws", "prints", "leaks", "no-ping", "any-method", "any-cursor"] {
        let project = notes(&[quirk]).env("NOTES_API_KEY", API_KEY);
        let report = audit(&project, &["--strict", "--out=found", "faulty"]).exits(1).json();
        let rondo = report["findings"][0]["rondo"].as_str().expect(quirk);
        project.run(&["play", rondo]).exits(1);
        set_quirks(&project, &[]);
        project.run(&["play", rondo]).exits(0).never_says("warning");
    }
}

#[test]
fn no_file_in_the_folder_is_lost_and_none_is_written_twice() {
    let project = notes(&["crashes"]);
    let name = "found/search.crash.yaml";
    let files_after_audit = || {
        audit(&project, &["--out=found", "faulty"]).exits(1);
        project.files_in("found")
    };
    project.write("found/mine.txt", "mine");
    assert_eq!(files_after_audit(), ["mine.txt", "search.crash.yaml"]);
    assert_eq!(files_after_audit(), ["mine.txt", "search.crash.yaml"]);
    project.write(name, "edited");
    assert_eq!(files_after_audit(), ["mine.txt", "search.crash-2.yaml", "search.crash.yaml"]);
    assert_eq!(project.read(name), "edited");
}

#[test]
fn a_folder_that_cannot_be_written_does_not_cost_the_report() {
    let project = notes(&["crashes"]);
    project.write("found", "a file");
    let run = audit(&project, &["--out=found", "faulty"]).exits(1).says(&["found/search.crash.yaml"]);
    assert_eq!(findings(&run), ["error crash search"]);
    assert_eq!(project.read("found"), "a file");
}

#[test]
fn a_secret_is_in_no_rondo_and_no_report() {
    let project = notes(&[]).env("NOTES_API_KEY", API_KEY);
    let reports =
        ["text", "junit", "html", "sarif"].map(|format| format!("--report={format}=found/{format}"));
    let mut args: Vec<&str> = reports.iter().map(String::as_str).collect();
    args.extend(["--out=found", "--trace", &FAULTY_SERVER, "notes", "leaks", "--token=hush-77-hush"]);
    let run = audit(&project, &args).exits(1).never_says(API_KEY).never_says("hush-77");
    assert_eq!(findings(&run), ["error secret-leak search"]);
    assert!(project.read("found/search.secret-leak.yaml").contains("--token={{env.TOKEN}}"));
    for file in project.files_in("found") {
        let text = project.read(&format!("found/{file}"));
        assert!(!text.contains(API_KEY) && !text.contains("hush-77"), "{text}");
    }
}
