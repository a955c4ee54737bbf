//! Each format of the report. A server's text stays text in all of them.

use serde_json::{Value as Json, json};

use super::{audit, notes};
use crate::project::{Project, Run};

const HOSTILE: &str = "<script>x</script> ]]> [link](javascript:x) \u{1b}[2J\n::error::forged";

fn audit_of_hostile_server(flags: &[&str]) -> (Project, Run) {
    let project =
        notes(&["throws", "any-cursor"]).env("THROWN", HOSTILE).env("GITHUB_STEP_SUMMARY", "job.md");
    let run = project.run(&[&["audit", "--seed=1"], flags, &["faulty"]].concat()).exits(1);
    assert!(!run.all_output().contains('\u{1b}'), "{}", run.all_output());
    assert!(!run.all_output().contains("\n::error::forged"), "{}", run.all_output());
    (project, run)
}

#[test]
fn the_text_has_the_findings_the_tools_and_what_was_left_out() {
    let (_, run) = audit_of_hostile_server(&[]);
    run.says(&[
        "♪ audit of notes 1\n\nerror[unhandled-exception] search: ",
        "\n  → search {\"query\":\"\"}\n",
        "warning[invalid-cursor] the server: ",
        "TOOL      CALLS  SUCCEEDED  TOKENS\n",
        "Not called: 1 tool without `readOnlyHint`.",
        "`--out DIR` writes a rondo",
        "1 error, 1 warning from ",
        "with --seed 1\n",
    ]);
}

#[test]
fn quiet_leaves_out_the_table_and_trace_shows_the_messages() {
    audit_of_hostile_server(&["-q"]).1.says(&["error[unhandled-exception]"]).never_says("TOKENS");
    assert!(audit_of_hostile_server(&["--trace"]).1.stderr.contains(r#""method":"tools/call""#));
}

#[test]
fn json_has_the_findings_and_the_tools() {
    let report = audit_of_hostile_server(&["--output=json", "--out=found"]).1.json();
    assert_eq!([&report["ok"], &report["seed"]], [&json!(false), &json!(1)]);
    let finding = &report["findings"][0];
    assert!(finding["message"].as_str().unwrap().contains("<script>x</script>"), "{finding}");
    assert_eq!(finding["calls"], json!([r#"search {"query":""}"#]));
    assert_eq!(finding["rondo"], "found/search.unhandled-exception.yaml");
    let [search, add_note] = [0, 1].map(|index| &report["tools"][index]);
    assert!(search["calls"].as_u64().unwrap() > search["succeeded"].as_u64().unwrap());
    assert_eq!([&add_note["name"], &add_note["calls"]], [&json!("add_note"), &json!(0)]);
    assert!(add_note["tokens"].as_u64().unwrap() > 0);
}

#[test]
fn sarif_points_at_the_reproducer_and_makes_no_link() {
    let report = audit_of_hostile_server(&["--output=sarif", "--out=found here"]).1.json();
    assert_eq!(report["version"], "2.1.0");
    let run = &report["runs"][0];
    let result = &run["results"][0];
    assert_eq!([&result["level"], &run["results"][1]["level"]], ["error", "warning"]);
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(rules.iter().any(|rule| rule["id"] == result["ruleId"]));
    let uri = &result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
    assert_eq!(uri, "found%20here/search.unhandled-exception.yaml");
    assert!(result["message"]["text"].as_str().unwrap().contains(r"\[link\]"), "{result}");
}

#[test]
fn junit_fails_a_case_for_an_error_and_skips_a_tool_that_was_not_called() {
    let (_, run) = audit_of_hostile_server(&["--output=junit"]);
    let document = roxmltree::Document::parse(&run.stdout).unwrap();
    let elements =
        |name: &str| document.descendants().filter(|node| node.has_tag_name(name)).collect::<Vec<_>>();
    assert_eq!(["testcase", "failure", "skipped", "script"].map(|name| elements(name).len()), [2, 1, 1, 0]);
    assert!(elements("failure")[0].attribute("message").unwrap().contains("<script>x</script> ]]>"));
}

#[test]
fn reports_go_to_files_beside_the_text() {
    let flags = ["--report=html=r/a.html", "--report=json=r/a.json", "--report=text=r/a.txt"];
    let (project, run) = audit_of_hostile_server(&flags);
    assert_eq!(project.read("r/a.txt"), run.stdout);
    assert_eq!(serde_json::from_str::<Json>(&project.read("r/a.json")).unwrap()["ok"], false);
    let page = project.read("r/a.html");
    assert!(page.contains("&lt;script&gt;x") && !page.contains("<script>x"), "{page}");
}

#[test]
fn github_gets_an_annotation_for_each_finding_and_a_summary() {
    let (project, run) = audit_of_hostile_server(&["--report=github"]);
    let count = |start: &str| run.stdout.lines().filter(|line| line.starts_with(start)).count();
    assert_eq!([count("::error"), count("::warning")], [1, 1], "{}", run.stdout);
    assert!(project.read("job.md").contains("audit of notes"));
}

#[test]
fn annotations_leave_json_on_stdout_whole() {
    let (_, run) = audit_of_hostile_server(&["--output=json", "--report=github"]);
    assert_eq!(run.json()["ok"], false);
    assert!(run.stderr.contains("::error"));
}

#[test]
fn a_report_that_cannot_be_written_is_refused_before_the_audit() {
    let project = notes(&[]);
    project.write("taken", "");
    for flag in ["--report=sarif=taken/a", "--report=junit=taken/a"] {
        audit(&project, &[flag, "faulty"]).exits(2).says(&["cannot write taken/a"]);
        assert!(!project.path("pids").exists());
    }
}
