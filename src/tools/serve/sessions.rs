//! The HTTP sessions of the revisions before 2026-07-28.
//!
//! A session is needed only to tell whose request a cancellation means. So it is an id here, where rmcp
//! would keep a task and its buffers for every client that leaves without saying so.

use std::collections::{HashMap, HashSet, VecDeque};

use tokio_util::sync::CancellationToken;
use uuid::Uuid;

/// Past this the oldest session is forgotten. Its client gets a 404 and starts a new one.
const MAX_SESSIONS: usize = 100_000;

#[derive(Default)]
pub struct Sessions {
    open: HashSet<Uuid>,
    oldest_first: VecDeque<Uuid>,
    /// By session and request id.
    running: HashMap<(Uuid, String), CancellationToken>,
}

impl Sessions {
    pub fn open(&mut self) -> Uuid {
        if self.oldest_first.len() == MAX_SESSIONS
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.open.remove(&oldest);
        }
        let session = Uuid::new_v4();
        self.open.insert(session);
        self.oldest_first.push_back(session);
        session
    }

    pub fn is_open(&self, session: Uuid) -> bool {
        self.open.contains(&session)
    }

    /// Cancels the session's running requests too.
    pub fn close(&mut self, session: Uuid) {
        self.open.remove(&session);
        for ((owner, _), cancellation) in &self.running {
            if *owner == session {
                cancellation.cancel();
            }
        }
    }

    pub fn start_request(&mut self, session: Uuid, id: String) -> CancellationToken {
        self.running.entry((session, id)).or_default().clone()
    }

    /// Cancels the request, if it is still running.
    pub fn end_request(&mut self, session: Uuid, id: String) {
        if let Some(cancellation) = self.running.remove(&(session, id)) {
            cancellation.cancel();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_session_makes_room() {
        let mut sessions = Sessions::default();
        let ids: Vec<Uuid> = (0..=MAX_SESSIONS).map(|_| sessions.open()).collect();
        assert!(!sessions.is_open(ids[0]));
        assert!(sessions.is_open(ids[1]));
    }

    #[test]
    fn a_session_cancels_only_its_own_requests() {
        let mut sessions = Sessions::default();
        let (first, second) = (sessions.open(), sessions.open());
        let own = sessions.start_request(first, "1".into());
        let other = sessions.start_request(second, "1".into());
        sessions.end_request(first, "1".into());
        assert!(own.is_cancelled() && !other.is_cancelled());
        sessions.close(second);
        assert!(other.is_cancelled());
    }
}
