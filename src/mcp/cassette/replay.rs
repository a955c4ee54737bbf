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
    /// A miss is no reply of the server's, so no negative test can pass on it.
    async fn send(&self, message: &Message) -> Result<(), McpError> {
        let (outbox, mut said) = mpsc::unbounded_channel();
        let send = |message: &Message| {
            self.wire.outgoing(message);
            self.reader.respond(message, &outbox)
        };
        send(message)?;
        while let Ok(frame) = said.try_recv() {
            let heard = self.wire.incoming(frame.text().to_owned());
            heard
                .into_iter()
                .filter_map(|message| self.wire.listener.on_message(message, None))
                .try_for_each(|answer| send(&answer))?;
        }
        Ok(())
    }

    fn send_in_background(&self, message: Message) {
        self.wire.outgoing(&message);
    }

    async fn close(&self) {}
}
