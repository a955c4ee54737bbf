//! The tools. Most of them let a test choose the reply, or a way of giving none.

use std::io::Write;

use serde_json::{Value as Json, json};

use crate::has_argument;
use crate::questions::AskCall;
use crate::server::{Server, error_frame, result_frame, text_result};

/// The tools that take any arguments and have no annotations.
const PLAIN_TOOLS: [&str; 17] = [
    "text",
    "result",
    "frames",
    "count",
    "flaky",
    "stall",
    "exit",
    "add_tool",
    "rows",
    "env",
    "resume",
    "ask",
    "await_file",
    "exit_mid_line",
    "flood",
    "log",
    "http",
];

impl Server {
    /// `mirror` is the one read-only tool. The variable `MIRROR_SCHEMA` sets its input schema.
    pub fn tools(&self) -> Vec<Json> {
        let mut names = PLAIN_TOOLS.to_vec();
        if self.has_added_tool {
            names.push("added");
        }
        if has_argument("extra-tools") {
            names.extend(["meet", "page"]);
        }
        let mut tools: Vec<Json> =
            names.iter().map(|name| json!({ "name": name, "inputSchema": {} })).collect();
        let schema = std::env::var("MIRROR_SCHEMA").unwrap_or_else(|_| "{}".to_owned());
        let schema: Json = serde_json::from_str(&schema).expect("the schema is JSON");
        tools.push(
            json!({ "name": "mirror", "inputSchema": schema, "annotations": { "readOnlyHint": true } }),
        );
        tools
    }

    /// Returns the frames to send back, which may be none.
    pub fn call_tool(&mut self, id: &Json, params: &Json) -> Vec<String> {
        let args = &params["arguments"];
        let string_arg = |key: &str| args[key].as_str().unwrap_or_default();
        let number_arg = |key: &str| args[key].as_u64();
        self.calls += 1;
        let result = match params["name"].as_str().unwrap_or_default() {
            "mirror" | "added" => text_result(&args.to_string()),
            "text" => text_result(string_arg("text")),
            "result" => args.clone(),
            // Each line of `text` is sent as it is, with the request's id in place of `$ID`.
            "frames" => {
                return string_arg("text").lines().map(|line| line.replace("$ID", &id.to_string())).collect();
            }
            // The entry of `pages` whose index is the `cursor`, as a number or as text.
            "page" => {
                let index = number_arg("cursor").or(string_arg("cursor").parse().ok()).unwrap_or(0);
                text_result(&args["pages"][index as usize].to_string())
            }
            "count" => text_result(&json!({ "n": self.calls }).to_string()),
            "flaky" if self.calls <= number_arg("failures").unwrap_or(0) => {
                json!({ "content": [{ "type": "text", "text": "not yet" }], "isError": true })
            }
            "flaky" => text_result("at last"),
            "ask" => return vec![self.ask(id, params)],
            "await_file" => {
                while !std::path::Path::new(string_arg("name")).exists() {
                    std::thread::sleep(std::time::Duration::from_millis(10));
                }
                text_result("it is there")
            }
            "stall" => return Vec::new(),
            "exit_mid_line" => {
                print!("{}", string_arg("text").replace("$ID", &id.to_string()));
                std::io::stdout().flush().ok();
                std::process::exit(9);
            }
            // One line that never ends.
            "flood" => {
                std::io::copy(&mut std::io::repeat(b'x'), &mut std::io::stdout()).ok();
                return Vec::new();
            }
            "exit" => {
                let line = format!("{}\n", string_arg("stderr"));
                eprint!("{}", line.repeat(number_arg("times").unwrap_or(1) as usize));
                std::process::exit(9);
            }
            "log" => {
                let line = format!("logged {}\n", string_arg("text"));
                eprint!("{}", line.repeat(number_arg("times").unwrap_or(1) as usize));
                text_result("done")
            }
            "add_tool" => {
                self.has_added_tool = true;
                text_result("added")
            }
            "rows" => {
                let rows = vec!["x".repeat(1000); number_arg("count").unwrap_or(0) as usize];
                text_result(&json!(rows).to_string())
            }
            "env" => text_result(&std::env::var(string_arg("name")).unwrap_or_else(|_| "unset".to_owned())),
            "resume" if params["requestState"].is_null() => {
                json!({ "resultType": "input_required", "requestState": "halfway" })
            }
            "resume" => text_result(&format!("resumed from {}", params["requestState"])),
            _ => return vec![error_frame(id, -32602, "no such tool")],
        };
        vec![result_frame(id, result)]
    }

    fn ask(&mut self, id: &Json, params: &Json) -> String {
        let call = AskCall::new(id, params, self.calls);
        if has_argument("modern") {
            return call.ask_all_at_once(params);
        }
        let frame = call.next_frame();
        self.ask_call = Some(call);
        frame
    }
}
