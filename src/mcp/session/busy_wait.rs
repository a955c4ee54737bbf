//! Keeping the thread awake for the reply of a quick server. Sleeping and being woken would take longer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::inbox::Inbox;
use crate::base::sync::core_count;

const QUICK_REPLY: Duration = Duration::from_micros(500);

static OPEN_CONNECTIONS: AtomicUsize = AtomicUsize::new(0);

/// Decides for one connection whether the thread polls for a reply, or sleeps until it comes.
pub struct BusyWait {
    was_last_reply_quick: AtomicBool,
}

impl BusyWait {
    pub fn new() -> Self {
        OPEN_CONNECTIONS.fetch_add(1, Ordering::Relaxed);
        Self { was_last_reply_quick: AtomicBool::new(false) }
    }

    /// Has the runtime poll for input until the reply has come, or is late.
    pub fn start(&self, inbox: &Arc<Inbox>, sent_at: Instant) {
        if !self.was_last_reply_quick.load(Ordering::Relaxed) || !has_core_for_each_connection() {
            return;
        }
        // An earlier request has started the polling.
        if inbox.waiting_request_count() > 1 {
            return;
        }
        let inbox = inbox.clone();
        tokio::spawn(async move {
            while inbox.waiting_request_count() > 0 && sent_at.elapsed() < QUICK_REPLY {
                // The thread yields too, because the server may need this very core.
                std::thread::yield_now();
                tokio::task::yield_now().await;
            }
        });
    }

    pub fn record_reply_time(&self, time: Duration) {
        self.was_last_reply_quick.store(time < QUICK_REPLY, Ordering::Relaxed);
    }
}

impl Drop for BusyWait {
    fn drop(&mut self) {
        OPEN_CONNECTIONS.fetch_sub(1, Ordering::Relaxed);
    }
}

/// With too few cores, polling takes time from the servers, such as the one that `load` measures.
fn has_core_for_each_connection() -> bool {
    let connections = OPEN_CONNECTIONS.load(Ordering::Relaxed);
    // Counting the cores reads files, so a run with one server skips it.
    connections == 1 || connections <= core_count()
}
