//! The manual and the examples stay true.

use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Parser, Tag};

use crate::project::{CHECKOUT, Project, Run, ocarina, without_times};

fn read(name: &str) -> String {
    fs::read_to_string(Path::new(CHECKOUT).join(name)).unwrap()
}

fn pages() -> Vec<String> {
    let manual = fs::read_dir(Path::new(CHECKOUT).join("docs")).unwrap();
    let manual = manual.map(|page| format!("docs/{}", page.unwrap().file_name().display()));
    manual.chain(["README.md".to_owned()]).collect()
}

fn blocks(language: &str) -> Vec<String> {
    let manual: String = pages().iter().map(|page| read(page)).collect();
    let openings = manual.split(&format!("```{language}\n")).skip(1).map(str::to_owned).collect::<Vec<_>>();
    openings.iter().map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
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
fn every_rondo_in_the_manual_passes_or_is_sound_where_its_server_is_made_up() {
    let rondos = blocks("yaml").into_iter().filter(|block| block.contains("\nrondo:\n"));
    let (on_demo, others): (Vec<_>, Vec<_>) = rondos.partition(|rondo| rondo.contains("server: demo\n"));
    assert!(on_demo.len() >= 6 && !others.is_empty());
    for rondo in on_demo {
        Project::new().play(&rondo).exits(0).never_says("warning");
    }
    for rondo in others {
        Project::new()
            .rondo(&rondo)
            .run(&["validate", "--offline", "rondo.yaml", "-e", "password=a"])
            .exits(0);
    }
}

#[test]
#[cfg(unix)]
fn every_command_in_the_manual_that_needs_only_the_demo_works() {
    let project = Project::new();
    for file in walkdir::WalkDir::new(Path::new(CHECKOUT).join("examples/demo")) {
        let file = file.unwrap().into_path();
        if let Ok(content) = fs::read(&file) {
            project.write(file.strip_prefix(CHECKOUT).unwrap().to_str().unwrap(), content);
        }
    }
    let needs_only_demo =
        |line: &&str| line.starts_with("ocarina ") && (line.contains("demo") || line.contains("first.yaml"));
    let scripts = blocks("sh").concat();
    let commands: Vec<&str> = scripts.lines().filter(needs_only_demo).collect();
    assert!(commands.len() >= 15);
    for command in commands {
        let script = format!("PATH=${{1%/*}}:$PATH; {command}");
        let run = Run::from(project.command_in(&script, &[]).output().unwrap());
        assert_eq!(run.code, Some(0), "{command}\n{}", run.said());
    }
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let anchor = |heading: &str| {
        let kept = |c: char| c.is_alphanumeric() || " -_".contains(c);
        heading.replace(|c| !kept(c), "").trim().replace(' ', "-").to_lowercase()
    };
    for page in pages() {
        for event in Parser::new(&read(&page)) {
            let Event::Start(Tag::Link { dest_url: link, .. }) = event else { continue };
            let (file, wanted) = link.split_once('#').unwrap_or((&link, ""));
            let here = Path::new(CHECKOUT).join(&page);
            let target = if file.is_empty() { here } else { here.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            let is_sound = || target.exists() && (wanted.is_empty() || has_heading());
            assert!(link.starts_with("https://") || is_sound(), "{page}: {link}");
        }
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
