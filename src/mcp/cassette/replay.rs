//! The transport for `--replay`.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::mpsc;

use super::CassetteReader;
use crate::mcp::McpError;
use crate::mcp::message::Message;
use crate::mcp::transport::Transport;
use crate::mcp::wire::Wire;

/// A cassette in the place of a server.
pub struct ReplayTransport {
    pub reader: Arc<CassetteReader>,
    pub wire: Arc<Wire>,
}

#[async_trait]
impl Transport for ReplayTransport {
    /// A request that was not recorded is a failure of the transport, so no negative test can pass on it.
    async fn send(&self, message: &Message) -> Result<(), McpError> {
        let (to_client, mut from_reader) = mpsc::unbounded_channel();
        let send = |message: &Message| {
            self.wire.outgoing(message);
            let outcome = self.reader.respond(message, &to_client);
            if let Err(error) = &outcome
                && error.is_closed()
            {
                self.wire.listener.on_close(error.message.clone());
            }
            outcome
        };
        send(message)?;
        while let Ok(frame) = from_reader.try_recv() {
            for received in self.wire.incoming(frame.text().to_owned()) {
                if let Some(answer) = self.wire.listener.on_message(received, Some(message)) {
                    send(&answer)?;
                }
            }
        }
        Ok(())
    }

    fn send_in_background(&self, message: Message) {
        self.wire.outgoing(&message);
    }

    async fn close(&self) {}
}
