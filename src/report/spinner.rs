//! An animated line on stderr that shows which step is running, once that step has been slow.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::style::format_duration;
use crate::base::sync::lock;

/// The spinner appears after this time, because for a quicker step it would only flicker.
const SHOW_DELAY: Duration = Duration::from_millis(250);
const TICK_INTERVAL: Duration = Duration::from_millis(80);

pub struct Spinner {
    /// `None` between steps.
    state: Mutex<Option<SpinnerState>>,
}

struct SpinnerState {
    step_name: String,
    /// What the step is doing now, such as its progress or its next attempt.
    detail: Option<String>,
    started: Instant,
    /// `None` until the spinner has appeared. Dropping the bar erases its line.
    bar: Option<ProgressBar>,
}

impl Spinner {
    /// Starts a thread for the animation, because the run's own thread may be busy.
    /// The thread ends when the spinner is dropped.
    pub fn start() -> Arc<Self> {
        let spinner = Arc::new(Self { state: Mutex::default() });
        let weak = Arc::downgrade(&spinner);
        std::thread::spawn(move || {
            while let Some(spinner) = weak.upgrade() {
                spinner.tick();
                // A sleeping thread must not keep the spinner, and so its line, alive.
                drop(spinner);
                std::thread::sleep(TICK_INTERVAL);
            }
        });
        spinner
    }

    /// The time goes on if the spinner stands for other steps already.
    pub fn show(&self, step_name: String) {
        match &mut *lock(&self.state) {
            Some(state) => state.step_name = step_name,
            state => {
                *state = Some(SpinnerState { step_name, detail: None, started: Instant::now(), bar: None })
            }
        }
    }

    pub fn set_detail(&self, detail: Option<String>) {
        if let Some(state) = &mut *lock(&self.state) {
            state.detail = detail;
        }
    }

    pub fn hide(&self) {
        *lock(&self.state) = None;
    }

    /// Hides the spinner while `write` prints to the terminal.
    pub fn suspend<T>(&self, write: impl FnOnce() -> T) -> T {
        match &*lock(&self.state) {
            Some(SpinnerState { bar: Some(bar), .. }) => bar.suspend(write),
            _ => write(),
        }
    }

    fn tick(&self) {
        let mut state = lock(&self.state);
        let Some(state) = &mut *state else { return };
        let elapsed = state.started.elapsed();
        if elapsed <= SHOW_DELAY {
            return;
        }
        let mut message = format!("{} {}", state.step_name, format_duration(elapsed));
        if let Some(detail) = &state.detail {
            message += &format!(" · {detail}");
        }
        let bar = state.bar.get_or_insert_with(new_bar);
        bar.set_message(message);
        bar.tick();
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner:.cyan} {wide_msg}").expect("the template is valid");
    ProgressBar::new_spinner().with_style(style.tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ "))
}
