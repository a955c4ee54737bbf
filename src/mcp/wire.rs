//! The one seam that every raw frame passes, on any transport.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytestring::ByteString;

use super::message::Message;
use crate::base::value::shorten;

#[derive(Clone, Copy)]
pub enum Direction {
    Sent,
    Received,
}

/// What a server does beside answering.
pub enum ServerActivity<'a> {
    Frame(Direction, &'a str),
    Stderr(&'a str),
    Warning(String),
}

pub type Observer = Arc<dyn Fn(ServerActivity) + Send + Sync>;

/// Where a server's messages end up.
pub trait Listener: Send + Sync {
    /// It returns what is to be sent back, if anything.
    fn on_message(&self, message: Message, _in_response_to: Option<&Message>) -> Option<Message>;

    /// Nothing more will come.
    fn on_close(&self, reason: String);
}

pub struct Wire {
    pub observer: Observer,
    pub listener: Arc<dyn Listener>,
    warned_of_noise: AtomicBool,
    warned_of_encoding: AtomicBool,
}

impl Wire {
    pub fn new(observer: Observer, listener: Arc<dyn Listener>) -> Arc<Self> {
        Arc::new(Self { observer, listener, warned_of_noise: false.into(), warned_of_encoding: false.into() })
    }

    /// The text to send.
    pub fn outgoing<'m>(&self, message: &'m Message) -> &'m str {
        (self.observer)(ServerActivity::Frame(Direction::Sent, message.text()));
        message.text()
    }

    pub fn text(&self, bytes: Vec<u8>) -> String {
        String::from_utf8(bytes).unwrap_or_else(|malformed| {
            if !self.warned_of_encoding.swap(true, Ordering::Relaxed) {
                self.warn("sent bytes that are not UTF-8; they read as \u{fffd}".into());
            }
            String::from_utf8_lossy(malformed.as_bytes()).into_owned()
        })
    }

    /// The messages in a frame, for the transport to pass to the listener.
    pub fn incoming(&self, frame: String) -> Vec<Message> {
        let whole = ByteString::from(frame);
        let frame = whole.slice_ref(whole.trim_start_matches('\u{feff}').trim());
        if frame.is_empty() {
            return Vec::new();
        }
        (self.observer)(ServerActivity::Frame(Direction::Received, &frame));
        let messages = Message::all_in(frame.clone());
        if messages.is_empty() && !self.warned_of_noise.swap(true, Ordering::Relaxed) {
            let start = shorten(&frame, 200);
            self.warn(format!("sent a line that is not JSON-RPC, and any such line is dropped: {start}"));
        }
        messages
    }

    pub fn warn(&self, warning: String) {
        (self.observer)(ServerActivity::Warning(warning));
    }
}
