//! The rules of the protocol, on stdio and over HTTP.

use super::{NO_FINDINGS, audit, findings, notes};
use crate::project::Project;

fn findings_over_http(quirks: &[&str], path: &str, flags: &[&str]) -> Vec<String> {
    let project = Project::new();
    let (_server, origin) = project.http_server(&[&["notes"], quirks].concat());
    findings(&audit(&project, &[flags, &[&format!("{origin}{path}")]].concat()))
}

#[test]
fn each_breach_on_stdio_gets_the_finding_of_its_rule_alone() {
    for (quirk, finding) in [
        ("no-version", "error server-info"),
        ("any-revision", "error revision-echo"),
        ("no-ping", "error ping"),
        ("any-method", "error unknown-name"),
        ("any-cursor", "warning invalid-cursor"),
        ("undeclared", "error capabilities"),
        ("no-prompts", "error capabilities"),
        ("banner", "error stdout-noise"),
        ("prints", "error stdout-noise search"),
        ("ends-badly", "error shutdown"),
        ("lingers", "warning shutdown"),
    ] {
        assert_eq!(findings(&audit(&notes(&[quirk]), &["faulty"])), [finding], "{quirk}");
    }
}

#[test]
fn a_guarded_http_server_has_no_finding() {
    assert_eq!(findings_over_http(&[], "/guarded", &["--call=all"]), NO_FINDINGS);
}

#[test]
fn an_http_server_that_checks_no_header_has_a_finding_for_each() {
    let found = findings_over_http(&[], "/json", &[]);
    assert_eq!(found, ["error origin", "warning revision-echo", "warning session"]);
}

#[test]
fn a_foreign_origin_is_only_a_warning_behind_credentials() {
    let found = findings_over_http(&[], "/json", &["--header=Authorization: Bearer let-me-in-42"]);
    assert_eq!(found, ["warning revision-echo", "warning origin", "warning session"]);
}

#[test]
fn a_session_must_end_when_its_client_ends_it() {
    assert_eq!(findings_over_http(&["keeps-sessions"], "/guarded", &[]), ["error session"]);
}
