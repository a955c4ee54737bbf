//! The replies of the server. Its one tool, `echo`, repeats its text and counts the calls.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: &'a str,
    #[serde(default)]
    params: Params<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Params<'a> {
    protocol_version: &'a str,
    arguments: Arguments<'a>,
}

/// A text with an escape in it cannot be borrowed, and is refused. So no reply needs to escape one.
#[derive(Default, Deserialize)]
struct Arguments<'a> {
    text: &'a str,
}

#[derive(Default)]
pub struct EchoServer {
    calls: u64,
}

impl EchoServer {
    /// A notification has no reply.
    pub fn reply_to(&mut self, message: &[u8]) -> Result<Option<String>> {
        let Request { id, method, params } = serde_json::from_slice(message)?;
        let Some(id) = id else { return Ok(None) };
        let (key, outcome) = match method {
            "tools/call" => {
                self.calls += 1;
                let text =
                    format!(r#"{{\"text\": \"{}\", \"call\": {}}}"#, params.arguments.text, self.calls);
                ("result", format!(r#"{{"content":[{{"type":"text","text":"{text}"}}]}}"#))
            }
            "tools/list" => {
                let schema = json!({ "type": "object", "properties": { "text": { "type": "string" } } });
                ("result", json!({ "tools": [{ "name": "echo", "inputSchema": schema }] }).to_string())
            }
            "initialize" => {
                let result = json!({
                    "protocolVersion": params.protocol_version,
                    "serverInfo": { "name": "native", "version": "1" },
                    "capabilities": { "tools": {} },
                });
                ("result", result.to_string())
            }
            _ => ("error", json!({ "code": -32601, "message": "no such method" }).to_string()),
        };
        Ok(Some(format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"{key}\":{outcome}}}\n")))
    }
}
