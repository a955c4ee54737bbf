use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::{Arc, Mutex, Weak};

use anstream::{AutoStream, ColorChoice};

use super::spinner::Spinner;
use super::{Verbosity, printable, snippet};
use crate::base::diagnostic::Diagnostic;
use crate::base::sync::lock;

/// stdout and stderr. Text may hold styles, which are dropped for a pipe and under `NO_COLOR`.
pub struct Console {
    pub(super) spinner: Option<Arc<Spinner>>,
    stdout_colour: ColorChoice,
    stderr_colour: ColorChoice,
    /// Once stdout has failed, nothing more is written to it.
    stdout_error: Mutex<Option<io::Error>>,
    /// For stdout, once the run has to wait.
    pending: Mutex<String>,
    this: Weak<Self>,
    pub columns: usize,
    /// For one of several rondos that play side by side.
    parent: Option<Arc<Self>>,
    /// What has to wait for its turn, and whether each is for stderr.
    held: Mutex<Option<Vec<(bool, String)>>>,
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
        const USUAL_COLUMNS: usize = 120;
        let columns = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
        Arc::new_cyclic(|this| Self {
            pending: Mutex::default(),
            this: this.clone(),
            spinner: io::stderr().is_terminal().then(Spinner::start),
            stdout_colour: AutoStream::choice(&io::stdout()),
            stderr_colour: AutoStream::choice(&io::stderr()),
            stdout_error: Mutex::default(),
            columns: columns.unwrap_or(USUAL_COLUMNS).max(40),
            parent: None,
            held: Mutex::default(),
        })
    }

    /// A console whose text goes to this one, but only once it is released.
    pub fn buffered(self: &Arc<Self>) -> Arc<Self> {
        let held = Mutex::new(Some(Vec::new()));
        Arc::new(Self {
            spinner: None,
            pending: Mutex::default(),
            this: Weak::new(),
            stdout_error: Mutex::default(),
            parent: Some(self.clone()),
            held,
            ..**self
        })
    }

    pub fn release_buffer(&self) {
        let held = lock(&self.held).take();
        held.iter().flatten().for_each(|(is_stderr, text)| self.print(*is_stderr, text));
    }

    fn print(&self, is_stderr: bool, text: &str) {
        match (&mut *lock(&self.held), &self.parent) {
            (Some(held), _) => held.push((is_stderr, text.to_owned())),
            (None, Some(parent)) => parent.print(is_stderr, text),
            (None, None) if is_stderr => {
                self.flush("");
                self.write(io::stderr(), self.stderr_colour, text).ok();
            }
            (None, None) => self.flush(text),
        }
    }

    fn flush(&self, more: &str) {
        let mut error = lock(&self.stdout_error);
        let text = std::mem::take(&mut *lock(&self.pending)) + more;
        if error.is_none() && !text.is_empty() {
            *error = self.write(io::stdout(), self.stdout_colour, &text).err();
        }
    }

    /// It is written while the server works on the next step, and not before that can be sent.
    pub(super) fn out_soon(&self, text: &str) {
        let Some(this) = self.this.upgrade() else { return self.out(text) };
        let mut pending = lock(&self.pending);
        if pending.is_empty() {
            tokio::spawn(async move {
                tokio::task::yield_now().await;
                this.flush("");
            });
        }
        pending.push_str(text);
    }

    /// A reader that has gone, such as `head`, does not stop the run: its steps are still wanted.
    pub fn out(&self, text: &str) {
        self.print(false, text);
    }

    pub fn err(&self, text: &str) {
        self.print(true, text);
    }

    pub fn json(&self, document: &impl serde::Serialize) {
        let json = serde_json::to_string_pretty(document).expect("a report has only text for keys");
        self.out(&format!("{}\n", printable(&json)));
    }

    /// For a command that has no run to report on.
    pub fn print_diagnostic(&self, diagnostic: &Diagnostic) {
        self.err(&snippet::render(&diagnostic.masked(), Verbosity::Normal));
    }

    /// Whether the report was lost although its reader wanted it, as on a full disk.
    pub fn finish(&self) -> WriteOutcome {
        self.flush("");
        let error = lock(&self.stdout_error).take().filter(|error| error.kind() != ErrorKind::BrokenPipe);
        let Some(error) = error else { return WriteOutcome::Written };
        self.err(&format!("error: cannot write to stdout: {error}\n"));
        WriteOutcome::Failed
    }

    fn write(
        &self,
        stream: impl anstream::stream::RawStream + anstream::stream::AsLockedWrite,
        colour: ColorChoice,
        text: &str,
    ) -> io::Result<()> {
        let write = || {
            if colour == ColorChoice::Never {
                // Stripped first, to make one write where the stream would make one for each style.
                return { stream }.write_all(anstream::adapter::strip_str(text).to_string().as_bytes());
            }
            AutoStream::new(stream, colour).write_all(text.as_bytes())
        };
        match &self.spinner {
            Some(spinner) => spinner.out_of_the_way(write),
            None => write(),
        }
    }
}
