//! `--filter`, `--list`, `--failed`, `--fail-fast`, `--shard` and a file's tags.

use serde_json::json;

use super::{OWN_SERVER, project_with, rondo_saying, run_in, starts, two_rondos_with_hooks};
use crate::project::Project;

/// A row passes if it is `eur`, or the currency in the key `fixed`.
const RATES: &str = "
tags: [money]
keys: {fixed: none}
tests:
  - name: converts {{from}}
    data: [{from: eur}, {from: usd}, {from: nok}]
    steps: [{tool: text, args: {text: '{{from}}'}, expect: {matches: 'eur|{{fixed}}'}}]
";

fn rates_and_users() -> Project {
    let project = project_with(OWN_SERVER);
    project.write("rates.yaml", RATES).write("users.yaml", rondo_saying("users"));
    project
}

#[test]
fn list_names_the_runs_and_starts_nothing() {
    let project = rates_and_users();
    let names = "rates.yaml › converts eur\nrates.yaml › converts usd\nrates.yaml › converts nok\nusers.yaml";
    project.run(&["play", "--list"]).exits(0).prints(names, "");
    assert_eq!(starts(&project), 0);

    let listed = project.run(&["play", "--list", "-k", "usd", "--output=json"]).exits(0).json();
    assert_eq!(listed["runs"], json!([{ "name": "rates.yaml › converts usd", "file": "rates.yaml" }]));
}

#[test]
fn a_filter_matches_a_name_or_a_file_in_any_case() {
    let project = rates_and_users();
    project.run(&["play", "-k", "Converts EUR", "--filter=users"]).exits(0);
    assert_eq!(project.texts(), ["eur", "users"]);
    project.run(&["play", "-k", "yen"]).exits(2).says(&["no run has the text of `--filter`"]);
}

#[test]
fn from_a_subfolder_a_filter_does_not_match_the_projects_own_folder() {
    let project = Project::new();
    project.write("shop/.git/HEAD", "").write("shop/ocarina.yaml", "server: demo");
    for name in ["shop/tests/shop.yaml", "shop/tests/users.yaml"] {
        project.write(name, "rondo: [{tool: list_tasks}]");
    }
    let list = |text| run_in(&project, "shop/tests", &["play", "--list", "-k", text]).exits(0);
    let listed = list("shop").says(&["shop.yaml"]).never_says("users.yaml").stdout;
    assert_eq!(list(listed.trim()).stdout, listed);
}

#[test]
fn a_files_tags_choose_all_of_it_and_count_as_known_when_it_is_left_out() {
    let project = rates_and_users();
    project.run(&["play", "--tags=money"]).exits(1);
    assert_eq!(project.texts(), ["eur", "usd", "nok"]);
    project.run(&["play", "--skip-tags=money"]).exits(0).never_says("warning");
    assert_eq!(project.texts(), ["users"]);
    project.run(&["play", "--skip-tags=money,slow"]).exits(0).says(&["no step has the tag `slow`"]);
}

#[test]
fn failed_plays_the_rows_that_failed_until_they_pass() {
    let project = rates_and_users();
    project.run(&["play"]).exits(1);
    // Playing something else in between forgets nothing.
    project.run(&["play", "users.yaml"]).exits(0);
    project.run(&["play", "--failed", "-e", "fixed=usd"]).exits(1);
    assert_eq!(project.texts(), ["usd", "nok"]);
    project.run(&["play", "--failed", "-e", "fixed=nok"]).exits(0);
    assert_eq!(project.texts(), ["nok"]);
    project.run(&["play", "--failed"]).exits(2).says(&["`--failed` has nothing to play"]);
}

#[test]
fn fail_fast_starts_no_more_runs_and_still_tears_down() {
    let project = two_rondos_with_hooks();
    project.write("a.yaml", RATES).run(&["play", "--fail-fast"]).exits(1).says(&["2 not played"]);
    assert_eq!(project.texts(), ["up", "eur", "usd", "down"]);
}

#[test]
fn each_shard_has_the_projects_hooks() {
    let project = two_rondos_with_hooks();
    for (shard, text) in [("1/2", "a"), ("2/2", "b")] {
        project.run(&["play", "--shard", shard]).exits(0);
        assert_eq!(project.texts(), ["up", text, "down"]);
    }
}
