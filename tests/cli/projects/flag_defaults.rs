//! The defaults for flags under a project's `play`.

use super::{OWN_SERVER, project_with, say};
use crate::project::Project;

/// Its one rondo has a step with the tag `a` and one with the tag `b`.
fn with_settings(settings: &str) -> Project {
    let project = project_with(&format!("{OWN_SERVER}{settings}"));
    let step = |tag| format!("{{block: [{}], tags: [{tag}]}}", say(tag));
    project.write("a.yaml", format!("rondo: [{}, {}]", step("a"), step("b")));
    project
}

#[test]
fn a_default_applies_until_the_flag_is_given() {
    let project = with_settings("play: {tags: [a], report: [junit=results.xml]}");
    project.run(&["play", "--tags=b", "--report=junit=other.xml"]).exits(0);
    assert_eq!(project.texts(), ["b"]);
    assert!(project.path("other.xml").exists() && !project.path("results.xml").exists());

    project.run(&["play", "a.yaml", "--report=json=results.json"]).exits(0);
    assert_eq!(project.texts(), ["a"]);
    assert!(project.read("results.xml").contains("<testsuites") && project.path("results.json").exists());
}

#[test]
fn a_flag_also_replaces_the_defaults_that_it_conflicts_with() {
    let project = with_settings("play: {quiet: true, report: [junit=results.xml]}");
    project.run(&["play", "--list"]).exits(0).prints("a.yaml", "");
    project.run(&["play"]).exits(0).never_says("✓");
    project.run(&["play", "--verbose"]).exits(0).says(&["✓"]);
}

#[test]
fn a_profiles_defaults_are_laid_over_the_projects() {
    let project =
        with_settings("play: {skip_tags: [a], output: json}\nprofiles: {ci: {play: {skip_tags: [b]}}}");
    assert_eq!(project.run(&["play", "--profile=ci"]).exits(0).json()["ok"], true);
    assert_eq!(project.texts(), ["a"]);
}
