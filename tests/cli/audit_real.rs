//! `ocarina audit` on third-party servers. `tests/real/run` installs the servers and runs these tests.

mod real_servers {
    use std::process::Stdio;

    use serde_json::{Value as Json, json};

    use crate::project::{Project, Run, ocarina};
    use crate::real_servers::installed;

    const SERVERS: [&str; 10] = [
        "npx --yes @modelcontextprotocol/server-everything@2026.8.31 stdio",
        "npx --yes @modelcontextprotocol/server-filesystem@2026.8.31 .",
        "npx --yes @modelcontextprotocol/server-memory@2026.8.31",
        "npx --yes @modelcontextprotocol/server-sequential-thinking@2026.8.31",
        "uvx mcp-server-time@2026.10.19",
        "uvx --with mcp==1.9.0 --with pydantic<2.12 mcp-server-time@0.6.2 --local-timezone UTC",
        "uvx mcp-server-git@2026.10.19",
        "uvx mcp-server-fetch@2026.10.24",
        "uvx mcp-server-motherduck@1.1.0 --db-path :memory: --read-write",
        "uvx --with mcp<2 mcp-server-sqlite@2025.4.25 --db-path shop.db",
    ];

    /// Offers the tools of `tools.json`, and does nothing but log each call and check it with Python's validator.
    const STAND_IN: &str = r#"
import json
import sys
from pathlib import Path

from jsonschema.validators import validator_for

tools = json.loads(Path("tools.json").read_text())
validators = {tool["name"]: validator_for(tool["inputSchema"])(tool["inputSchema"]) for tool in tools}
server = {"name": "stand-in", "version": "1"}
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server},
    "ping": {},
    "tools/list": {"tools": tools},
}
with open("calls.jsonl", "a", buffering=1) as log:
    for request in map(json.loads, sys.stdin):
        params = request.get("params", {})
        result = results.get(request["method"])
        if request["method"] == "tools/call" and params["name"] in validators:
            print(json.dumps(params), file=log)
            is_valid = validators[params["name"]].is_valid(params.get("arguments", {}))
            result = {"content": [], "isError": not is_valid}
        reply = {"error": {"code": -32601, "message": "unknown"}} if result is None else {"result": result}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"#;

    /// Unlike `Project::run`, this leaves `HOME` as it is, where npm and uv have their caches.
    fn run_in(project: &Project, args: &[&str]) -> Run {
        ocarina().current_dir(project.path("")).args(args).output().unwrap().into()
    }

    /// Each server's tools, with the server's number before their names. No tool is called.
    fn real_tools(project: &Project) -> Vec<Json> {
        let listings = SERVERS.map(|server| {
            let mut command = ocarina();
            command.current_dir(project.path("")).args(["docs", "--output=json"]).args(server.split(' '));
            command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
        });
        let mut tools = Vec::new();
        for (number, listing) in listings.into_iter().enumerate() {
            let offer = Run::from(listing.wait_with_output().unwrap()).exits(0).json();
            tools.extend(offer["tools"].as_array().unwrap().iter().map(|tool| {
                json!({
                    "name": format!("s{number}_{}", tool["name"].as_str().unwrap()),
                    "inputSchema": tool["inputSchema"],
                    "annotations": { "readOnlyHint": true },
                })
            }));
        }
        tools
    }

    /// Each finding's severity, rule and target, sorted.
    fn findings_in(report: &Json) -> Vec<String> {
        let describe = |finding: &Json| {
            ["severity", "rule", "target"]
                .map(|key| finding[key].as_str().unwrap())
                .join(" ")
                .trim()
                .to_owned()
        };
        let mut findings: Vec<String> = report["findings"].as_array().unwrap().iter().map(describe).collect();
        findings.sort();
        findings
    }

    #[test]
    #[ignore = "tests/real/run runs it"]
    fn every_real_tool_gets_valid_arguments_that_name_no_real_host() {
        let project = Project::new();
        project.write("tools.json", json!(real_tools(&project)).to_string()).write("stand_in.py", STAND_IN);
        let python = installed("python/bin/python");
        let report =
            run_in(&project, &["audit", "--seed=1", "--runs=3", "--output=json", &python, "stand_in.py"])
                .json();
        let tools = report["tools"].as_array().unwrap();
        assert_eq!(tools.len(), 64);
        let without_valid_call: Vec<&Json> = tools.iter().filter(|tool| tool["succeeded"] == 0).collect();
        assert!(without_valid_call.is_empty(), "{without_valid_call:?}");

        let calls = project.read("calls.jsonl");
        assert!(calls.contains("://example.invalid"));
        for call in calls.lines() {
            assert_eq!(call.matches("://").count(), call.matches("://example.invalid").count(), "{call}");
            // Without `data`, this tool downloads a file from GitHub.
            assert!(!call.contains("gzip-file-as-resource") || call.contains(r#""data""#), "{call}");
        }
    }

    #[test]
    #[ignore = "tests/real/run runs it"]
    fn server_memory_has_one_warning_and_its_rondo_shows_it() {
        let project = Project::new();
        project.write(
            "seed.yaml",
            "server:
  command: npx
  args: [--yes, '@modelcontextprotocol/server-memory@2026.8.31']
  env: {MEMORY_FILE_PATH: '{{temp_dir}}/graph.jsonl'}
rondo: [{tool: read_graph}]
",
        );
        let audit =
            ["audit", "--call=all", "--seed=1", "--runs=3", "--out=found", "--output=json", "seed.yaml"];
        let report = run_in(&project, &audit).exits(0).json();
        assert_eq!(findings_in(&report), ["warning invalid-cursor"]);
        // `add_observations` succeeds only for an entity that another call has made.
        let tools = report["tools"].as_array().unwrap();
        assert!(tools.len() == 9 && tools.iter().all(|tool| tool["succeeded"] != 0), "{tools:?}");
        run_in(&project, &["play", report["findings"][0]["rondo"].as_str().unwrap()]).exits(1);
    }
}
