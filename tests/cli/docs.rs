//! The manual and the examples stay true.

use std::fs;
use std::path::Path;

use crate::project::{CHECKOUT, Project, Run, ocarina, without_times};

fn read(name: &str) -> String {
    fs::read_to_string(Path::new(CHECKOUT).join(name)).unwrap()
}

fn play(example: &str) -> Run {
    ocarina().current_dir(CHECKOUT).args(["play", example]).output().unwrap().into()
}

#[test]
fn the_readme_shows_the_quick_start_and_what_it_prints() {
    let (readme, example) = (read("README.md"), "examples/demo/quickstart.yaml");
    assert!(readme.contains(read(example).split_once('\n').unwrap().1));
    assert!(without_times(&readme).contains(&without_times(&play(example).exits(0).stdout)));
}

#[test]
fn the_control_flow_example_passes() {
    play("examples/demo/control-flow.yaml").exits(0).never_says("skipped");
}

#[test]
fn every_rondo_on_the_demo_server_in_the_manual_passes() {
    let pages = ["docs/rondo.md", "docs/plugins.md"].map(read).concat();
    let blocks = pages.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next());
    let rondos: Vec<&str> = blocks.filter(|block| block.contains("server: demo\n")).collect();
    assert!(rondos.len() >= 3);
    for rondo in rondos {
        Project::new().play(rondo).exits(0);
    }
}

#[test]
fn the_manual_names_all_that_the_bundled_plugins_provide() {
    let page = read("docs/plugins.md");
    let listed = Project::new().run(&["plugin", "list", "--output=json"]).json();
    for entry in
        listed["plugins"].as_array().unwrap().iter().flat_map(|plugin| plugin["provides"].as_array().unwrap())
    {
        assert!(page.contains(&format!("`{}`", entry["name"].as_str().unwrap())), "{}", entry["name"]);
    }
}
