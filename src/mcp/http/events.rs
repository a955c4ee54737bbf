//! Reading server-sent events.

use std::num::NonZeroUsize;
use std::time::Duration;

use bytes::Bytes;
use reqwest::Response;
use sse_core::{MessageEvent, SseDecoder, SseEvent};

use super::client::too_large;
use crate::base::web::root_cause;
use crate::mcp::{MAX_FRAME_BYTES, McpError};

/// The event of the HTTP+SSE transport that says where to POST.
pub const ENDPOINT_EVENT: &str = "endpoint";
pub const MESSAGE_EVENT: &str = "message";

/// A stream of server-sent events.
pub struct SseEvents {
    response: Response,
    decoder: SseDecoder,
    undecoded: Bytes,
    /// How long the server wants the client to wait before it opens the stream again.
    pub retry: Option<Duration>,
}

impl SseEvents {
    pub fn of(response: Response) -> Self {
        let limit = NonZeroUsize::new(MAX_FRAME_BYTES).expect("the limit is not zero");
        Self { response, decoder: SseDecoder::with_limit(limit), undecoded: Bytes::new(), retry: None }
    }

    pub fn last_id(&self) -> Option<&str> {
        self.decoder.last_event_id().map(|id| &**id).filter(|id| !id.is_empty())
    }

    /// Goes on with the stream that takes over where this one ended.
    pub fn continue_with(&mut self, response: Response) {
        self.response = response;
        self.undecoded.clear();
        self.decoder.reconnect();
    }

    /// It returns `None` at the end of the stream.
    pub async fn next(&mut self) -> Result<Option<MessageEvent>, McpError> {
        loop {
            match self.decoder.next(&mut self.undecoded) {
                Some(Ok(SseEvent::Message(event))) => return Ok(Some(event)),
                Some(Ok(SseEvent::Retry(milliseconds))) => {
                    self.retry = Some(Duration::from_millis(milliseconds.into()));
                }
                Some(Err(_)) => return Err(too_large()),
                None => match self.response.chunk().await {
                    Ok(Some(chunk)) => self.undecoded = chunk,
                    Ok(None) => return Ok(None),
                    Err(error) => {
                        let message = format!("the server's event stream broke: {}", root_cause(&error));
                        return Err(McpError::protocol(message));
                    }
                },
            }
        }
    }

    /// The data of the next event with this name.
    pub async fn next_named(&mut self, name: &str) -> Result<Option<String>, McpError> {
        while let Some(event) = self.next().await? {
            if event.event == name {
                return Ok(Some(event.data));
            }
        }
        Ok(None)
    }
}
