//! Files that release 0.1.0 wrote must work with every later version.
//!
//! The files are in `tests/fixtures/release-0.1.0`, and are never rewritten. Each is also tested with
//! a changed copy, which shows that Ocarina really reads it.

use std::fs;
use std::path::Path;

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::auth::{store_login, tokens_sent};
use crate::plugins::{FROZEN_WASM, frozen_rondo, project_with_frozen};
use crate::project::{Background, CHECKOUT, Project, Run};

const RONDO: &str = "rondo.yaml";
const MOTIF: &str = "motifs/add-task.yaml";
const LOCK: &str = "rondo.yaml.lock";
const CASSETTE: &str = "cassette.jsonl";
const LOGIN: &str = "tokens/69d4855065ea8e10ea5e7147a2c59d6312a472af31be8729a296312a6d168252.json";

/// The address that the login's server had.
const LOGIN_ORIGIN: &str = "http://127.0.0.1:38387";

fn fixture(name: &str) -> String {
    fs::read_to_string(Path::new(CHECKOUT).join("tests/fixtures/release-0.1.0").join(name)).unwrap()
}

/// A copy of the files, in which each of the rondo's servers is a mock that serves the cassette.
fn released_project() -> Project {
    let project = Project::new();
    for name in [RONDO, MOTIF, LOCK, CASSETTE] {
        project.write(name, fixture(name));
    }
    let ocarina = env!("CARGO_BIN_EXE_ocarina");
    let mock = |server: &str| json!({ "command": ocarina, "args": ["mock", CASSETTE, "--server", server] });
    let servers = json!({ "tasks": mock("tasks"), "desk": mock("desk") });
    project.write(".mcp.json", json!({ "mcpServers": servers }).to_string());
    project
}

/// The same, with each `old` in one file replaced by `new`.
#[track_caller]
fn tampered_project(name: &str, old: &str, new: &str) -> Project {
    let project = released_project();
    let text = project.read(name);
    assert!(text.contains(old), "{old:?} is not in {name}");
    project.write(name, text.replace(old, new));
    project
}

fn replay(project: &Project, flags: &[&str]) -> Run {
    project.run(&[&["play", RONDO, "--replay", CASSETTE], flags].concat())
}

/// Starts a server, and stores `login` with that server's port in place of the original one.
fn server_with_login(project: &Project, login: &str) -> (Background, String) {
    let (server, origin) = project.http_server(&[]);
    let url = format!("{origin}/protected");
    store_login(project, &url, &login.replace(LOGIN_ORIGIN, &origin));
    (server, url)
}

/// The bodies of the requests that the OAuth server's token endpoint got.
fn token_requests(project: &Project) -> Vec<String> {
    let messages = project.received();
    let forms = messages.iter().filter_map(|message| message["form"].as_str());
    forms.filter(|form| form.contains("grant_type=")).map(str::to_owned).collect()
}

#[test]
fn the_files_are_never_rewritten() {
    for (name, sha256) in [
        (RONDO, "4409c79b64de38e5f100c51786f3fa9dce14f35b2d389a294df4b1a90f596029"),
        (MOTIF, "834f162620ed16f964c63b5a96193bc9040822b61352e6e37f551561834383eb"),
        (LOCK, "17b39df7e327b1280410873c8486d2cff17c15bec88257ca130f6e1d297fd9e5"),
        (CASSETTE, "e23e99b516321296045774b93e92901ec8ea3fbde123b82d35a29609243e4ec9"),
        (LOGIN, "679032af08c03d389462d9b59e7201dc6021665197fee2292e7cf641bd94cad5"),
    ] {
        assert_eq!(format!("{:x}", Sha256::digest(fixture(name))), sha256, "{name}");
    }
    assert_eq!(
        format!("{:x}", Sha256::digest(FROZEN_WASM)),
        "1f2c87eed5e51494b5dc5020505b684bd11cd4aa1f6b7c5df4433becbf98a8a0",
        "frozen.wasm"
    );
}

#[test]
fn the_snapshots_match_the_replayed_cassette() {
    let project = released_project();
    replay(&project, &["--snapshot"]).exits(0).says(&["11 passed", "2/3 firing"]).never_says("warning");
}

#[test]
fn update_leaves_the_snapshots_as_they_are() {
    let project = released_project();
    replay(&project, &["--update"]).exits(0).says(&["No `result` was changed"]);
    for name in [RONDO, MOTIF] {
        assert_eq!(project.read(name), fixture(name));
    }
}

#[test]
fn a_changed_snapshot_fails() {
    for (name, old, new) in [
        (RONDO, "- [x] Buy clay\n          -", "- [ ] Buy clay\n          -"),
        (RONDO, r#""weight":1.50"#, r#""weight":2"#),
        (RONDO, "mask: [uuid, timestamp]", "mask: [uuid]"),
        (RONDO, "ignore: [.heat], ", ""),
        (MOTIF, r#""id":2"#, r#""id":3"#),
    ] {
        let project = tampered_project(name, old, new);
        replay(&project, &["--snapshot"]).exits(1).says(&["differs from its snapshot"]);
    }
}

#[test]
fn a_changed_cassette_fails() {
    for (old, new, message) in [
        ("there is no task 99", "gone", "differs from its snapshot"),
        (r#"{"id":99}"#, r#"{"id":98}"#, "no recording of this request"),
    ] {
        replay(&tampered_project(CASSETTE, old, new), &["--snapshot"]).exits(1).says(&[message]);
    }
}

#[test]
fn the_mock_serves_the_cassette() {
    released_project()
        .run(&["play", RONDO, "--snapshot", "--skip-tags=replay-only"])
        .exits(0)
        .says(&["10 passed"]);
}

#[test]
fn the_lock_matches_the_servers_in_the_cassette() {
    let project = released_project();
    let report = project.run(&["lock", "--check", RONDO, "--output=json"]).exits(0).json();
    assert_eq!(report["changes"], json!([]));
    project.run(&["validate", "--offline", RONDO]).exits(0).says(&["against its lock file"]);
}

#[test]
fn a_changed_lock_fails() {
    for (old, new, path) in [
        ("Adds a task and returns it", "Adds a task", "tools.add_task.description"),
        (r#""readOnlyHint": true"#, r#""readOnlyHint": false"#, "tools.get_task.annotations.readOnlyHint"),
    ] {
        let project = tampered_project(LOCK, old, new);
        let report = project.run(&["lock", "--check", RONDO, "--output=json"]).exits(1).json();
        let changes = report["changes"].as_array().unwrap();
        assert!(changes.iter().any(|change| change["path"] == path), "{report:#}");
    }
    tampered_project(LOCK, r#""add_task": {"#, r#""add_item": {"#)
        .run(&["validate", "--offline", RONDO])
        .exits(1)
        .says(&["no tool `tasks.add_task`"]);
}

#[test]
fn the_login_sends_its_access_token_and_then_uses_its_refresh_token() {
    let project = Project::new();
    let (_server, url) = server_with_login(&project, &fixture(LOGIN));
    // The server takes each token for two calls.
    project.passes(&format!("server: {{url: '{url}'}}\nrondo: [{{tool: count, loop: [1, 2, 3]}}]"));
    let client = "Basic cmVsZWFzZTptYWRlLWZvci10ZXN0cw==";
    assert_eq!(tokens_sent(&project), ["Bearer t0", client, "Bearer t2"]);
    let [refresh] = token_requests(&project).try_into().unwrap();
    assert!(refresh.contains("refresh_token=refresh-from-login"), "{refresh}");
}

#[test]
fn the_login_is_refreshed_first_once_it_has_expired() {
    let mut login: Json = serde_json::from_str(&fixture(LOGIN)).unwrap();
    assert!(login["expires_at"].is_u64());
    login["expires_at"] = json!(1);
    let project = Project::new();
    let (_server, url) = server_with_login(&project, &login.to_string());
    project.run(&["hum", &url, "--", "count"]).exits(0);
    assert!(tokens_sent(&project)[0].starts_with("Basic "));
    assert_eq!(token_requests(&project).len(), 1);
}

#[test]
fn a_changed_login_is_refused_by_the_server() {
    let mut login: Json = serde_json::from_str(&fixture(LOGIN)).unwrap();
    login["access_token"] = json!("forged");
    login["refresh_token"] = Json::Null;
    let project = Project::new();
    let (_server, url) = server_with_login(&project, &login.to_string());
    project.run(&["hum", &url, "--", "count"]).exits(3).says(&["the login has expired or was withdrawn"]);
    assert_eq!(tokens_sent(&project), ["Bearer forged"]);
}

/// `logout` connects to nothing, so this test can keep the file's name and its original port.
#[test]
#[cfg(unix)]
fn the_login_is_found_under_its_file_name() {
    let project = Project::new();
    let path = format!("home/.local/share/ocarina/{LOGIN}");
    project.write(&path, fixture(LOGIN));
    project.run(&["logout", &format!("{LOGIN_ORIGIN}/protected")]).exits(0).says(&["Logged out"]);
    assert!(!project.path(&path).exists());
}

/// Between them, the steps use every function of version 1.0.0 of the contract.
#[test]
fn the_plugin_built_against_the_first_contract_works() {
    let steps = [
        "{try: [call, count], expect: {equals: {n: 1}}}",
        "{try: [request, ping], expect: {equals: {}}}",
        "{try: [sleep, 1]}",
        "{try: [set, kept]}",
        "{value: {by: frozen}, expect: {is_variable: kept}}",
        "{value: other, expect: {not: {is_variable: kept}}}",
        "{try: [log, 1]}",
        "{tool: count, grab: [{fact: server}, .name], expect: {equals: faulty}}",
        "{try: [call, exit], ignore_errors: true}",
    ];
    let project = project_with_frozen();
    project.play(&frozen_rondo("", "", &steps.join(", "))).exits(0).says(&[
        "8 passed, 1 handled",
        "│ logged",
        "calling: the server exited",
    ]);
    project.run(&["plugin", "test", "frozen.wasm"]).exits(0).says(&["5 passed"]);
}

#[test]
fn the_plugin_is_refused_if_it_claims_another_contract() {
    let version = regex::bytes::Regex::new(r"(ocarina:plugin/[a-z-]+)@1\.0\.0").unwrap();
    let project = Project::new();
    project.write("frozen.wasm", version.replace_all(FROZEN_WASM, &b"${1}@9.0.0"[..]));
    project.refuses(&frozen_rondo("", "", "{try: [count]}"), &["version 9.0.0 of the plugin contract"]);
}
