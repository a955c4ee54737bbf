//! Plugins built in each language. `tests/plugins/run` installs the toolchains and runs these
//! tests; without the toolchains they fail.

use std::path::Path;

use crate::contract::editor::schema_accepts;
use crate::project::{CHECKOUT, Project, Run};

/// The toolchains keep their own things under the real home folder.
fn workshop() -> Project {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugin-target");
    let project = Project::new()
        .env("HOME", &std::env::var("HOME").unwrap())
        .env("CARGO_TARGET_DIR", target.to_str().unwrap());
    let data = project.path("data-home");
    project.env("XDG_DATA_HOME", data.to_str().unwrap())
}

fn run_in(project: &Project, folder: &str, args: &[&str]) -> Run {
    project.command(args).current_dir(project.path(folder)).output().unwrap().into()
}

fn copy(project: &Project, from: &str, to: &str) {
    let from = Path::new(CHECKOUT).join(from);
    project.write(to, std::fs::read(from).unwrap());
}

fn from_new_to_play(project: &Project, language: &str, kind: &str) {
    let name = format!("{language}-{kind}");
    let wasm = format!("{name}.wasm");
    project.run(&["plugin", "new", &name, "--lang", language, "--kind", kind]).exits(0);
    project.run(&["plugin", "build", &name]).exits(0).never_says("warning");
    run_in(project, &name, &["plugin", "test", &wasm]).exits(0).says(&["2 passed"]);
    run_in(project, &name, &["plugin", "add", &wasm]).exits(0);
    run_in(project, &name, &["play", "example.yaml"]).exits(0).says(&["1 passed"]);
}

fn all_of_the_glue(language: &str, source: &str) {
    let project = workshop();
    // JavaScript has none, and the frozen plugin covers Rust's.
    let has_files = matches!(language, "python" | "go" | "c");
    project.run(&["plugin", "new", "exercise", "--lang", language]).exits(0);
    for file in [source, "manifest.json", "example.yaml"] {
        copy(&project, &format!("tests/plugins/exercise/{file}"), &format!("exercise/{file}"));
    }
    project.write("exercise/data/.keep", "").write("exercise/more/a.txt", "inside");
    project.run(&["plugin", "build", "exercise"]).exits(0);
    let run = project.run(&["play", "exercise/example.yaml", "-e", &format!("has_files={has_files}")]);
    run.exits(0)
        .says(&["│ relaying", "no tool `absent`", "1 handled"])
        .never_says("expected text containing");

    let play = |step: &str| {
        project.play(&format!(
            "plugins: [{{source: exercise/exercise.wasm, allow: {{read: [data, more]}}}}]\nrondo: [{step}]"
        ))
    };
    project.write("data/.keep", "").write("more/.keep", "");
    play("{unwritten: 1}").exits(2).says(&["rondo.yaml:2"]).never_says("failed:");
    if matches!(language, "python" | "js") {
        play("{value: a, expect: {sloppy: 1}}").exits(1).says(&["passed"]).never_says("failed:");
    }
    if has_files {
        play("{read_file: private/a.txt}").exits(1).says(&["may not read private/a.txt"]);
    }
}

/// Builds an example from the files that are committed, and gives the project.
fn example(name: &str, files: &[&str]) -> Project {
    let project = workshop();
    for file in files.iter().chain(&["manifest.json", "example.yaml"]) {
        copy(&project, &format!("examples/plugins/{name}/{file}"), file);
    }
    project.run(&["plugin", "build"]).exits(0);
    project.run(&["plugin", "test", &format!("{name}.wasm")]).exits(0);
    let schema = project.run(&["schema", "example.yaml"]).exits(0).json();
    assert!(schema_accepts(&schema, &project.read("example.yaml")));
    project
}

macro_rules! languages {
    ($($language:ident: $source:literal,)*) => {$(
        mod $language {
            #[test]
            #[ignore = "tests/plugins/run runs it"]
            fn new_build_test_add_and_play() {
                for kind in ["assertion", "selector", "step"] {
                    super::from_new_to_play(&super::workshop(), stringify!($language), kind);
                }
            }

            #[test]
            #[ignore = "tests/plugins/run runs it"]
            fn all_of_the_glue() {
                super::all_of_the_glue(stringify!($language), $source);
            }
        }
    )*};
}

languages! {
    rust: "src/lib.rs",
    python: "plugin.py",
    js: "plugin.js",
    go: "plugin.go",
    c: "plugin.c",
}

#[test]
#[ignore = "tests/plugins/run runs it"]
#[cfg(unix)]
fn rust_without_the_wasi_target() {
    use std::os::unix::fs::PermissionsExt;
    let project = workshop();
    let path = std::env::var("PATH").unwrap();
    project.write(
        "bin/rustc",
        format!(
            "#!/bin/sh\ncase \"$*\" in *wasm32-wasip2*) exit 1;; esac\nPATH='{path}' exec rustc \"$@\"\n"
        ),
    );
    std::fs::set_permissions(project.path("bin/rustc"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{path}", project.path("bin").display());
    let project = project.env("PATH", &path);
    from_new_to_play(&project, "rust", "selector");
    let built = std::fs::read(project.path("rust-selector/rust-selector.wasm")).unwrap();
    assert!(!built.windows(5).any(|window| window == b"wasi:"));
}

#[test]
#[ignore = "tests/plugins/run runs it"]
fn the_semver_markdown_and_paginate_examples() {
    for (name, files) in
        [("semver", &["plugin.c"][..]), ("markdown", &["plugin.js"]), ("paginate", &["plugin.go", "go.mod"])]
    {
        example(name, files).run(&["play", "example.yaml"]).exits(0);
    }
}

#[test]
#[ignore = "tests/plugins/run runs it"]
fn the_golden_example() {
    let project = example("golden", &["plugin.py", "expected/tasks.md"]);
    project.run(&["play", "example.yaml"]).exits(0);
    project
        .write("expected/tasks.md", "- [x] Tune\n")
        .run(&["play", "example.yaml"])
        .exits(1)
        .says(&["+- [ ] Practise"]);
    assert_eq!(project.read("actual/tasks.md"), "- [x] Tune\n- [ ] Practise\n");
}

#[test]
#[ignore = "tests/plugins/run runs it"]
fn the_webhook_example() {
    let project = example("webhook", &["src/lib.rs", "Cargo.toml"]).env("WEBHOOK_TOKEN", "t0");
    let (_server, address) = project.http_server(&[]);
    project.run(&["play", "example.yaml", "-e", &format!("url={address}/hook")]).exits(0);
    let [posted] = project.received().try_into().unwrap();
    assert_eq!(
        (&posted["text"], &posted["headers"]["authorization"]),
        (&"Task 1 is added".into(), &"Bearer t0".into())
    );
    let elsewhere = format!("url={}/hook", address.replace("127.0.0.1", "localhost"));
    project.run(&["play", "example.yaml", "-e", &elsewhere]).exits(1).says(&["may not reach localhost"]);
}
