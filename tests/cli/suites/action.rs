//! The script behind `action.yml`.

use std::path::Path;
use std::process::Command;

use crate::project::{CHECKOUT, Project, Run};

fn run_action(project: &Project, rondo: &str, args: &str) -> Run {
    let binary_folder = Path::new(env!("CARGO_BIN_EXE_ocarina")).parent().unwrap().display();
    let ocarina = project.command(&[]);
    let mut script = Command::new(format!("{CHECKOUT}/action/play"));
    script
        .envs(ocarina.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .current_dir(project.path(""));
    script
        .env("PATH", format!("{binary_folder}:{}", std::env::var("PATH").unwrap()))
        .env_remove("GITHUB_STEP_SUMMARY");
    script.env("RONDO", rondo).env("ARGS", args).output().unwrap().into()
}

#[test]
fn inputs_are_words_and_never_shell() {
    let project = Project::new();
    project.write(
        "-a $(touch x).yaml",
        "keys: {word: none}\nrondo: [{value: '{{word}}', expect: {not: {equals: bad}}}]",
    );
    run_action(&project, "-a $(touch x).yaml", "").exits(0).says(&["│ none"]);
    run_action(&project, "-a $(touch x).yaml\n", "-v\n-e 'word=`touch x` $HOME; *'")
        .exits(0)
        .says(&["│ `touch x` $HOME; *"]);
    run_action(&project, "-a $(touch x).yaml", "-e word=bad").exits(1).says(&["::error file="]);
    run_action(&project, "-a $(touch x).yaml", "-e 'word=open").exits(2);
    assert!(!project.path("x").exists());
}

#[test]
fn no_input_is_pasted_into_a_script() {
    let action: serde_yaml::Value =
        serde_yaml::from_str(&std::fs::read_to_string(format!("{CHECKOUT}/action.yml")).unwrap()).unwrap();
    let inputs: Vec<_> =
        action["inputs"].as_mapping().unwrap().keys().filter_map(|key| key.as_str()).collect();
    assert_eq!(inputs, ["rondo", "version", "args"]);
    let scripts: Vec<_> = action["runs"]["steps"]
        .as_sequence()
        .unwrap()
        .iter()
        .filter_map(|step| step["run"].as_str())
        .collect();
    assert!(!scripts.is_empty() && scripts.iter().all(|script| !script.contains("${{")));
}
