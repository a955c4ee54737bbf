//! The YAML parser's events. Those of a large file are made on another thread, while the tree is built.

use std::sync::mpsc::{self, SyncSender};
use std::thread;

use saphyr_parser::{Event, Parser, ScanError, Span};

/// Starting a thread costs more than it saves on a smaller text.
const LARGE_BYTES: usize = 64 << 10;
const EVENTS_PER_BATCH: usize = 512;
const MAX_WAITING_BATCHES: usize = 8;

type EventResult<'t> = Result<(Event<'t>, Span), ScanError>;
pub type Events<'t> = dyn Iterator<Item = EventResult<'t>> + 't;

/// The events after the first error mean nothing.
pub fn with_events<'t, T>(text: &'t str, read: impl FnOnce(&mut Events<'t>) -> T) -> T {
    if text.len() < LARGE_BYTES {
        return read(&mut Parser::new_from_str(text));
    }
    thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(MAX_WAITING_BATCHES);
        match thread::Builder::new().spawn_scoped(scope, move || send_batches(text, &sender)) {
            Ok(_) => read(&mut batches.into_iter().flatten()),
            Err(_) => read(&mut Parser::new_from_str(text)),
        }
    })
}

/// Stops after the first error, or when the reader has gone.
fn send_batches<'t>(text: &'t str, sender: &SyncSender<Vec<EventResult<'t>>>) {
    let mut batch = Vec::with_capacity(EVENTS_PER_BATCH);
    for event in Parser::new_from_str(text) {
        let is_error = event.is_err();
        batch.push(event);
        if is_error {
            break;
        }
        if batch.len() == EVENTS_PER_BATCH {
            let full = std::mem::replace(&mut batch, Vec::with_capacity(EVENTS_PER_BATCH));
            if sender.send(full).is_err() {
                return;
            }
        }
    }
    sender.send(batch).ok();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_text_gives_the_parsers_own_events_up_to_its_error() {
        let list = "- {a: [1, 'b']}\n".repeat(LARGE_BYTES / 10);
        let up_to_error = |events: &mut Events| {
            let mut all = Vec::new();
            for event in events {
                all.push(format!("{event:?}"));
                if event.is_err() {
                    break;
                }
            }
            all
        };
        for text in [list.clone(), format!("{list}]"), format!("]{list}")] {
            assert!(with_events(&text, up_to_error) == up_to_error(&mut Parser::new_from_str(&text)));
        }
    }

    #[test]
    fn the_reader_may_stop_early() {
        let text = "- a\n".repeat(LARGE_BYTES);
        assert!(with_events(&text, |events| matches!(events.next(), Some(Ok((Event::StreamStart, _))))));
    }
}
