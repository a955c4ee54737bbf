use crate::value::Value;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The server understood, and said no.
    #[error("{0}")]
    Rpc(RpcError),
    /// The server is gone for the rest of the run.
    #[error("{0}")]
    Closed(String),
    /// An HTTP status other than success, with no JSON-RPC error to go with it.
    #[error("{description}")]
    Status { status: u16, description: String },
    /// This exchange failed, but the next may not.
    #[error("{0}")]
    Exchange(String),
    /// The server asked something that the rondo has no answer to.
    #[error("the server asked {0}, and the step has no answer")]
    Unanswered(String),
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message} (JSON-RPC error {code})")]
pub struct RpcError {
    pub code: i64,
    pub message: String,
    /// As it was sent.
    pub whole: Value,
}

impl RpcError {
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const UNSUPPORTED_REVISION: i64 = -32022;

    pub fn new(whole: Value) -> Self {
        let code = whole.get("code").and_then(|code| code.text().parse().ok()).unwrap_or_default();
        let message = whole.get("message").unwrap_or_else(|| whole.clone()).text().into_owned();
        Self { code, message, whole }
    }
}

impl Error {
    pub fn is_rpc(&self, code: i64) -> bool {
        matches!(self, Self::Rpc(error) if error.code == code)
    }

    /// For a request that a server makes of its client.
    pub(super) fn unanswered(request: &Value) -> Self {
        let params = request.get("params").unwrap_or(Value::NULL);
        let last_message = || params.get("messages")?.elements()?.pop()?.get("content")?.get("text");
        let question = params.get("message").or_else(last_message).unwrap_or_else(|| params.clone());
        Self::Unanswered(format!(
            "{} ({})",
            question.brief(),
            request.get_string("method").unwrap_or_default()
        ))
    }
}
