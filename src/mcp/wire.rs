//! The one place that every raw frame passes, on any transport.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytestring::ByteString;
use serde::de::IgnoredAny;

use super::NoReply;
use super::message::Message;
use crate::base::value::shorten;

#[derive(Clone, Copy)]
pub enum Direction {
    Sent,
    Received,
}

/// What can be seen of a server besides the results of calls.
pub enum ServerActivity<'a> {
    Frame(Direction, &'a str),
    /// A frame that was never sent. It stands for work that is no plain request, such as a wait.
    ForCassette(Direction, &'a str),
    Stderr(&'a str),
    Warning(String),
    /// The client has stopped waiting for the request with this id. The text is the error, if there was one.
    NoReply(NoReply, u64, &'a str),
    /// Several requests are waiting, and the message that came last is about the one with this id. Or the
    /// client is about to repeat that request.
    AboutRequest(u64),
}

pub type Observer = Arc<dyn Fn(ServerActivity) + Send + Sync>;

/// Receives a server's messages.
pub trait Listener: Send + Sync {
    /// Returns the reply to send back, if there is one. `in_response_to` is the request whose HTTP
    /// response carried the message.
    fn on_message(&self, message: Message, in_response_to: Option<&Message>) -> Option<Message>;

    /// The HTTP response to this request has begun.
    fn on_http_status(&self, _request: &Message, _status: u16) {}

    /// No more messages will come.
    fn on_close(&self, reason: String);
}

/// Shows each frame to the observer, and parses those that come in. Each kind of warning is given once.
pub struct Wire {
    pub observer: Observer,
    pub listener: Arc<dyn Listener>,
    warned_of_non_json: AtomicBool,
    warned_of_encoding: AtomicBool,
    warned_of_numbers: AtomicBool,
}

impl Wire {
    pub fn new(observer: Observer, listener: Arc<dyn Listener>) -> Arc<Self> {
        Arc::new(Self {
            observer,
            listener,
            warned_of_non_json: false.into(),
            warned_of_encoding: false.into(),
            warned_of_numbers: false.into(),
        })
    }

    /// Shows the message to the observer, and returns the text to send.
    pub fn outgoing<'m>(&self, message: &'m Message) -> &'m str {
        (self.observer)(ServerActivity::Frame(Direction::Sent, message.text()));
        message.text()
    }

    pub fn decode(&self, bytes: Vec<u8>) -> String {
        String::from_utf8(bytes).unwrap_or_else(|malformed| {
            if !self.warned_of_encoding.swap(true, Ordering::Relaxed) {
                self.warn("sent bytes that are not UTF-8; they read as \u{fffd}".into());
            }
            String::from_utf8_lossy(malformed.as_bytes()).into_owned()
        })
    }

    /// Shows the frame to the observer, and returns its messages for the transport to pass to the listener.
    pub fn incoming(&self, frame: impl Into<ByteString>) -> Vec<Message> {
        let whole: ByteString = frame.into();
        let frame = whole.slice_ref(whole.trim_start_matches('\u{feff}').trim());
        if frame.is_empty() {
            return Vec::new();
        }
        (self.observer)(ServerActivity::Frame(Direction::Received, &frame));
        let messages = Message::parse_all(frame.clone());
        if messages.is_empty() && !self.warned_of_non_json.swap(true, Ordering::Relaxed) {
            let start = shorten(&frame, 200);
            self.warn(format!("sent a line that is not JSON-RPC, and any such line is dropped: {start}"));
        }
        let has_bad_number = || {
            (frame.contains("NaN") || frame.contains("Infinity"))
                && serde_json::from_str::<IgnoredAny>(&frame).is_err()
        };
        if !messages.is_empty() && has_bad_number() && !self.warned_of_numbers.swap(true, Ordering::Relaxed) {
            self.warn("sent NaN or Infinity, which JSON does not have; it reads as text".into());
        }
        messages
    }

    pub fn warn(&self, warning: String) {
        (self.observer)(ServerActivity::Warning(warning));
    }
}
