//! The flags that choose what is called and what counts, and the exit codes.

use super::{NO_FINDINGS, audit, called_tools, findings, notes};
use crate::project::{FAULTY_SERVER, Project};

#[test]
fn a_sound_server_passes_by_its_name_or_its_command() {
    let project = notes(&[]);
    for target in [&["faulty"][..], &[&FAULTY_SERVER, "notes"]] {
        let run = audit(&project, &[&["--call=all", "--strict"], target].concat()).exits(0);
        assert_eq!(findings(&run), NO_FINDINGS);
        assert_eq!(run.json()["ok"], true);
    }
}

#[test]
fn call_tool_and_skip_tool_choose_what_is_called() {
    let project = notes(&[]);
    for (flags, called) in [
        (&[][..], &["search"][..]),
        (&["--call=none"], &[]),
        (&["--call=all"], &["add_note", "search"]),
        (&["--call=all", "--tool=add_*"], &["add_note"]),
        (&["--tool=add_note"], &[]),
        (&["--call=all", "--skip-tool=add_note"], &["search"]),
        (&["--call=all", "--tool=*", "--skip-tool=s?arch"], &["add_note"]),
    ] {
        audit(&project, &[flags, &["faulty"]].concat()).exits(0);
        assert_eq!(called_tools(&project), called, "{flags:?}");
    }
}

#[test]
fn a_misspelt_tool_stops_the_audit_before_any_call() {
    let project = notes(&[]);
    for flag in ["--tool=add_nots", "--skip-tool=add_nots"] {
        audit(&project, &["--call=all", flag, "faulty"]).exits(2).says(&["did you mean `add_note`?"]);
        assert_eq!(project.sent(), [""; 0]);
    }
    audit(&project, &["--skip-tool=drop_*", "faulty"])
        .exits(0)
        .says(&["warning: no tool of the server matches `drop_*`"]);
}

#[test]
fn the_seed_that_is_printed_sends_the_same_calls_again() {
    let project = notes(&[]);
    let seed =
        project.run(&["audit", "--call=all", "--output=json", "faulty"]).json()["seed"].as_u64().unwrap();
    let first = project.sent();
    project.run(&["audit", "--call=all", &format!("--seed={seed}"), "faulty"]).exits(0);
    assert_eq!(project.sent(), first);
    project.run(&["audit", "--call=all", &format!("--seed={}", seed + 1), "faulty"]).exits(0);
    assert_ne!(project.sent(), first);
}

#[test]
fn runs_adds_random_cases_and_the_report_counts_them() {
    let project = notes(&[]);
    let calls = |flag| {
        let counted = audit(&project, &[flag, "faulty"]).json()["tools"][0]["calls"].as_u64().unwrap();
        // One more call is for a tool that does not exist.
        assert_eq!(project.sent().len() as u64, counted + 1);
        counted
    };
    assert!(calls("--runs=100") > calls("--runs=0") + 50);
}

#[test]
fn timeout_bounds_a_call() {
    let run = audit(&notes(&["hangs"]), &["--timeout=1s", "faulty"]).exits(1);
    assert_eq!(findings(&run), ["error hang search"]);
}

#[test]
fn ignore_takes_a_rule_with_or_without_a_target() {
    let project = notes(&["throws"]);
    for (ignored, code) in [("", 0), (":sea*", 0), (":add_note", 1)] {
        audit(&project, &[&format!("--ignore=unhandled-exception{ignored}"), "faulty"]).exits(code);
    }
    audit(&project, &["--ignore=crsh", "faulty"]).exits(2).says(&["did you mean `crash`?"]);
}

#[test]
fn a_warning_fails_only_a_strict_audit() {
    let project = notes(&["any-cursor"]);
    assert_eq!(audit(&project, &["faulty"]).exits(0).json()["ok"], true);
    assert_eq!(audit(&project, &["--strict", "faulty"]).exits(1).json()["ok"], false);
}

#[test]
fn bad_usage_starts_no_server() {
    let project = notes(&[]);
    project.rondo("- {tool: search, args: {query: a}}");
    for (args, phrase) in [
        (&[][..], "no server is given"),
        (&["fualty"], "did you mean `faulty`?"),
        (&["faulty", "--strict"], "flags come before the server"),
        (&["rondo.yaml", "--strict"], "`--strict` cannot follow a rondo"),
        (&["absent.yaml"], "cannot read absent.yaml"),
        (&["--server=a=b", "faulty"], "`--server` is for a rondo"),
        (&["--timeout=0s", "faulty"], "--timeout"),
        (&["--report=pdf=a", "faulty"], "the formats are"),
        (&["--report=sarif", "faulty"], "only one report can go to stdout"),
        (&["--report=sarif=rondo.yaml", "rondo.yaml"], "rondo.yaml"),
    ] {
        audit(&project, args).exits(2).says(&[phrase]);
        assert!(!project.path("pids").exists(), "{args:?}");
    }
}

#[test]
fn a_server_that_cannot_start_gives_3_and_its_last_words() {
    let run = audit(&notes(&["fails-to-start"]), &["faulty"]).exits(3).says(&["cannot open the database"]);
    assert_eq!(run.json()["ok"], false);
    assert_eq!(run.json()["failures"].as_array().unwrap().len(), 1);
}

#[test]
fn a_server_that_dies_for_good_fails_the_audit_with_the_call_that_did_it() {
    notes(&["breaks"]).run(&["audit", "faulty"]).exits(1).says(&[
        "[crash] search",
        r#"search {"query":""}"#,
        "cannot start the server",
        "incomplete: ",
    ]);
}

#[test]
fn calling_all_tools_on_another_machine_gets_a_warning() {
    let project = Project::new();
    // The faulty server is the proxy and answers by itself, so the name is never looked up.
    let (_server, origin) = project.http_server(&["notes"]);
    let project = project.env("NO_PROXY", "127.0.0.1").env("HTTP_PROXY", &origin).env("http_proxy", &origin);
    let remote = "http://notes.invalid/guarded";
    audit(&project, &["--call=all", remote]).exits(0).says(&["not on this machine, and `--call all` will"]);
    audit(&project, &[remote]).exits(0).never_says("not on this machine");
    audit(&project, &["--call=all", &format!("{origin}/guarded")]).exits(0).never_says("not on this machine");
}
