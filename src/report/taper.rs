//! Writes a cassette from the frames that it hears, which have been masked by then.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{Console, Report};
use crate::diagnostic::Diagnostic;
use crate::engine::Event;
use crate::mcp::{Activity, Cassette, CassetteEntry, Exchanges};
use crate::value::Fields;
use crate::{folders, lock};

/// A cassette that is being written. An old one stays until there is something to put in its place.
pub struct Tape {
    path: PathBuf,
    file: Mutex<anyhow::Result<Option<File>>>,
}

impl Tape {
    pub fn new(path: &Path) -> Arc<Self> {
        Arc::new(Self { path: path.to_owned(), file: Mutex::new(Ok(None)) })
    }

    /// Why the cassette lacks something, if it does. With no exchange at all it is written empty.
    pub fn finish(&self) -> Option<Diagnostic> {
        self.add("");
        lock(&self.file).as_ref().err().map(|error| Diagnostic::error(format!("{error:#}")))
    }

    fn add(&self, line: &str) {
        let mut state = lock(&self.file);
        let Ok(file) = &mut *state else { return };
        if let Err(error) = self.append(file, line) {
            *state = Err(error);
        }
    }

    fn append(&self, file: &mut Option<File>, line: &str) -> anyhow::Result<()> {
        let cannot = || format!("cannot write {}", self.path.display());
        let file = match file {
            Some(file) => file,
            None => {
                folders::save(&self.path, Cassette::header().as_bytes())?;
                file.insert(anyhow::Context::with_context(
                    File::options().append(true).open(&self.path),
                    cannot,
                )?)
            }
        };
        let whole = file.metadata()?.len();
        // Half a line would spoil the lines before it.
        anyhow::Context::with_context(
            file.write_all(line.as_bytes()).inspect_err(|_| drop(file.set_len(whole))),
            cannot,
        )
    }
}

pub struct Taper {
    tape: Arc<Tape>,
    rondo: String,
    built_in: Fields,
    servers: HashMap<String, Exchanges>,
}

impl Taper {
    pub fn new(tape: &Arc<Tape>) -> Self {
        Self { tape: tape.clone(), rondo: String::new(), built_in: Fields::new(), servers: HashMap::new() }
    }
}

impl Report for Taper {
    fn read(&mut self, event: &Event, _: &Console) {
        match event {
            Event::Playing { file, built_in, .. } => {
                (self.rondo, self.built_in) =
                    (file.display().to_string().replace('\\', "/"), (*built_in).clone());
            }
            Event::Server { key, activity: Activity::Frame(direction, frame) } => {
                for mut exchange in self.servers.entry((*key).to_owned()).or_default().read(*direction, frame)
                {
                    match exchange.method.as_str() {
                        "ping" | "server/discover" if exchange.outcome.is_err() => continue,
                        "initialize" => exchange.params.clear(),
                        _ => {}
                    }
                    let entry = CassetteEntry {
                        rondo: self.rondo.clone(),
                        server: (*key).to_owned(),
                        built_in: self.built_in.clone(),
                        exchange,
                    };
                    self.tape.add(&entry.to_line());
                }
            }
            _ => {}
        }
    }
}
