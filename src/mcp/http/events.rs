//! Reading server-sent events.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures::stream::{BoxStream, StreamExt};
use reqwest::Response;
use sse_stream::{Sse, SseStream};

use super::client::too_large;
use crate::base::web::root_cause;
use crate::mcp::{MAX_FRAME_BYTES, McpError};

/// A stream of server-sent events.
pub struct SseEvents {
    stream: BoxStream<'static, Result<Sse, sse_stream::Error>>,
    /// How many bytes have come since the last whole event. It limits the size of one event.
    pending_bytes: Arc<AtomicUsize>,
    pub last_id: Option<String>,
    /// How long the server wants the client to wait before it opens the stream again.
    pub retry: Option<Duration>,
}

impl SseEvents {
    pub fn of(response: Response) -> Self {
        let pending_bytes = Arc::new(AtomicUsize::new(0));
        let counted = pending_bytes.clone();
        let chunks = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(|error| McpError::protocol(root_cause(&error)))?;
            if counted.fetch_add(chunk.len(), Ordering::Relaxed) > MAX_FRAME_BYTES {
                Err(too_large())
            } else {
                Ok(chunk)
            }
        });
        Self {
            stream: SseStream::from_bytes_stream(chunks).boxed(),
            pending_bytes,
            last_id: None,
            retry: None,
        }
    }

    /// The stream that takes over where this one ended.
    pub fn continued_by(self, response: Response) -> Self {
        Self { last_id: self.last_id, retry: self.retry, ..Self::of(response) }
    }

    /// The data of the next event with this name. It returns `None` at the end of the stream.
    pub async fn next(&mut self, name: &str) -> Result<Option<String>, McpError> {
        while let Some(event) = self.stream.next().await {
            let event = event.map_err(|error| {
                McpError::protocol(format!("the server's event stream broke: {}", root_cause(&error)))
            })?;
            self.pending_bytes.store(0, Ordering::Relaxed);
            self.last_id = event.id.or(self.last_id.take());
            self.retry = event.retry.map(Duration::from_millis).or(self.retry);
            let event_name = match event.event.as_deref() {
                None | Some("") => "message",
                Some(event_name) => event_name,
            };
            if event_name == name && event.data.is_some() {
                return Ok(event.data);
            }
        }
        Ok(None)
    }
}
