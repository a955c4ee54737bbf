use std::io::Write;

use serde_json::{Value as Json, json};

use crate::has_quirk;
use crate::interview::Interview;
use crate::server::{Server, error, result};

const NAMES: [&str; 15] = [
    "text",
    "result",
    "frames",
    "count",
    "flaky",
    "stall",
    "exit",
    "grow",
    "rows",
    "env",
    "resume",
    "ask",
    "await_file",
    "break_off",
    "flood",
];

impl Server {
    pub fn tools(&self) -> Vec<Json> {
        let schema = std::env::var("MIRROR_SCHEMA").unwrap_or_else(|_| "{}".to_owned());
        let schema: Json = serde_json::from_str(&schema).expect("the schema is JSON");
        let mirror =
            json!({ "name": "mirror", "inputSchema": schema, "annotations": { "readOnlyHint": true } });
        let names = NAMES.into_iter().chain(self.has_grown.then_some("grown"));
        names.map(|name| json!({ "name": name, "inputSchema": {} })).chain([mirror]).collect()
    }

    pub fn call(&mut self, id: &Json, params: &Json) -> Vec<String> {
        let args = &params["arguments"];
        let text = |text: &str| json!({ "content": [{ "type": "text", "text": text }] });
        let word = |key: &str| args[key].as_str().unwrap_or_default();
        self.calls += 1;
        let reply = match params["name"].as_str().unwrap_or_default() {
            "mirror" | "grown" => text(&args.to_string()),
            "text" => text(word("text")),
            "result" => args.clone(),
            "frames" => {
                return word("text").lines().map(|line| line.replace("$ID", &id.to_string())).collect();
            }
            "count" => text(&json!({ "n": self.calls }).to_string()),
            "flaky" if Some(self.calls) <= args["failures"].as_u64() => {
                json!({ "content": [{ "type": "text", "text": "not yet" }], "isError": true })
            }
            "flaky" => text("at last"),
            "ask" if has_quirk("modern") => return vec![Interview::in_one_go(id, params, self.calls)],
            "ask" => return vec![self.interview.insert(Interview::new(id, params, self.calls)).go_on()],
            "await_file" => {
                while !std::path::Path::new(word("name")).exists() {
                    std::thread::sleep(std::time::Duration::from_millis(10));
                }
                text("it is there")
            }
            "stall" => return Vec::new(),
            "break_off" => {
                print!("{}", word("text").replace("$ID", &id.to_string()));
                std::io::stdout().flush().ok();
                std::process::exit(9);
            }
            "flood" => {
                std::io::copy(&mut std::io::repeat(b'x'), &mut std::io::stdout()).ok();
                return Vec::new();
            }
            "exit" => {
                eprint!(
                    "{}",
                    format!("{}\n", word("saying")).repeat(args["times"].as_u64().unwrap_or(1) as usize)
                );
                std::process::exit(9);
            }
            "grow" => {
                self.has_grown = true;
                text("grown")
            }
            "rows" => text(
                &json!(vec!["x".repeat(1000); args["count"].as_u64().unwrap_or_default() as usize])
                    .to_string(),
            ),
            "env" => text(&std::env::var(word("name")).unwrap_or_else(|_| "unset".to_owned())),
            "resume" if params["requestState"].is_null() => {
                json!({ "resultType": "input_required", "requestState": "halfway" })
            }
            "resume" => text(&format!("resumed from {}", params["requestState"])),
            _ => return vec![error(id, -32602, "no such tool")],
        };
        vec![result(id, reply)]
    }
}
