//! The notifications that are kept for one call, in bounded memory.

use super::Message;
use crate::base::value::Value;

const MAX_COUNT: usize = 10_000;
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Default)]
pub struct Notifications {
    /// Whole JSON-RPC messages, in the order of their arrival.
    pub kept: Vec<Value>,
    /// How many came after the limit was reached.
    pub dropped: usize,
    bytes: usize,
}

impl Notifications {
    pub fn add(&mut self, notification: &Message) {
        self.bytes = self.bytes.saturating_add(notification.text().len());
        if self.kept.len() < MAX_COUNT && self.bytes <= MAX_BYTES {
            self.kept.push(notification.to_value());
        } else {
            self.dropped += 1;
        }
    }
}

impl From<Vec<Value>> for Notifications {
    fn from(kept: Vec<Value>) -> Self {
        Self { kept, ..Self::default() }
    }
}
