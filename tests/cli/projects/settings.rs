//! What a project gives to its rondos: variables, profiles, secrets, plugins and a timeout.

use super::{OWN_SERVER, project_with, rondo_saying, say};
use crate::plugins::FROZEN_WASM;
use crate::project::{FAULTY_SERVER, Project};

#[test]
fn each_source_of_variables_beats_the_one_before() {
    let set_by_setup =
        ["c", "d", "e", "f"].map(|name| format!("{{tool: text, args: {{text: setup}}, echo: {name}}}"));
    let project = project_with(&format!(
        "{OWN_SERVER}keys: {{a: project, b: project, c: project, d: project, e: project, f: project}}\n\
         profiles: {{ci: {{keys: {{b: profile, c: profile, d: profile, e: profile, f: profile}}}}}}\n\
         setup: [{}]",
        set_by_setup.join(", ")
    ));
    let steps = rondo_saying("{{a}} {{b}} {{c}} {{d}} {{e}} {{f}}");
    project.write(
        "a.yaml",
        format!("keys: {{d: rondo, e: rondo, f: rondo}}\ndata: [{{e: row, f: row}}]\n{steps}"),
    );
    project.run(&["play", "--profile=ci", "-e", "f=flag"]).exits(0);
    assert_eq!(project.texts().last().unwrap(), "project profile setup rondo row flag");
}

fn with_profiles() -> Project {
    let profiles = "profiles: {staging: {keys: {region: us}}, ci: {keys: {region: ap}}}";
    let project = project_with(&format!("{OWN_SERVER}keys: {{region: eu}}\n{profiles}"));
    project.write("a.yaml", rondo_saying("{{region}}"));
    project
}

#[test]
fn the_flag_chooses_the_profile_and_else_the_environment() {
    for (variable, args, region) in [
        ("", &["play"][..], "eu"),
        ("staging", &["play"], "us"),
        ("staging", &["play", "--profile=ci"], "ap"),
    ] {
        let project = with_profiles().env("OCARINA_PROFILE", variable);
        project.run(args).exits(0);
        assert_eq!(project.texts(), [region]);
    }
}

#[test]
fn an_unknown_profile_is_refused() {
    with_profiles().run(&["play", "--profile=stagin"]).exits(2).says(&["did you mean `staging`?"]);
    let project = with_profiles().env("OCARINA_PROFILE", "production");
    project.run(&["play"]).exits(2).says(&["no profile `production`", "OCARINA_PROFILE names it"]);
}

#[test]
fn without_a_project_the_flag_is_refused_and_the_variable_is_harmless() {
    let project = Project::new().env("OCARINA_PROFILE", "staging");
    project.passes("- {tool: count}");
    project.run(&["play", "rondo.yaml", "--profile=staging"]).exits(2).says(&["needs a project"]);
}

#[test]
fn a_profiles_server_replaces_the_whole_of_the_projects() {
    let server = |env| format!("servers: {{app: {{command: '{}', env: {{{env}}}}}}}", *FAULTY_SERVER);
    let project =
        project_with(&format!("{}\nprofiles: {{ci: {{{}}}}}", server("OLD: here"), server("NEW: here")));
    let steps = "
        rondo:
          - {tool: env, args: {name: NEW}, expect: {equals: here}}
          - {tool: env, args: {name: OLD}, expect: {equals: unset}}";
    project.play_with(steps, &["--profile=ci"]).exits(0);
    project.play(steps).exits(1);
}

#[test]
fn a_projects_secrets_are_masked_in_its_rondos_and_their_reports() {
    let setup = "setup: [{tool: env, args: {name: SESSION}, echo: session}]";
    let yaml = format!("{OWN_SERVER}keys: {{token: k3y-9f2a7c}}\nsecrets: [token, session]\n{setup}");
    let project = project_with(&yaml).env("SESSION", "s3ss-41d8e0");
    project.write(
        "a.yaml",
        "rondo: [{tool: text, args: {text: '{{token}} {{session}}'}, expect: {equals: no}}]",
    );
    let run = project.run(&["play", "--report=junit=results.xml"]).exits(1).says(&["*** ***"]);
    assert_eq!(project.texts(), ["k3y-9f2a7c s3ss-41d8e0"]);
    let written = run.all_output() + &project.read("results.xml");
    assert!(!written.contains("9f2a7c") && !written.contains("41d8e0"), "{written}");
}

#[test]
fn a_projects_timeout_is_the_default_of_its_rondos() {
    let project = project_with(&format!("{OWN_SERVER}timeout: 30ms"));
    project.play("rondo: [{tool: stall}]").exits(1).says(&["timed out after 30ms"]);
    project.play("timeout: 40ms\nrondo: [{tool: stall}]").exits(1).says(&["timed out after 40ms"]);
}

#[test]
fn a_projects_plugin_serves_a_rondo_in_another_folder() {
    let plugins = "plugins: [{source: frozen.wasm, allow: {env: [], read: [], write: [], http: []}}]";
    let project = project_with(OWN_SERVER);
    project.write("frozen.wasm", FROZEN_WASM);
    project.write("tests/a.yaml", format!("rondo: [{{try: [sleep, 1]}}, {}]", say("after")));
    project.run(&["play"]).exits(2).says(&["`try`"]);

    project.write("ocarina.yaml", format!("{OWN_SERVER}{plugins}")).run(&["play"]).exits(0);
    assert_eq!(project.texts(), ["after"]);
}
