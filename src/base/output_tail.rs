//! Keeping the last lines that a server or a plugin printed, to show them when it fails.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crate::base::secrets;
use crate::base::sync::lock;

const MAX_BYTES: usize = 4096;
const MAX_LINES: usize = 12;

/// The end of a stream of output, in bounded memory. Clones share one buffer.
#[derive(Clone, Default)]
pub struct OutputTail(Arc<Mutex<TailBuffer>>);

#[derive(Default)]
struct TailBuffer {
    bytes: VecDeque<u8>,
    position: OutputPosition,
}

/// How many bytes a stream has had so far.
pub type OutputPosition = usize;

impl OutputTail {
    pub fn push(&self, bytes: &[u8]) {
        let mut buffer = lock(&self.0);
        buffer.position += bytes.len();
        buffer.bytes.extend(last(bytes, MAX_BYTES));
        let excess = buffer.bytes.len().saturating_sub(MAX_BYTES);
        buffer.bytes.drain(..excess);
    }

    pub fn position(&self) -> OutputPosition {
        lock(&self.0).position
    }

    /// Empties the buffer and returns its last non-blank lines, masked. `None` means that there were none.
    pub fn take(&self) -> Option<String> {
        let lines = self.since(0);
        lock(&self.0).bytes.clear();
        lines
    }

    /// Like [`Self::take`], for what came after `position`. The buffer stays as it is.
    pub fn since(&self, position: OutputPosition) -> Option<String> {
        let mut buffer = lock(&self.0);
        if buffer.bytes.is_empty() {
            return None;
        }
        let new_bytes = buffer.position - position;
        let bytes = last(buffer.bytes.make_contiguous(), new_bytes);
        // The ellipsis also lets masking find a secret whose start was cut off.
        let ellipsis = if bytes.len() == MAX_BYTES { "…" } else { "" };
        let text = format!("{ellipsis}{}", String::from_utf8_lossy(bytes));
        let masked = secrets::mask(&text);
        let lines: Vec<&str> = masked.lines().filter(|line| !line.trim().is_empty()).collect();
        if lines.is_empty() {
            return None;
        }
        Some(last(&lines, MAX_LINES).join("\n"))
    }
}

/// The last `count` items, or all of them if there are fewer.
fn last<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn take_drops_blank_lines_and_empties_the_buffer() {
        let tail = OutputTail::default();
        tail.push(b"one\n \ntw");
        tail.push(b"o\n");
        assert_eq!(tail.take().as_deref(), Some("one\ntwo"));
        assert_eq!(tail.take(), None);
        tail.push(b"\n\n");
        assert_eq!(tail.take(), None);
    }

    #[test]
    fn only_the_last_twelve_lines_are_returned() {
        let tail = OutputTail::default();
        for number in 1..=14 {
            tail.push(format!("{number}\n").as_bytes());
        }
        assert_eq!(tail.take().as_deref(), Some("3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14"));
    }

    #[test]
    fn output_that_was_cut_starts_with_an_ellipsis() {
        let tail = OutputTail::default();
        tail.push(b"lost");
        tail.push(&[b'~'; MAX_BYTES + 1]);
        assert_eq!(tail.take(), Some(format!("…{}", "~".repeat(MAX_BYTES))));
    }
}
