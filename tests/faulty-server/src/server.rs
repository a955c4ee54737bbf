use serde_json::{Value as Json, json};

use crate::has_quirk;
use crate::interview::Interview;

#[derive(Default)]
pub struct Server {
    pub calls: u64,
    pub polls: u64,
    pub has_grown: bool,
    pub has_forgotten: bool,
    pub interview: Option<Interview>,
    was_probed: bool,
}

pub fn result(id: &Json, result: Json) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "result": result }).to_string()
}

pub fn error(id: &Json, code: i64, message: &str) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }).to_string()
}

impl Server {
    pub fn answer(&mut self, message: &Json) -> Vec<String> {
        if self.was_probed && has_quirk("dies-after-probe") {
            std::process::exit(1);
        }
        let (id, params) = (&message["id"], &message["params"]);
        if let Some(mut interview) = self.interview.take_if(|_| id == "question") {
            let frame = interview.hear(message);
            self.interview = Some(interview);
            return vec![frame];
        }
        let Some(method) = message["method"].as_str().filter(|_| !id.is_null() && !has_quirk("mute")) else {
            return Vec::new();
        };
        let catalog = catalog();
        let reply = match method {
            _ if method.ends_with("/list") && catalog.is_object() => one_a_page(&catalog, method, params),
            "server/discover" if has_quirk("modern") => {
                json!({ "supportedVersions": ["2026-07-28"], "capabilities": {} })
            }
            "server/discover" if has_quirk("dies-after-probe") || has_quirk("ignores-probe") => {
                self.was_probed = true;
                return Vec::new();
            }
            "initialize" if !has_quirk("modern") => {
                let revision =
                    if has_quirk("oldest") { &json!("2024-11-05") } else { &params["protocolVersion"] };
                json!({ "protocolVersion": revision, "capabilities": {}, "instructions": catalog["instructions"], "serverInfo": { "name": "faulty", "version": "1" } })
            }
            "tools/list" if !has_quirk("no-tools") => self.page(params["cursor"].as_str()),
            "tools/call" => return self.call(id, params),
            "tasks/get" => self.poll(params),
            "tasks/cancel" | "tasks/update" | "ping" => json!({}),
            _ => return vec![error(id, -32601, "no such method")],
        };
        vec![result(id, reply)]
    }

    /// With `many-pages`, a hundred empty pages come first, and the cursor of the second is "".
    fn page(&self, cursor: Option<&str>) -> Json {
        let number = cursor.map_or(0, |cursor| cursor.len() + 1);
        if has_quirk("circular-pages") {
            json!({ "tools": [], "nextCursor": "same" })
        } else if has_quirk("many-pages") && number < 100 {
            json!({ "tools": [], "nextCursor": "x".repeat(number) })
        } else {
            json!({ "tools": self.tools() })
        }
    }

    fn poll(&mut self, params: &Json) -> Json {
        self.polls += 1;
        if self.polls < 3 && params["taskId"] == "curious" {
            let question = json!({ "method": "elicitation/create", "params": { "message": "Go on?" } });
            return json!({ "status": "input_required", "pollIntervalMs": 10, "inputRequests": { "q": question } });
        }
        if self.polls < 3 || params["taskId"] == "endless" {
            return json!({ "status": "working", "pollIntervalMs": 10 });
        }
        json!({ "status": "completed", "result": { "content": [{ "type": "text", "text": "task done" }] } })
    }
}

/// The lists and the instructions in `catalog.json`, if there is one, stand in for the usual.
fn catalog() -> Json {
    let text = std::fs::read_to_string("catalog.json").unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

fn one_a_page(catalog: &Json, method: &str, params: &Json) -> Json {
    let key = method.trim_end_matches("/list").replace("s/templates", "Templates");
    let index = params["cursor"].as_str().map_or(0, str::len);
    let next = catalog[&key].get(index + 1).map(|_| "x".repeat(index + 1));
    json!({ &key: catalog[&key].get(index).into_iter().collect::<Vec<_>>(), "nextCursor": next })
}
