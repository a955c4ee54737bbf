//! `--header`, for a URL on the command line.

use super::{rondo_saying, two_rondos_with_hooks};
use crate::project::Project;

#[test]
fn every_request_of_each_command_has_it() {
    let project = two_rondos_with_hooks();
    let (_server, origin) = project.http_server(&[]);
    let url = format!("{origin}/json");
    let redirect = format!("--server=app={url}");
    for args in [&["play", &redirect][..], &["hum", &url, "--", "count"], &["docs", &url], &["init", &url]] {
        project.run(&[&[args[0], "--header", "X-Team: blue:green"], &args[1..]].concat()).exits(0);
        assert_eq!(project.header_values("x-team"), ["blue:green"], "{args:?}");
    }
}

#[test]
fn init_writes_a_variable_in_place_of_a_credential() {
    let project = Project::new();
    let (_server, origin) = project.http_server(&[]);
    project
        .run(&["init", "--project", "-H", "Authorization: Bearer 0ld-5e9d2a", &format!("{origin}/json")])
        .exits(0);
    assert!(!project.read("ocarina.yaml").contains("5e9d2a"));
    let project = project.env("AUTHORIZATION", "n3w-77b1c4");
    project.run(&["play"]).exits(0);
    assert_eq!(project.header_values("authorization"), ["Bearer n3w-77b1c4"]);
}

#[test]
fn it_is_refused_without_a_url_or_a_colon() {
    let project = Project::new();
    let yaml = format!("server: faulty\n{}", rondo_saying("a"));
    project.play_with(&yaml, &["--header=X-Team:blue"]).exits(2).says(&["is for a URL on the command line"]);

    let (_server, origin) = project.http_server(&[]);
    let run = project.run(&["docs", "--header=Bearer 0ld-5e9d2a", &format!("{origin}/json")]);
    run.exits(2).says(&["`--header` takes NAME:VALUE"]).never_says("5e9d2a");
}
