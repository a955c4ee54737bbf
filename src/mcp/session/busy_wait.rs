//! Keeping the thread awake for the reply of a quick server. Sleeping and being woken would take longer.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread::available_parallelism;
use std::time::{Duration, Instant};

use super::inbox::Inbox;

const QUICK_REPLY: Duration = Duration::from_micros(500);

static OPEN_CONNECTIONS: AtomicUsize = AtomicUsize::new(0);
static CORES: LazyLock<usize> = LazyLock::new(|| available_parallelism().map_or(1, usize::from));

/// Each connection has one.
pub struct BusyWait {
    was_last_reply_quick: AtomicBool,
}

impl BusyWait {
    pub fn new() -> Self {
        OPEN_CONNECTIONS.fetch_add(1, Ordering::Relaxed);
        Self { was_last_reply_quick: AtomicBool::new(false) }
    }

    /// Has the runtime poll for input until the reply has come, or is late.
    pub fn start(&self, inbox: &Arc<Inbox>, sent: Instant) {
        if !self.was_last_reply_quick.load(Ordering::Relaxed) || !has_core_for_each_connection() {
            return;
        }
        // An earlier request has started the polling.
        if inbox.waiting_requests() > 1 {
            return;
        }
        let inbox = inbox.clone();
        tokio::spawn(async move {
            while inbox.waiting_requests() > 0 && sent.elapsed() < QUICK_REPLY {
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

/// Otherwise polling would take time from the servers, such as the one that `load` measures.
fn has_core_for_each_connection() -> bool {
    let connections = OPEN_CONNECTIONS.load(Ordering::Relaxed);
    // Counting the cores reads files, which a run with one server is spared.
    connections == 1 || connections <= *CORES
}
