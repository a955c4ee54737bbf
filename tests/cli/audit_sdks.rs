//! Audits of the servers in `tests/real/audit`, which have planted faults. Each SDK words an exception in its own way.

use crate::project::{CHECKOUT, Project, Run};
use crate::real_servers::installed;

/// The argument that plants it, the rule and the target that report it, and the most steps that its rondo may have.
type PlantedFault = (&'static str, &'static str, &'static str, usize);

const LIBRARY_FAULTS: [PlantedFault; 6] = [
    ("deep-field", "unhandled-exception", "add_book", 1),
    ("one-format", "unhandled-exception", "cite_book", 2),
    ("removed-book", "unhandled-exception", "lend_book", 3),
    ("last-page", "unhandled-exception", "list_branches", 3),
    ("leaked-key", "secret-leak", "status", 1),
    ("lost-resource", "unreadable-resource", "library://hours", 1),
];

const TICKET_FAULTS: [PlantedFault; 12] = [
    ("deep-field", "unhandled-exception", "create_ticket", 1),
    ("emoji", "unhandled-exception", "get_ticket", 2),
    ("closed-ticket", "unhandled-exception", "add_comment", 3),
    ("double-delete", "unhandled-exception", "delete_ticket", 3),
    ("dangling-work", "unhandled-exception", "get_work", 4),
    ("repeated-tag", "not-idempotent", "add_tag", 5),
    ("counted-view", "read-only-writes", "get_ticket", 4),
    ("null-cursor", "output-schema", "list_tickets", 4),
    ("option-pair", "unhandled-exception", "plan_report", 1),
    ("pattern-branch", "unhandled-exception", "plan_report", 1),
    ("longest-query", "crash", "search", 1),
    ("optional-tone", "failing-prompt", "answer", 1),
];

const API_KEY: &str = "cat-7d1e94b0c35f4a68";

fn library() -> [String; 2] {
    [installed("python/bin/python"), format!("{CHECKOUT}/tests/real/audit/library.py")]
}

fn tickets() -> [String; 2] {
    ["node".to_owned(), format!("{CHECKOUT}/tests/real/audit/tickets.cjs")]
}

fn new_project() -> Project {
    Project::new().env("NODE_PATH", &installed("node_modules")).env("CATALOGUE_API_KEY", API_KEY)
}

/// The server goes by a name, so that the same rondos can be played once its faults are gone.
fn plant(project: &Project, [command, script]: &[String; 2], faults: &[PlantedFault]) {
    let args: Vec<&str> = [script.as_str()].into_iter().chain(faults.iter().map(|fault| fault.0)).collect();
    let servers = serde_json::json!({ "mcpServers": { "planted": { "command": command, "args": args } } });
    project.write(".mcp.json", servers.to_string());
}

fn audit(project: &Project, seed: &str) -> Run {
    project.run(&["audit", "--call=all", "--seed", seed, "--out=found", "--output=json", "planted"])
}

fn check_clean(server: &[String; 2], seeds: &[&str]) {
    let project = new_project();
    plant(&project, server, &[]);
    for seed in seeds {
        let report = audit(&project, seed).exits(0).json();
        for tool in report["tools"].as_array().unwrap() {
            assert_ne!(tool["succeeded"], 0, "{tool}");
        }
    }
}

fn check_faulty(server: &[String; 2], faults: &[PlantedFault]) {
    let project = new_project();
    plant(&project, server, faults);
    let report = audit(&project, "1").exits(1).never_says(API_KEY).json();
    let findings = report["findings"].as_array().unwrap().iter();
    let errors: Vec<[&str; 3]> = findings
        .filter(|finding| finding["severity"] == "error")
        .map(|error| ["rule", "target", "rondo"].map(|field| error[field].as_str().unwrap_or_default()))
        .collect();
    let mut found: Vec<_> = errors.iter().map(|[rule, target, _]| (*rule, *target)).collect();
    let mut planted: Vec<_> = faults.iter().map(|(_, rule, target, _)| (*rule, *target)).collect();
    found.sort_unstable();
    planted.sort_unstable();
    assert_eq!(found, planted, "{report:#}");

    for [rule, target, rondo] in &errors {
        let (.., max_steps) = faults.iter().find(|fault| (fault.1, fault.2) == (*rule, *target)).unwrap();
        let text = project.read(rondo);
        assert!(!text.contains(API_KEY), "{text}");
        let statuses = project.run(&["play", rondo, "--output=json"]).exits(1).statuses();
        let (last, earlier) = statuses.split_last().unwrap();
        assert!(last == "failed" && earlier.iter().all(|status| status == "ok"), "{statuses:?}\n{text}");
        assert!(statuses.len() <= *max_steps, "{text}");
    }
    plant(&project, server, &[]);
    for [.., rondo] in errors {
        project.run(&["play", rondo]).exits(0);
    }
}

#[test]
#[ignore = "tests/real/run runs it"]
fn a_clean_fastmcp_server_gets_no_error() {
    check_clean(&library(), &["2"]);
}

#[test]
#[ignore = "tests/real/run runs it"]
fn a_clean_typescript_server_gets_no_error() {
    check_clean(&tickets(), &["2", "3"]);
}

#[test]
#[ignore = "tests/real/run runs it"]
fn each_fault_on_fastmcp_gets_a_rondo_that_fails_until_it_is_mended() {
    check_faulty(&library(), &LIBRARY_FAULTS);
}

#[test]
#[ignore = "tests/real/run runs it"]
fn each_fault_on_the_typescript_sdk_gets_a_rondo_that_fails_until_it_is_mended() {
    check_faulty(&tickets(), &TICKET_FAULTS);
}
