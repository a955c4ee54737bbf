use std::sync::{Arc, Mutex};

use serde_json::Value as Json;

use super::catalog::Tools;
use super::connection::Connection;
use super::handshake::{self, Agreement};
use super::wire::Observer;
use super::{Error, Target};
use crate::tail::Tail;
use crate::value::Value;

/// A server that has been reached and has agreed on a revision.
pub struct Session {
    pub(super) connection: Connection,
    pub(super) agreement: Agreement,
    pub(super) tools: Mutex<Option<Arc<Tools>>>,
}

impl Session {
    pub async fn start(target: &Target, observer: &Observer, stderr: &Tail) -> Result<Self, Error> {
        let patience = target.startup_timeout;
        let (connection, agreement) =
            tokio::time::timeout(patience, handshake::connect(target, observer, stderr)).await.map_err(
                |_| Error::Closed(format!("it did not answer within its `startup_timeout` of {patience:?}")),
            )??;
        Ok(Self { connection, agreement, tools: Mutex::default() })
    }

    /// The server's name, version and protocol revision.
    pub fn identity(&self) -> &Value {
        &self.agreement.identity
    }

    /// Those since this was last asked.
    pub fn take_notifications(&self) -> Vec<Value> {
        self.connection.wire.take_notifications()
    }

    /// One request and its reply, with nothing followed up.
    pub(super) async fn exchange(&self, method: &str, params: Json) -> Result<Value, Error> {
        self.connection.wire.take_question();
        let result =
            self.connection.request(handshake::request(self.agreement.revision, method, params)).await;
        self.connection.wire.take_question().map_or(result, |question| Err(Error::unanswered(&question)))
    }

    pub async fn close(self) {
        self.connection.close().await;
    }
}
