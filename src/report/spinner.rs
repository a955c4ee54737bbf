use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::style::format_duration;
use crate::base::sync::lock;

/// A quicker step would only flicker.
const SLOW: Duration = Duration::from_millis(250);
const FRAME: Duration = Duration::from_millis(80);

/// A line on a terminal's stderr for the step that is taking its time.
pub struct Spinner(Mutex<Option<SpinnerState>>);

struct SpinnerState {
    name: String,
    detail: Option<String>,
    since: Instant,
    bar: Option<ProgressBar>,
}

impl Spinner {
    /// It turns on a thread of its own, as the run's may be busy.
    pub fn start() -> Arc<Self> {
        let spinner = Arc::new(Self(Mutex::default()));
        let turned = Arc::downgrade(&spinner);
        std::thread::spawn(move || {
            while turned.upgrade().inspect(|spinner| spinner.turn()).is_some() {
                std::thread::sleep(FRAME);
            }
        });
        spinner
    }

    pub fn begin(&self, name: String) {
        *lock(&self.0) = Some(SpinnerState { name, detail: None, since: Instant::now(), bar: None });
    }

    pub fn detail(&self, detail: Option<String>) {
        if let Some(activity) = &mut *lock(&self.0) {
            activity.detail = detail;
        }
    }

    pub fn end(&self) {
        lock(&self.0).take();
    }

    pub fn out_of_the_way<T>(&self, write: impl FnOnce() -> T) -> T {
        match &*lock(&self.0) {
            Some(SpinnerState { bar: Some(bar), .. }) => bar.suspend(write),
            _ => write(),
        }
    }

    fn turn(&self) {
        let mut activity = lock(&self.0);
        let Some(SpinnerState { name, detail, since, bar }) =
            activity.as_mut().filter(|activity| activity.since.elapsed() > SLOW)
        else {
            return;
        };
        let style = || {
            ProgressStyle::with_template("{spinner:.cyan} {wide_msg}")
                .expect("the template is valid")
                .tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ ")
        };
        let bar = bar.get_or_insert_with(|| ProgressBar::new_spinner().with_style(style()));
        let detail = detail.as_ref().map(|detail| format!(" · {detail}")).unwrap_or_default();
        bar.set_message(format!("{name} {}{detail}", format_duration(since.elapsed())));
        bar.tick();
    }
}
