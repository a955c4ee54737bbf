//! Progress reports: the token that says whose they are, and the text that a user sees.

use std::sync::Arc;

use crate::base::value::Value;
use crate::mcp::non_null_field;

/// Is told how far a call has got, as a text such as "3/10 indexing".
pub type ProgressObserver = Arc<dyn Fn(&str) + Send + Sync>;

/// The `progressToken` of a request, which the server repeats in its progress notifications.
#[derive(Debug, PartialEq)]
pub enum ProgressToken {
    /// Ocarina uses the id of the request as its token.
    Number(u64),
    /// A step may choose any token in a `_meta` of its own.
    Text(String),
}

impl ProgressToken {
    /// Tokens are compared as text, since some servers send a number back as a string.
    pub fn new(token: &Value) -> Self {
        let text = token.text();
        match text.parse() {
            Ok(number) => Self::Number(number),
            Err(_) => Self::Text(text.into_owned()),
        }
    }
}

/// Describes the params of a progress notification, or a task's status. `None` if there is nothing to show.
pub fn progress_text(status: &Value) -> Option<String> {
    let mut parts = Vec::new();
    if let Some(done) = non_null_field(status, "progress") {
        parts.push(match non_null_field(status, "total") {
            Some(total) => format!("{}/{}", number_text(&done), number_text(&total)),
            None => number_text(&done),
        });
    }
    if let Some(message) =
        non_null_field(status, "message").or_else(|| non_null_field(status, "statusMessage"))
    {
        parts.push(message.text().into_owned());
    }
    if parts.is_empty() { None } else { Some(parts.join(" ")) }
}

/// Python servers count 1.0, 2.0 and so on, which is shown as 1, 2.
fn number_text(number: &Value) -> String {
    let text = number.text();
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}
