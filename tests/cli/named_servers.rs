//! The hosts' config files, `ocarina servers` and `--server`.

use serde_json::json;

use crate::project::{FAULTY_SERVER, Project};

/// Shows the variable `WORD` of the server, which tells what config file it came from.
const SHOW_WORD: &str = "server: named\nrondo: [{tool: env, args: {name: WORD}}]";

fn config(word: &str) -> String {
    json!({ "servers": { "named": { "command": *FAULTY_SERVER, "env": { "WORD": word } } } }).to_string()
}

#[test]
#[cfg(target_os = "linux")]
fn each_hosts_config_file_is_read_in_order_of_precedence() {
    let project = Project::new();
    project
        .write("home/.config/Claude/claude_desktop_config.json", r#"{"preferences": {}}"#)
        .refuses(SHOW_WORD, &["no server is named"]);
    for path in [
        "home/.config/Claude/claude_desktop_config.json",
        "home/.cursor/mcp.json",
        "home/.mcp.json",
        ".cursor/mcp.json",
        ".vscode/mcp.json",
        ".mcp.json",
    ] {
        project
            .write(path, config(&format!("from {path}")))
            .play(SHOW_WORD)
            .exits(0)
            .says(&[&format!("from {path}")]);
    }
    project.write("home/.cursor/mcp.json", "{").refuses(SHOW_WORD, &[".cursor/mcp.json:1"]);
}

#[test]
fn vs_codes_variables_inputs_and_env_file_work() {
    let project = Project::new();
    project
        .write("repo/.git/HEAD", "")
        .write("repo/tests/r.yaml", SHOW_WORD)
        .write("repo/.env", "WORD=dotted");
    let play = |project: &Project, config: &str| {
        project.write("repo/.vscode/mcp.json", config).run(&["play", "repo/tests/r.yaml"])
    };
    play(&project, &config("${workspaceFolderBasename}${/}a")).exits(0).says(&["│ repo/a"]);
    play(
        &project,
        &json!({ "servers": { "named": { "command": *FAULTY_SERVER, "envFile": ".env" } } }).to_string(),
    )
    .exits(0)
    .says(&["dotted"]);
    play(&project, &config("${input:clay-kind}"))
        .exits(2)
        .says(&["set the environment variable `CLAY_KIND`"]);
    play(&project.env("CLAY_KIND", "red"), &config("${input:clay-kind}")).exits(0).says(&["│ red"]);
}

#[test]
fn servers_are_listed_with_their_sources_and_no_secrets() {
    let project = Project::new();
    let servers = json!({
        "db": { "command": "npx", "args": ["-y", "pg-server", "postgres://me:hush@db"], "env": { "KEY": "hush" } },
        "own": { "command": "own-server", "args": ["hush"] },
        "web": { "type": "sse", "url": "https://me:hush@example.com/s/Hush9/v1/sse?key=hush", "headers": { "X-Key": "hush" } },
    });
    project.write(".mcp.json", json!({ "mcpServers": servers }).to_string());
    project.write(".vscode/mcp.json", r#"{"servers": {"db": {"url": "${HOST}/mcp"}}}"#);
    project.run(&["servers"]).exits(0).prints(
        "
        NAME  TRANSPORT  SOURCE                         TARGET
        db    stdio      .mcp.json                      npx -y pg-server … (env: KEY)
        own   stdio      .mcp.json                      own-server …
        web   sse        .mcp.json                      https://example.com/s/…/v1/sse (headers: X-Key)
        db    http       .vscode/mcp.json (overridden)  …
        demo  stdio      built in                       ocarina demo",
        "",
    );
    let listed =
        project.write(".cursor/mcp.json", "{").run(&["servers", "--output=json"]).exits(2).never_says("hush");
    assert_eq!(listed.json()["servers"][3]["overridden"], true);
    listed.says(&[".cursor/mcp.json"]);
}

#[test]
fn server_points_a_rondo_at_a_name_or_a_command() {
    let project = Project::new();
    let rondo = "server: {use: absent, env: {WORD: own}, protocol: 2025-06-18}
rondo: [{tool: env, args: {name: WORD}, expect: {rule: response.server.protocol == '2025-06-18'}}]";
    project.play_with(rondo, &["--server", "default=faulty"]).exits(0).says(&["│ unset"]);
    project
        .play_with(rondo, &["--server", &format!("absent='{}' no-such-quirk", *FAULTY_SERVER)])
        .exits(0)
        .says(&["│ own"]);
    project.play_with("rondo: [tool: count]", &["--server", "default=faulty"]).exits(0);

    let two =
        "servers: {first: demo, second: demo}\nrondo: [tool: list_tasks, {tool: count, server: second}]";
    project.play_with(two, &["--server", "second=faulty"]).exits(0);
    project.play_with(&two.replace("list_tasks", "count"), &["--server", "demo=faulty"]).exits(0);
    project
        .play_with(two, &["--server", "secnd=faulty"])
        .exits(2)
        .says(&["did you mean `second`?", "known: first"]);
    project.play_with(two, &["--server", "default=faulty"]).exits(2).says(&["known: first, demo, second"]);
    project.play_with(two, &["--server", "second=falty"]).exits(2).says(&["did you mean `faulty`?"]);
    project.play_with(two, &["--server", "http://127.0.0.1/?a=b"]).exits(2).says(&["NAME=TARGET"]);
}

#[test]
fn headers_stay_with_their_origin_when_the_url_is_replaced() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    let rondo = format!("server: {{url: '{address}/absent', headers: {{X-Key: k}}}}\nrondo: [tool: count]");
    project.play_with(&rondo, &["--server", &format!("default={address}/json")]).exits(0);
    assert_eq!(project.header_values("x-key"), ["k"]);
    let elsewhere = format!("default={}/json", address.replace("127.0.0.1", "localhost"));
    project.play_with(&rondo, &["--server", &elsewhere]).exits(0).says(&["do not go to http://localhost"]);
    assert_eq!(project.header_values("x-key"), [""]);
}

#[test]
fn a_config_may_have_no_wrapper() {
    let project = Project::new();
    let servers = json!({ "named": { "command": *FAULTY_SERVER, "env": { "WORD": "flat" } } });
    project.write(".mcp.json", servers.to_string()).play(SHOW_WORD).exits(0).says(&["flat"]);
    project.passes("server: demo\nrondo: [tool: list_tasks]");
}

#[test]
fn an_argument_may_read_the_entrys_own_env() {
    let project = Project::new();
    let server = json!({ "command": *FAULTY_SERVER, "args": ["${QUIRK}"], "env": { "QUIRK": "modern" } });
    project
        .write(".mcp.json", json!({ "mcpServers": { "faulty": server } }).to_string())
        .passes("- tool: count");
    assert!(!project.methods().contains(&"initialize".to_owned()));
}

#[test]
#[cfg(unix)]
fn vs_code_starts_a_server_in_its_workspace_and_null_unsets_a_variable() {
    let project = Project::new().env("WORD", "inherited");
    project.write("work/rondo.yaml", SHOW_WORD).write("work/sub/.keep", "").write("home/.keep", "");
    std::os::unix::fs::symlink(&*FAULTY_SERVER, project.path("home/server")).unwrap();
    for (cwd, log) in [(None, "work/pids"), (Some("sub"), "work/sub/pids")] {
        let server = json!({ "command": "~/server", "cwd": cwd, "env": { "WORD": null } });
        project.write("work/.vscode/mcp.json", json!({ "servers": { "named": server } }).to_string());
        project.run(&["play", "work/rondo.yaml"]).exits(0).says(&["unset"]);
        assert!(project.path(log).exists(), "{log}");
    }
}
