//! Writing to stdout and stderr, in order and without disturbing the spinner.

use std::borrow::Cow;
use std::io::{self, ErrorKind, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};

use super::spinner::Spinner;
use super::{Verbosity, printable, snippet, standard_streams};
use crate::base::diagnostic::Diagnostic;
use crate::base::sync::lock;

/// The width that is assumed when stdout is not a terminal.
const DEFAULT_COLUMNS: usize = 120;
const MIN_COLUMNS: usize = 40;
/// A person does not notice this delay. A write for each step would wake the reader of a pipe each time.
const MAX_DEFERRAL: Duration = Duration::from_millis(20);
/// Past this, the run waits for its reader.
const MAX_DEFERRED_BYTES: usize = 256 << 10;

/// stdout and stderr. Text may contain ANSI styles, which are removed for a pipe and under `NO_COLOR`.
pub struct Console {
    /// The width of the terminal.
    pub columns: usize,
    /// There is a spinner only when stderr is a terminal.
    pub(super) spinner: Option<Arc<Spinner>>,
    stdout_colour: ColorChoice,
    stderr_colour: ColorChoice,
    /// Once a stream has failed, nothing more is written to it.
    stdout_error: Mutex<Option<io::Error>>,
    has_stderr_failed: AtomicBool,
    /// Text from [`Self::out_deferred`] that has not been written yet.
    deferred_stdout: Mutex<String>,
    is_flush_scheduled: AtomicBool,
    /// A handle for the thread that writes the deferred text. It is empty in a buffered console.
    weak_self: Weak<Self>,
    /// The console to which a [buffered](Self::buffered) one passes its text.
    parent: Option<Arc<Self>>,
    /// The text of a buffered console, until it is released.
    buffer: Mutex<Option<Vec<(StandardStream, String)>>>,
    /// Whether the text for stdout is passed on to the parent's stderr.
    is_all_on_stderr: bool,
    has_begun_section: Arc<AtomicBool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum StandardStream {
    Stdout,
    Stderr,
}

/// Whether output reached its destination. After `Failed`, the error has already been printed.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteOutcome {
    Written,
    Failed,
}

impl Console {
    pub fn new() -> Arc<Self> {
        let columns = match terminal_size::terminal_size_of(io::stdout()) {
            Some((width, _)) => usize::from(width.0).max(MIN_COLUMNS),
            None => DEFAULT_COLUMNS,
        };
        let spinner = if io::stderr().is_terminal() { Some(Spinner::start()) } else { None };
        Arc::new_cyclic(|weak_self| Self {
            columns,
            spinner,
            stdout_colour: AutoStream::choice(&io::stdout()),
            stderr_colour: AutoStream::choice(&io::stderr()),
            stdout_error: Mutex::default(),
            has_stderr_failed: AtomicBool::new(false),
            deferred_stdout: Mutex::default(),
            is_flush_scheduled: AtomicBool::new(false),
            weak_self: weak_self.clone(),
            parent: None,
            buffer: Mutex::default(),
            is_all_on_stderr: false,
            has_begun_section: Arc::default(),
        })
    }

    /// Makes a console that keeps its text until [`Self::release_buffer`], and then passes it to this one.
    /// Rondos that play at the same time each get one, so that their lines do not mix.
    pub fn buffered(self: &Arc<Self>) -> Arc<Self> {
        Arc::new(Self { buffer: Mutex::new(Some(Vec::new())), ..self.child() })
    }

    /// Makes a console for a report that has to leave stdout to something else.
    pub fn all_on_stderr(self: &Arc<Self>) -> Arc<Self> {
        Arc::new(Self { is_all_on_stderr: true, spinner: self.spinner.clone(), ..self.child() })
    }

    fn child(self: &Arc<Self>) -> Self {
        Self {
            columns: self.columns,
            spinner: None,
            stdout_colour: self.stdout_colour,
            stderr_colour: self.stderr_colour,
            stdout_error: Mutex::default(),
            has_stderr_failed: AtomicBool::new(false),
            deferred_stdout: Mutex::default(),
            is_flush_scheduled: AtomicBool::new(false),
            weak_self: Weak::new(),
            parent: Some(self.clone()),
            buffer: Mutex::default(),
            is_all_on_stderr: false,
            has_begun_section: self.has_begun_section.clone(),
        }
    }

    /// Prints a blank line, unless this is the first section. Buffered text is never the first.
    pub(super) fn begin_section(&self) {
        let is_buffered = lock(&self.buffer).is_some();
        if is_buffered || self.has_begun_section.swap(true, Ordering::Relaxed) {
            self.out_deferred("\n");
        }
    }

    pub fn restart_sections(&self) {
        self.has_begun_section.store(false, Ordering::Relaxed);
    }

    /// Prints the buffered text. Later text is printed at once.
    pub fn release_buffer(&self) {
        let Some(buffer) = lock(&self.buffer).take() else { return };
        for (stream, text) in buffer {
            self.print(stream, &text);
        }
    }

    /// Writes to stdout. A reader that has exited, such as `head`, does not stop the run, because the
    /// remaining steps are still wanted.
    pub fn out(&self, text: &str) {
        self.print(StandardStream::Stdout, text);
    }

    /// Writes to stdout in a moment, together with the text that follows until then.
    pub(super) fn out_deferred(&self, text: &str) {
        if let Some(parent) = &self.parent {
            let mut buffer = lock(&self.buffer);
            match &mut *buffer {
                Some(buffer) => buffer.push((StandardStream::Stdout, text.to_owned())),
                None if self.is_all_on_stderr => parent.err(text),
                None => parent.out_deferred(text),
            }
            return;
        }
        let mut deferred = lock(&self.deferred_stdout);
        deferred.push_str(text);
        let is_full = deferred.len() > MAX_DEFERRED_BYTES;
        drop(deferred);
        if is_full || self.schedule_flush().is_err() {
            self.flush_deferred();
        }
    }

    /// A thread writes the text, since the run's own may be busy for a long time.
    fn schedule_flush(&self) -> io::Result<()> {
        if self.is_flush_scheduled.swap(true, Ordering::SeqCst) {
            return Ok(());
        }
        let console = self.weak_self.clone();
        let spawned = std::thread::Builder::new().spawn(move || {
            std::thread::sleep(MAX_DEFERRAL);
            if let Some(console) = console.upgrade() {
                console.flush_deferred();
                // The flag is cleared after the write, so that threads do not pile up behind a slow reader.
                console.is_flush_scheduled.store(false, Ordering::SeqCst);
                if !lock(&console.deferred_stdout).is_empty() {
                    console.out_deferred("");
                }
            }
        });
        if spawned.is_err() {
            self.is_flush_scheduled.store(false, Ordering::SeqCst);
        }
        spawned.map(drop)
    }

    /// Writes data to stdout. A program gets it unchanged, and a terminal gets no control characters.
    pub(super) fn out_data(&self, text: &str) {
        if io::stdout().is_terminal() {
            return self.out(&printable(text));
        }
        self.flush_deferred();
        let mut error = lock(&self.stdout_error);
        if error.is_none() {
            *error = standard_streams::write_all(io::stdout().lock(), text.as_bytes()).err();
        }
    }

    /// Writes to stderr.
    pub fn err(&self, text: &str) {
        self.print(StandardStream::Stderr, text);
    }

    /// Writes indented JSON to stdout.
    pub fn json(&self, document: &impl serde::Serialize) {
        let json = serde_json::to_string_pretty(document).expect("all keys in a report are strings");
        self.out(&format!("{}\n", printable(&json)));
    }

    /// Writes a diagnostic to stderr, with its secrets masked. During a run, emit an event instead.
    pub fn print_diagnostic(&self, diagnostic: &Diagnostic) {
        self.err(&snippet::render(&diagnostic.masked(), Verbosity::Normal));
    }

    /// Leaves the terminal to a prompt, with all earlier text shown and no spinner.
    pub fn prepare_for_prompt(&self) {
        if let Some(spinner) = &self.spinner {
            spinner.hide();
        }
        match &self.parent {
            Some(parent) => parent.prepare_for_prompt(),
            None => self.flush_deferred(),
        }
    }

    /// Writes any deferred text, and reports output that was lost, for example to a full disk.
    /// A closed pipe is not an error, because its reader did not want the rest.
    pub fn finish(&self) -> WriteOutcome {
        self.flush_deferred();
        let error = lock(&self.stdout_error).take();
        match error {
            Some(error) if error.kind() != ErrorKind::BrokenPipe => {
                self.err(&format!("error: cannot write to stdout: {error}\n"));
                WriteOutcome::Failed
            }
            _ => WriteOutcome::Written,
        }
    }

    fn print(&self, stream: StandardStream, text: &str) {
        // The lock is kept during the write, so that texts from different threads stay in order.
        let mut buffer = lock(&self.buffer);
        if let Some(buffer) = &mut *buffer {
            buffer.push((stream, text.to_owned()));
        } else if let Some(parent) = &self.parent {
            parent.print(if self.is_all_on_stderr { StandardStream::Stderr } else { stream }, text);
        } else if stream == StandardStream::Stdout {
            self.write_stdout(text);
        } else {
            self.flush_deferred();
            if !self.has_stderr_failed.load(Ordering::Relaxed) && self.write(stream, text).is_err() {
                self.has_stderr_failed.store(true, Ordering::Relaxed);
            }
        }
    }

    fn flush_deferred(&self) {
        self.write_stdout("");
    }

    /// Writes the deferred text, and then `text`.
    fn write_stdout(&self, text: &str) {
        let mut error = lock(&self.stdout_error);
        let text = std::mem::take(&mut *lock(&self.deferred_stdout)) + text;
        if error.is_none() && !text.is_empty() {
            *error = self.write(StandardStream::Stdout, &text).err();
        }
    }

    fn write(&self, stream: StandardStream, text: &str) -> io::Result<()> {
        let colour = if stream == StandardStream::Stdout { self.stdout_colour } else { self.stderr_colour };
        let text: Cow<str> = if colour == ColorChoice::Never {
            anstream::adapter::strip_str(text).to_string().into()
        } else {
            text.into()
        };
        let write = || match stream {
            StandardStream::Stdout => standard_streams::write_all(io::stdout().lock(), text.as_bytes()),
            StandardStream::Stderr => standard_streams::write_all(io::stderr().lock(), text.as_bytes()),
        };
        match &self.spinner {
            Some(spinner) => spinner.suspend(write),
            None => write(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::StandardStream::{Stderr, Stdout};
    use super::*;

    #[test]
    fn a_buffered_console_passes_its_text_on_in_order_once_released() {
        let parent = Console::new().buffered();
        let child = parent.buffered();
        child.out("one");
        child.err("two");
        assert_eq!(*lock(&parent.buffer), Some(Vec::new()));

        child.release_buffer();
        child.out_deferred("three");
        let expected = vec![(Stdout, "one".into()), (Stderr, "two".into()), (Stdout, "three".into())];
        assert_eq!(*lock(&parent.buffer), Some(expected));
    }
}
