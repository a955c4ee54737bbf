use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::base::sync::lock;

/// The time that steps are measured and limited by. It stands still while a server starts.
pub struct Clock(Mutex<State>);

struct State {
    counted: Duration,
    running_since: Option<Instant>,
}

pub struct Pause<'a>(&'a Clock);

impl Clock {
    pub fn new() -> Self {
        Self(Mutex::new(State { counted: Duration::ZERO, running_since: Some(Instant::now()) }))
    }

    pub fn now(&self) -> Duration {
        let state = lock(&self.0);
        state.counted + state.running_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub fn pause(&self) -> Pause<'_> {
        let counted = self.now();
        *lock(&self.0) = State { counted, running_since: None };
        Pause(self)
    }

    pub async fn reach(&self, time: Duration) {
        while let Some(left) = time.checked_sub(self.now()) {
            tokio::time::sleep(left).await;
        }
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        lock(&self.0.0).running_since = Some(Instant::now());
    }
}
