//! A stopwatch that can be paused.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::base::sync::lock;

/// The time that steps are measured and limited by. It stands still while a server starts.
pub struct Clock(Mutex<ClockState>);

struct ClockState {
    counted: Duration,
    running_since: Option<Instant>,
}

/// The clock runs on when this is dropped.
pub struct ClockPause<'a>(&'a Clock);

impl Clock {
    pub fn new() -> Self {
        Self::showing(Duration::ZERO)
    }

    pub fn showing(time: Duration) -> Self {
        Self(Mutex::new(ClockState { counted: time, running_since: Some(Instant::now()) }))
    }

    /// How long the clock has run.
    pub fn now(&self) -> Duration {
        let state = lock(&self.0);
        state.counted + state.running_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub fn pause(&self) -> ClockPause<'_> {
        let counted = self.now();
        *lock(&self.0) = ClockState { counted, running_since: None };
        ClockPause(self)
    }

    pub async fn wait_until(&self, time: Duration) {
        // The clock may be paused during the sleep, and then there is time left after it.
        while let Some(left) = time.checked_sub(self.now()) {
            tokio::time::sleep(left).await;
        }
    }
}

impl Drop for ClockPause<'_> {
    fn drop(&mut self) {
        lock(&self.0.0).running_since = Some(Instant::now());
    }
}
