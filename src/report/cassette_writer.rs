//! Writes a cassette from the frames that it hears, which have been masked by then.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::Context;

use super::{Console, Report};
use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::base::sync::lock;
use crate::base::value::Fields;
use crate::engine::Event;
use crate::mcp::{Cassette, CassetteEntry, ExchangeTracker, ServerActivity};

/// A cassette that is being written. An old one stays until there is something to put in its place.
pub struct CassetteFile {
    path: PathBuf,
    state: Mutex<State>,
}

enum State {
    /// With the lines so far. A host may start a server only to ask for its revision, and then start it again.
    Unopened(String),
    Open(File),
    Failed(Diagnostic),
}

impl CassetteFile {
    pub fn new(path: &Path) -> Arc<Self> {
        Arc::new(Self { path: path.to_owned(), state: Mutex::new(State::Unopened(Cassette::header())) })
    }

    /// Writes it even if there has been nothing but handshakes.
    pub fn create(&self) {
        self.add("", false);
    }

    /// Why the cassette lacks something, if it does.
    pub fn error(&self) -> Option<Diagnostic> {
        match &*lock(&self.state) {
            State::Failed(failure) => Some(failure.clone()),
            _ => None,
        }
    }

    fn add(&self, line: &str, is_handshake: bool) {
        let mut state = lock(&self.state);
        if let Err(error) = self.append(&mut state, line, is_handshake) {
            *state = State::Failed(error.into());
        }
    }

    fn append(&self, state: &mut State, line: &str, is_handshake: bool) -> anyhow::Result<()> {
        let cannot = || format!("cannot write {}", self.path.display());
        match state {
            State::Unopened(lines) if is_handshake => lines.push_str(line),
            State::Unopened(lines) => {
                files::save(&self.path, [lines, line].concat().as_bytes())?;
                *state = State::Open(File::options().append(true).open(&self.path).with_context(cannot)?);
            }
            State::Open(file) => {
                let whole = file.metadata().with_context(cannot)?.len();
                // Half a line would spoil the lines before it.
                file.write_all(line.as_bytes())
                    .inspect_err(|_| drop(file.set_len(whole)))
                    .with_context(cannot)?;
            }
            State::Failed(_) => {}
        }
        Ok(())
    }
}

pub struct CassetteWriter {
    tape: Arc<CassetteFile>,
    rondo: String,
    built_in: Fields,
    servers: HashMap<String, ExchangeTracker>,
}

impl CassetteWriter {
    pub fn new(tape: &Arc<CassetteFile>) -> Self {
        Self { tape: tape.clone(), rondo: String::new(), built_in: Fields::new(), servers: HashMap::new() }
    }
}

impl Report for CassetteWriter {
    fn on_event(&mut self, event: &Event, _: &Console) {
        match event {
            Event::RunStarted { file, built_in, .. } => {
                (self.rondo, self.built_in) =
                    (file.display().to_string().replace('\\', "/"), (*built_in).clone());
            }
            Event::Server { key, activity: ServerActivity::Frame(direction, frame) } => {
                for mut exchange in self.servers.entry((*key).to_owned()).or_default().read(*direction, frame)
                {
                    match exchange.method.as_str() {
                        "ping" | "server/discover" if exchange.outcome.is_err() => continue,
                        "initialize" => exchange.params.clear(),
                        _ => {}
                    }
                    let is_handshake = matches!(exchange.method.as_str(), "initialize" | "server/discover");
                    let entry = CassetteEntry {
                        rondo: self.rondo.clone(),
                        server: (*key).to_owned(),
                        built_in: self.built_in.clone(),
                        exchange,
                    };
                    self.tape.add(&entry.to_line(), is_handshake);
                }
            }
            _ => {}
        }
    }
}
