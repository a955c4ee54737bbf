//! When a load test's iterations start, and when it ends.

use std::time::Duration;

const DEFAULT_DURATION: Duration = Duration::from_secs(10);

/// Times are counted from the start of the test.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub(super) duration: Option<Duration>,
    /// The limit for all users together.
    iterations: Option<u64>,
    /// Iterations a second. With a rate, each is due at a fixed time however slow the server is.
    pub(super) rate: Option<f64>,
}

impl Schedule {
    pub fn new(duration: Option<Duration>, iterations: Option<u64>, rate: Option<f64>) -> Self {
        let has_no_limit = duration.is_none() && iterations.is_none();
        Self { duration: if has_no_limit { Some(DEFAULT_DURATION) } else { duration }, iterations, rate }
    }

    /// When the iteration with this number, counted from 0, is due. It is `None` if the test is over.
    pub(super) fn due_time(&self, number: u64, now: Duration) -> Option<Duration> {
        let due = self.rate.map_or(now, |rate| Duration::from_secs_f64(number as f64 / rate));
        let is_over = self.iterations.is_some_and(|limit| number >= limit)
            || self.duration.is_some_and(|end| due.max(now) >= end);
        if is_over { None } else { Some(due) }
    }

    /// How many iterations a test with a rate and a duration should have started.
    pub(super) fn expected_iterations(&self) -> Option<u64> {
        let due = (self.rate? * self.duration?.as_secs_f64()).ceil() as u64;
        Some(due.min(self.iterations.unwrap_or(u64::MAX)))
    }

    /// With a rate, the last iteration counts for its whole interval however soon it ends. Otherwise the
    /// throughput would come out above the rate.
    pub(super) fn minimum_length(&self, iterations: u64) -> Duration {
        let Some(rate) = self.rate else { return Duration::ZERO };
        Duration::from_secs_f64(iterations as f64 / rate).min(self.duration.unwrap_or(Duration::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn with_a_rate_iterations_are_due_at_fixed_times_until_the_end() {
        let schedule = Schedule::new(Some(SECOND), None, Some(2.5));
        let due: Vec<_> = (0..).map_while(|number| schedule.due_time(number, SECOND / 2)).collect();
        assert_eq!(due, [0, 400, 800].map(Duration::from_millis));
        assert_eq!(schedule.expected_iterations(), Some(3));
        assert_eq!(schedule.due_time(1, SECOND), None);
    }

    #[test]
    fn a_count_of_iterations_replaces_the_default_duration() {
        let late = 2 * DEFAULT_DURATION;
        assert_eq!(Schedule::new(None, None, None).due_time(0, late), None);
        assert_eq!(Schedule::new(None, Some(1), None).due_time(0, late), Some(late));
        assert_eq!(Schedule::new(None, Some(1), None).due_time(1, late), None);
    }
}
