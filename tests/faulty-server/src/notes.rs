//! The server of the quirk `notes`, in which an audit finds nothing until another quirk adds a fault.
//!
//! Its tools are `search`, which is read-only, and `add_note`. The tools in `catalog.json` replace them.
//!
//! | Quirk | The server |
//! |---|---|
//! | `no-ping` | Has no `ping`. |
//! | `no-version` | Gives its name without a version. |
//! | `any-revision` | Agrees to any revision. |
//! | `any-method` | Gives an empty result for an unknown method. |
//! | `any-cursor` | Ignores a cursor. |
//! | `undeclared` | Does not declare its tools. |
//! | `no-prompts` | Declares prompts, and has no list of them. |
//! | `needs-login` | Has `login`, whose token differs in each process. `search` needs that token. |
//! | `needs-file` | Refuses `search` until the file `ready` exists. |
//!
//! These say what `search` does with an empty query:
//!
//! | Quirk | The server |
//! |---|---|
//! | `crashes` | Exits. |
//! | `breaks` | Exits, and never starts again. |
//! | `hangs` | Does not reply. |
//! | `throws` | Replies with the error -32603, and the text in the variable `THROWN`. |
//! | `prints` | Writes a line of text before its reply. |
//! | `leaks` | Replies with the variable `NOTES_API_KEY`. |

use serde_json::{Value as Json, json};

use crate::server::{error_frame, result_frame, text_result};
use crate::{append_line, has_argument};

/// No server starts while this file exists.
pub const BROKEN_FILE: &str = "broken";

pub fn handle(id: &Json, method: &str, params: &Json, catalog: &Json) -> Vec<String> {
    let result = match method {
        "initialize" => initialize(params),
        "ping" if !has_argument("no-ping") => json!({}),
        "tools/list" if params["cursor"].is_string() && !has_argument("any-cursor") => {
            return vec![error_frame(id, -32602, "no such cursor")];
        }
        "tools/list" => json!({ "tools": catalog["tools"].as_array().cloned().unwrap_or_else(tools) }),
        "tools/call" => return call_tool(id, params),
        _ if method.starts_with("ocarina/") && has_argument("any-method") => json!({}),
        _ => return vec![error_frame(id, -32601, "no such method")],
    };
    vec![result_frame(id, result)]
}

fn initialize(params: &Json) -> Json {
    let mut result = json!({
        "protocolVersion": "2025-11-25",
        "capabilities": { "tools": {} },
        "serverInfo": { "name": "notes", "version": "1" },
    });
    if has_argument("any-revision") {
        result["protocolVersion"] = params["protocolVersion"].clone();
    }
    if has_argument("no-version") {
        result["serverInfo"] = json!({ "name": "notes" });
    }
    if has_argument("undeclared") {
        result["capabilities"] = json!({});
    }
    if has_argument("no-prompts") {
        result["capabilities"]["prompts"] = json!({});
    }
    result
}

/// Every argument is a required string.
fn tools() -> Vec<Json> {
    let tool = |name: &str, arguments: &[&str]| {
        let properties: Json = arguments.iter().map(|name| (*name, json!({ "type": "string" }))).collect();
        json!({
            "name": name,
            "description": "Works on notes.",
            "inputSchema": { "type": "object", "properties": properties, "required": arguments },
            "annotations": { "readOnlyHint": name == "search" },
        })
    };
    if has_argument("needs-login") {
        vec![tool("search", &["token", "query"]), tool("login", &["password"])]
    } else {
        vec![tool("search", &["query"]), tool("add_note", &["text"])]
    }
}

fn call_tool(id: &Json, params: &Json) -> Vec<String> {
    let Some(tool) = tools().into_iter().find(|tool| tool["name"] == params["name"]) else {
        return vec![error_frame(id, -32602, "no such tool")];
    };
    let args = &params["arguments"];
    let mut required = tool["inputSchema"]["required"].as_array().into_iter().flatten();
    let token = format!("tok_{:08}x", std::process::id());
    let refusal = |text: &str| json!({ "content": [{ "type": "text", "text": text }], "isError": true });
    let result = match params["name"].as_str().unwrap_or_default() {
        _ if required.any(|name| !args[name.as_str().unwrap_or_default()].is_string()) => {
            refusal("bad arguments")
        }
        "login" if args["password"] == "open-sesame-42" => {
            text_result(&json!({ "token": token }).to_string())
        }
        "login" => refusal("wrong password"),
        "add_note" => text_result("added"),
        _ if has_argument("needs-login") && args["token"] != token => refusal("log in first"),
        _ if has_argument("needs-file") && !std::path::Path::new("ready").exists() => refusal("no index yet"),
        _ if args["query"] == "" => return search_for_nothing(id),
        _ => text_result("no notes"),
    };
    vec![result_frame(id, result)]
}

fn search_for_nothing(id: &Json) -> Vec<String> {
    let variable = |name| std::env::var(name).unwrap_or_else(|_| "index out of range".to_owned());
    if has_argument("breaks") {
        append_line(BROKEN_FILE, "");
    }
    if has_argument("crashes") || has_argument("breaks") {
        eprintln!("the query is empty");
        std::process::exit(9);
    }
    if has_argument("hangs") {
        return Vec::new();
    }
    if has_argument("throws") {
        return vec![error_frame(id, -32603, &variable("THROWN"))];
    }
    let text = if has_argument("leaks") { variable("NOTES_API_KEY") } else { "no notes".to_owned() };
    let mut frames = vec![result_frame(id, text_result(&text))];
    if has_argument("prints") {
        frames.insert(0, "searching...".to_owned());
    }
    frames
}
