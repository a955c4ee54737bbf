//! Follows the tutorial and the recipes as a reader would, one code block after another.
//!
//! A block must be one of these two kinds. Any other block fails the test.
//!
//! - A file: a `yaml`, `json`, `csv` or `ini` block. The paragraph above it ends with the file's
//!   path in backticks, and a colon.
//! - A transcript: a `console` block. A line that starts with `$ ` is a command, and the lines below
//!   it are its exact output. A command that fails must be followed by `echo $?`.

use serde_yaml::Value as Yaml;

use super::markdown::{CodeBlock, code_blocks, read};
use super::terminal::{Terminal, normalize};
use crate::project::{CHECKOUT, Run};

const SHOW_EXIT_CODE: &str = "echo $?";

#[test]
fn the_tutorial_leads_from_an_empty_folder_to_a_passing_job() {
    let terminal = follow(&code_blocks("docs/tutorial.md"));

    let steps = workflow_steps(&terminal, ".github/workflows/mcp.yml");
    let [checkout, ocarina_step, lock_step] = steps.as_slice() else {
        panic!("this test can run only a checkout, Ocarina's action and one command");
    };
    assert!(checkout["uses"].as_str().unwrap().starts_with("actions/checkout@"));

    let job = run_action(&terminal, ocarina_step);
    job.exits(0)
        .says(&["ocarina.yaml › setup", "tests/tools.yaml", "tests/tasks.yaml"])
        .never_says("warning");
    assert!(terminal.project.read("results.xml").contains("<testcase"));
    assert!(!terminal.project.read("summary.md").is_empty());

    let check =
        Run::from(terminal.project.command_in(lock_step["run"].as_str().unwrap(), &[]).output().unwrap());
    check.exits(0).says(&["Nothing in ocarina.lock has changed"]);
}

#[test]
fn every_recipe_works_in_an_empty_folder() {
    let blocks = code_blocks("docs/recipes.md");
    let recipes: Vec<&[CodeBlock]> = blocks.chunk_by(|block, next| block.section == next.section).collect();
    let headings = read("docs/recipes.md").matches("\n## ").count();
    assert_eq!(recipes.len(), headings, "each recipe needs a heading and a code block");

    for recipe in recipes {
        let last = recipe.last().unwrap();
        assert_eq!(last.language, "console", "{}: no command uses this file", last.location);
        follow(recipe);
    }
}

#[test]
#[should_panic(expected = "neither a file nor a transcript")]
fn a_block_of_an_unknown_kind_fails() {
    follow(&[made_up_block("sh", "ocarina --version\n")]);
}

#[test]
#[should_panic(expected = "must end with the file's path")]
fn a_file_without_a_path_fails() {
    follow(&[made_up_block("yaml", "server: demo\n")]);
}

#[test]
#[should_panic(expected = "printed something else")]
fn a_wrong_output_fails() {
    follow(&[made_up_block("console", "$ echo one\ntwo\n")]);
}

#[test]
#[should_panic(expected = "does not show the exit code")]
fn a_failure_that_the_page_hides_fails() {
    follow(&[made_up_block("console", "$ false\n$ true\n")]);
}

fn made_up_block(language: &str, text: &str) -> CodeBlock {
    CodeBlock {
        location: "page.md:1".to_owned(),
        section: String::new(),
        introduction: "Try this:".to_owned(),
        language: language.to_owned(),
        text: text.to_owned(),
    }
}

/// Saves each file and runs each transcript, in a new folder.
fn follow(blocks: &[CodeBlock]) -> Terminal {
    let mut terminal = Terminal::in_empty_folder();
    for block in blocks {
        match block.language.as_str() {
            "yaml" | "json" | "csv" | "ini" => {
                terminal.project.write(file_path(block), &block.text);
            }
            "console" => check_transcript(&mut terminal, block),
            other => panic!("{}: a `{other}` block is neither a file nor a transcript", block.location),
        }
    }
    terminal
}

fn file_path(block: &CodeBlock) -> &str {
    let Some((_, path)) = block.introduction.strip_suffix("`:").and_then(|text| text.rsplit_once('`')) else {
        panic!("{}: the paragraph above must end with the file's path and a colon", block.location);
    };
    path
}

fn check_transcript(terminal: &mut Terminal, block: &CodeBlock) {
    let location = &block.location;
    let commands = parse_transcript(block);
    for (index, command) in commands.iter().enumerate() {
        let line = command.line;
        let output = terminal.run(line);
        assert!(
            normalize(&output) == normalize(&command.output),
            "{location}: `{line}` printed something else.\nThe page has:\n{}\nIt printed:\n{output}",
            command.output
        );
        if terminal.last_exit_code() != 0 {
            let next_line = commands.get(index + 1).map(|next| next.line);
            assert!(
                next_line == Some(SHOW_EXIT_CODE),
                "{location}: `{line}` failed, and the page does not show the exit code"
            );
        }
    }
}

struct ShownCommand<'a> {
    line: &'a str,
    output: String,
}

fn parse_transcript(block: &CodeBlock) -> Vec<ShownCommand<'_>> {
    assert!(block.text.starts_with("$ "), "{}: a transcript must start with a command", block.location);
    let mut commands = Vec::new();
    for line in block.text.lines() {
        if let Some(line) = line.strip_prefix("$ ") {
            commands.push(ShownCommand { line, output: String::new() });
        } else if let Some(command) = commands.last_mut() {
            command.output.push_str(line);
            command.output.push('\n');
        }
    }
    commands
}

/// The steps of a workflow's only job.
fn workflow_steps(terminal: &Terminal, path: &str) -> Vec<Yaml> {
    let workflow: Yaml = serde_yaml::from_str(&terminal.project.read(path)).unwrap();
    assert!(!workflow["on"].is_null(), "nothing starts the workflow");
    let jobs: Vec<&Yaml> = workflow["jobs"].as_mapping().unwrap().values().collect();
    let [job] = jobs[..] else { panic!("this test can run only one job") };
    assert!(job["runs-on"].is_string(), "the job has no runner");
    job["steps"].as_sequence().unwrap().clone()
}

/// Runs the step of a workflow that uses Ocarina's action.
///
/// The terminal's folder is the checkout, and the binary under test is the installed Ocarina. So
/// only the action's last step, which plays the rondos, has to run.
fn run_action(terminal: &Terminal, ocarina_step: &Yaml) -> Run {
    assert!(ocarina_step["uses"].as_str().unwrap().starts_with("OWNER/ocarina@"));

    let action: Yaml = serde_yaml::from_str(&read("action.yml")).unwrap();
    let inputs = &ocarina_step["with"];
    for name in inputs.as_mapping().unwrap().keys() {
        assert!(action["inputs"].get(name).is_some(), "action.yml has no input {name:?}");
    }

    let play_step = action["runs"]["steps"].as_sequence().unwrap().last().unwrap();
    let mut command = terminal.project.command_in(play_step["run"].as_str().unwrap(), &[]);
    command.env("GITHUB_ACTION_PATH", CHECKOUT);
    command.env("GITHUB_STEP_SUMMARY", terminal.project.path("summary.md"));
    for (variable, expression) in play_step["env"].as_mapping().unwrap() {
        let input = expression.as_str().unwrap().trim_start_matches("${{ inputs.").trim_end_matches(" }}");
        let value = inputs.get(input).or(action["inputs"][input].get("default"));
        let value = value.unwrap_or_else(|| panic!("the workflow lacks the required input `{input}`"));
        command.env(variable.as_str().unwrap(), value.as_str().unwrap());
    }
    command.output().unwrap().into()
}
