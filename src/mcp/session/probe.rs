//! Finding out how a server keeps those rules of its transport that an ordinary client never tests.

use std::time::Duration;

use tokio::time::timeout;

use super::Session;
use crate::base::value::{Fields, Value, fields};
use crate::mcp::revision::{REVISION_KEY, client_info};
use crate::mcp::transport::HttpFacts;
use crate::mcp::{EndOfInput, Endpoint, ServerTarget};

pub struct TransportFacts {
    pub accepts_unknown_revision: bool,
    /// It is there for a process on stdio.
    pub end_of_input: Option<EndOfInput>,
    /// It is there for Streamable HTTP.
    pub http: Option<HttpFacts>,
    /// Whether a web page could reach it, as it is on this machine and wants no credentials.
    pub is_open_to_local_pages: bool,
}

impl TransportFacts {
    pub const UNKNOWN_REVISION: &str = "2099-01-01";
    pub const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

    /// The session is of no more use afterwards.
    pub async fn find_out(session: &Session, target: &ServerTarget, time_limit: Duration) -> Self {
        let connection = &session.connection;
        let request = connection.build_request(session.revision(), "tools/list", Fields::new());
        connection.inbox.ignore_reply(request.id);
        let http =
            timeout(time_limit, connection.transport.probe_http(&request.message)).await.ok().flatten();
        let accepts_unknown_revision =
            timeout(time_limit, session.accepts_unknown_revision()).await.unwrap_or(false);
        let end_of_input =
            if session.has_ended() { None } else { connection.transport.end_input(Self::EXIT_TIMEOUT).await };
        let is_open_to_local_pages = matches!(&target.endpoint, Endpoint::Http(http) if http.is_on_this_machine() && !http.has_credentials());
        Self { accepts_unknown_revision, end_of_input, http, is_open_to_local_pages }
    }
}

impl Session {
    /// A second `initialize` spares a second start. A server that refuses it is not judged.
    async fn accepts_unknown_revision(&self) -> bool {
        let unknown = TransportFacts::UNKNOWN_REVISION;
        if !self.revision().has_handshake() {
            let params = fields([("_meta", Value::map([(REVISION_KEY, unknown.into())]))]);
            return self.connection.request(self.revision(), "tools/list", params).await.is_ok();
        }
        let params = fields([
            ("protocolVersion", unknown.into()),
            ("capabilities", Fields::new().into()),
            ("clientInfo", client_info()),
        ]);
        let result = self.connection.request(self.revision(), "initialize", params).await;
        result.is_ok_and(|result| result.get_string("protocolVersion").as_deref() == Some(unknown))
    }
}
