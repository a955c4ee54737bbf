//! Ways to get a frame to a server and back.
//!
//! They are not rmcp's, which take typed messages only: those drop unknown fields, respell
//! numbers, and fail a whole result on one unknown content type.

use std::sync::Arc;

use async_trait::async_trait;

use super::cassette::ReplayTransport;
use super::http::{EventTransport, StreamableTransport};
use super::message::Message;
use super::stdio::StdioTransport;
use super::wire::Wire;
use super::{Endpoint, McpError};
use crate::base::output_tail::OutputTail;

#[async_trait]
pub trait Transport: Send + Sync {
    /// A reply goes to the wire's listener, before or after this returns.
    async fn send(&self, message: &Message) -> Result<(), McpError>;

    /// For a message whose fate nobody waits for.
    fn send_in_background(&self, message: Message);

    /// Parts in good order. A transport that is only dropped cuts everything off at once.
    async fn close(&self);
}

pub async fn open(
    endpoint: &Endpoint,
    wire: &Arc<Wire>,
    stderr: &OutputTail,
) -> Result<Box<dyn Transport>, McpError> {
    Ok(match endpoint {
        Endpoint::Stdio(launch) => Box::new(StdioTransport::start(launch, wire, stderr)?),
        Endpoint::Replay(deck) => Box::new(ReplayTransport { deck: deck.clone(), wire: wire.clone() }),
        Endpoint::Http(web) if web.is_old_sse => Box::new(EventTransport::open(web, wire).await?),
        Endpoint::Http(web) => Box::new(StreamableTransport::new(web, wire)?),
    })
}
