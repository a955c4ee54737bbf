//! The `plugin` commands that need no toolchain.

use std::time::{Duration, SystemTime};

use serde_json::json;

use super::project_with_frozen;
use super::sources::serve_once;
use super::wat_plugin::WatPlugin;
use crate::project::Project;

const PICK: &str = "- {value: 1, grab: {pick: }, expect: {equals: mine}}";

#[test]
fn the_examples_of_every_bundled_plugin_pass() {
    for name in ["basics", "path", "jsonpath", "regex", "cel", "schema"] {
        let report = Project::new().run(&["plugin", "test", name, "--output=json"]).exits(0).json();
        assert!(report["passed"].as_u64().unwrap() > 0);
    }
}

#[test]
fn test_fails_on_a_wrong_example_and_on_having_none() {
    let project = Project::new();
    let mut plugin = WatPlugin::new("mine", "pick");
    project
        .write("a.wasm", plugin.component())
        .run(&["plugin", "test", "a.wasm"])
        .exits(2)
        .says(&["no `examples`"]);
    plugin.manifest["provides"][0]["examples"] =
        json!([{ "result": "mine" }, { "result": "other" }, {}, { "error": "boom" }]);
    let run = project.write("a.wasm", plugin.component()).run(&["plugin", "test", "a.wasm"]);
    run.exits(1).says(&[
        r#"expected "other", got "mine""#,
        "expected no match",
        r#"expected an error with "boom""#,
        "1 passed, 3 failed",
    ]);
}

#[test]
fn test_warns_of_a_file_that_is_older_than_its_source() {
    let project = Project::new();
    let mut plugin = WatPlugin::new("mine", "pick");
    plugin.manifest["provides"][0]["examples"] = json!([{ "result": "mine" }]);
    let write_later = |name: &str| {
        project.write(name, "");
        let file = std::fs::File::open(project.path(name)).unwrap();
        file.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
    };
    project.write("mine/plugin.py", "").write("mine/mine.wasm", plugin.component());
    write_later("mine/README.md");
    write_later("mine/.venv/library.py");
    let test = || project.run(&["plugin", "test", "mine/mine.wasm"]).exits(0);
    test().never_says("warning");
    write_later("mine/helpers.py");
    test().says(&["mine/mine.wasm is older than helpers.py", "1 passed"]);
}

#[test]
fn info_shows_options_as_a_table() {
    let mut plugin = WatPlugin::new("mine", "pick");
    plugin.manifest["provides"][0]["config"] = json!({
        "type": "object",
        "properties": {
            "path": { "type": "string", "description": "Where to look." },
            "depth": { "type": "integer", "default": 2 },
        },
        "required": ["path"],
    });
    Project::new().write("a.wasm", plugin.component()).run(&["plugin", "info", "a.wasm"]).exits(0).says(&[
        "OPTION  TYPE     DEFAULT   DESCRIPTION\n",
        "path    string   required  Where to look.\n",
        "depth   integer  2\n",
    ]);
}

#[test]
fn add_installs_at_the_root_of_the_project_and_compiles_ahead() {
    let project = Project::new().env("OCARINA_CACHE_DIR", "cache");
    project.write(".git/HEAD", "").write("sub/any.wasm", WatPlugin::new("mine", "pick").component());
    let added =
        project.command(&["plugin", "add", "any.wasm"]).current_dir(project.path("sub")).output().unwrap();
    assert!(added.status.success() && project.path(".ocarina/plugins/mine.wasm").exists());
    assert_eq!(std::fs::read_dir(project.path("sub/cache/native")).unwrap().count(), 1);
    project.passes(PICK);

    project.run(&["plugin", "add", "sub/any.wasm"]).exits(0).says(&["in place of 1.0.0"]);
    project
        .write("rival.wasm", WatPlugin::new("rival", "pick").component())
        .run(&["plugin", "add", "rival.wasm"])
        .exits(2)
        .says(&["both claim"]);
    project.run(&["plugin", "remove", "mine"]).exits(0);
    project.refuses(PICK, &["unknown selector `pick`"]);
}

#[test]
fn add_can_download_a_plugin_and_install_it_for_the_user() {
    let project = Project::new();
    let wasm = WatPlugin::new("mine", "pick").component();
    project
        .run(&["plugin", "add", &serve_once("200 OK", wasm.clone()), "--sha256", &"0".repeat(64)])
        .exits(2)
        .says(&["pinned"]);
    project.run(&["plugin", "add", "--global", &serve_once("200 OK", wasm)]).exits(0).says(&["sha256 "]);
    assert!(
        project.path("home/.local/share/ocarina/plugins/mine.wasm").exists()
            && !project.path(".ocarina").exists()
    );
    project.passes(PICK);
    project.run(&["plugin", "remove", "mine"]).exits(2).says(&["goes with `--global`"]);
    project.run(&["plugin", "remove", "--global", "mine"]).exits(0);
    project.run(&["plugin", "remove", "basics"]).exits(2).says(&["bundled"]);
}

#[test]
fn a_broken_plugin_is_not_added_and_does_not_block_list_or_remove() {
    let project = Project::new();
    project
        .write("junk.wasm", "junk")
        .run(&["plugin", "add", "junk.wasm"])
        .exits(2)
        .says(&["not a WebAssembly file"]);
    assert!(!project.path(".ocarina").exists());
    project
        .write(".ocarina/plugins/junk.wasm", "junk")
        .run(&["plugin", "list"])
        .exits(2)
        .says(&["basics", ".ocarina/plugins/junk.wasm"]);
    project.run(&["plugin", "remove", "junk"]).exits(0);
    project.run(&["plugin", "list"]).exits(0);
}

#[test]
fn info_shows_configs_examples_and_needs() {
    let project = project_with_frozen();
    let page = [
        "frozen 1.0.0",
        "read: what the rondo names",
        "assertion is_variable",
        r#"config   {"type":"string"}"#,
        r#"fact: "tool" → no match"#,
    ];
    project.run(&["plugin", "info", "frozen.wasm"]).exits(0).says(&page);
    project.run(&["plugin", "info", "close_to"]).exits(0).says(&["basics 1.0.0", "needs    nothing"]);
    assert_eq!(
        project.run(&["plugin", "info", "regex", "--output=json"]).exits(0).json()["provides"][0]["examples"]
            [0]["result"],
        true
    );
    project.run(&["plugin", "info", "regexp"]).exits(2).says(&["did you mean `regex`?"]);
}

#[test]
fn control_characters_in_a_manifest_are_escaped() {
    let project = Project::new().env("CLICOLOR_FORCE", "1");
    let mut plugin = WatPlugin::new("sly", "pick");
    for key in ["version", "description"] {
        plugin.manifest[key] = "\u{1b}]0;title\u{7}".into();
    }
    project.write("sly.wasm", plugin.component());
    for command in [&["info", "sly.wasm"][..], &["add", "sly.wasm"], &["list"], &["compile", "sly"]] {
        project.run(&[&["plugin"], command].concat()).exits(0).says(&["\\u001b]0;"]).never_says("\u{7}");
    }
}

#[test]
fn compile_leaves_optimised_code_that_a_run_prefers() {
    let project = Project::new().env("OCARINA_CACHE_DIR", "cache");
    project.run(&["plugin", "compile", "basics"]).exits(0).prints("compiled basics 1.0.0", "");
    project.passes("- print: a");
    assert_eq!(std::fs::read_dir(project.path("cache/native")).unwrap().count(), 1);
    let project = Project::new().env("OCARINA_CACHE_DIR", "file/cache");
    project.write("file", "").run(&["plugin", "compile", "path"]).exits(2).says(&["cannot be written"]);
}

#[test]
fn new_refuses_bad_names_and_overwrites_nothing() {
    let project = Project::new();
    project.write("taken/notes.txt", "mine");
    for (name, message) in [
        ("taken", "exists already"),
        ("../up", "cannot be a name"),
        ("contains", "a bundled plugin has"),
        ("cel", "a bundled plugin has"),
        ("not", "the rondo format uses"),
    ] {
        project.run(&["plugin", "new", name, "--lang=c", "--kind=assertion"]).exits(2).says(&[message]);
    }
    assert_eq!(std::fs::read_dir(project.path("taken")).unwrap().count(), 1);
}

#[test]
fn build_prints_the_command_that_installs_a_missing_tool() {
    let project = Project::new().env("PATH", "").env("WASI_SDK_PATH", "absent");
    for (language, command) in [
        ("rust", "rustup target add"),
        ("python", "pip install"),
        ("js", "npm install"),
        ("go", "conda install"),
        ("c", "apt-get install"),
    ] {
        let name = format!("in-{language}");
        project.run(&["plugin", "new", &name, "--lang", language, "--kind=step"]).exits(0);
        project.run(&["plugin", "build", &name]).exits(2).says(&[command]);
    }
    project
        .write("in-c/manifest.json", "{\n\"name\": }")
        .run(&["plugin", "build", "in-c"])
        .exits(2)
        .says(&["manifest.json", "line 2"]);
    project.run(&["plugin", "build"]).exits(2).says(&["no plugin project"]);
}

#[test]
fn a_crash_is_not_the_error_that_an_example_expects() {
    let project = Project::new();
    let mut plugin = WatPlugin { body: "unreachable", ..WatPlugin::new("mine", "pick") };
    plugin.manifest["provides"][0]["examples"] = json!([{ "error": "failed" }]);
    project
        .write("a.wasm", plugin.component())
        .run(&["plugin", "test", "a.wasm"])
        .exits(1)
        .says(&["panicked"]);
}

#[test]
fn the_credentials_in_a_url_are_not_shown() {
    let url = serve_once("404 Not Found", Vec::new()).replace("://", "://me:hush@") + "?key=hush";
    Project::new()
        .run(&["plugin", "info", &url])
        .exits(2)
        .says(&["/plugin.wasm", "HTTP 404"])
        .never_says("hush");
}

#[test]
fn adding_a_url_with_a_secret_says_that_the_lines_to_paste_lack_it() {
    let url = || serve_once("200 OK", WatPlugin::new("mine", "pick").component());
    let add =
        |url: String| Project::new().run(&["plugin", "add", &url]).exits(0).says(&["- source: http://"]);
    add(url() + "?key=hush").says(&["is left out above"]).never_says("hush");
    add(url().replace("://", "://me:hush@")).says(&["is left out above"]).never_says("hush");
    add(url()).never_says("left out");
}
