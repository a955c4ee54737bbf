use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crate::base::secrets;
use crate::base::sync::lock;

const MOST_BYTES: usize = 4096;
const MOST_LINES: usize = 12;

/// The end of what a server or a plugin printed. It takes any amount in bounded memory.
#[derive(Clone, Default)]
pub struct OutputTail(Arc<Mutex<VecDeque<u8>>>);

impl OutputTail {
    pub fn push(&self, bytes: &[u8]) {
        let mut kept = lock(&self.0);
        kept.extend(&bytes[bytes.len().saturating_sub(MOST_BYTES)..]);
        let excess = kept.len().saturating_sub(MOST_BYTES);
        kept.drain(..excess);
    }

    /// The last lines since this was last asked, if there are any.
    pub fn take(&self) -> Option<String> {
        let bytes = Some(Vec::from(std::mem::take(&mut *lock(&self.0)))).filter(|bytes| !bytes.is_empty())?;
        let cut = if bytes.len() == MOST_BYTES { "…" } else { "" };
        let text = format!("{cut}{}", String::from_utf8_lossy(&bytes));
        let text = secrets::mask(&text);
        let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        (!lines.is_empty()).then(|| lines[lines.len().saturating_sub(MOST_LINES)..].join("\n"))
    }
}
