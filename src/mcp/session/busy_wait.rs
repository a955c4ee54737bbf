//! Keeping the thread awake for the reply of a quick server. Sleeping and being woken would take longer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::inbox::Inbox;

const QUICK_REPLY: Duration = Duration::from_micros(500);

/// A server counts as quick if its last reply was. So waiting for a slow or a busy one costs no processor time.
#[derive(Default)]
pub struct BusyWait {
    is_server_quick: AtomicBool,
}

impl BusyWait {
    /// Has the runtime poll for input until the reply has come, or is late.
    pub fn start(&self, inbox: &Arc<Inbox>, sent: Instant) {
        // If other requests are waiting, the first of them has started this.
        if !self.is_server_quick.load(Ordering::Relaxed) || inbox.waiting_requests() > 1 {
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
        self.is_server_quick.store(time < QUICK_REPLY, Ordering::Relaxed);
    }
}
