//! Cassettes: a session's exchanges as JSON Lines, and playing them back with no server.
//!
//! Start with [`Cassette`], the file, whose lines are [`CassetteEntry`]s. A [`CassetteReader`] (`reader`)
//! answers requests from the entries of one server, and `replay` makes a transport of that.

mod entry;
mod reader;
mod replay;
mod replies;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

pub use self::entry::CassetteEntry;
pub use self::reader::CassetteReader;
pub use self::replay::ReplayTransport;
use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::base::value::{Fields, Value, ValueKind};

const VERSION: u64 = 1;

pub struct Cassette {
    pub path: PathBuf,
    entries: Vec<CassetteEntry>,
}

impl Cassette {
    /// The first line of a cassette.
    pub fn header() -> String {
        format!("{}\n", Value::map([("cassette", "ocarina".into()), ("version", VERSION.into())]).json())
    }

    /// Fails if there is a file at `path` that is neither empty nor a cassette.
    pub fn ensure_overwritable(path: &Path) -> Result<(), Diagnostic> {
        if path.is_file()
            && let Ok(bytes) = std::fs::read(path)
            && let Some(first_line) = String::from_utf8_lossy(&bytes).lines().next()
            && !first_line.contains(r#""cassette""#)
        {
            let message = format!("{} is there already, and is not a cassette", path.display());
            return Err(Diagnostic::error(Code::InvalidCassette, message));
        }
        Ok(())
    }

    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let source = Source::read(path)?;
        let error_at = |line: u32, message: &str| {
            Diagnostic::error(Code::InvalidCassette, format!("{}:{line}: {message}", path.display()))
        };
        let numbers = (1..=source.line_count()).filter(|number| !source.line(*number).trim().is_empty());
        let mut lines =
            numbers.map(|number| (number, Value::parse(source.line(number)).unwrap_or(Value::NULL)));

        let Some(version) = lines.next().and_then(|(_, header)| version_in(&header)) else {
            return Err(error_at(1, "this is not a cassette")
                .help("`play --record` and `record --cassette` write one"));
        };
        if version > VERSION {
            return Err(error_at(1, "a newer Ocarina wrote this cassette"));
        }
        let mut entries = Vec::new();
        for (number, line) in lines {
            if line.kind() != ValueKind::Map {
                return Err(error_at(number, "this line is not a whole JSON object"));
            }
            entries.push(CassetteEntry::parse(&line).ok_or_else(|| error_at(number, "this is no exchange"))?);
        }
        Ok(Self { path: path.to_owned(), entries })
    }

    /// The keys of the recorded servers.
    pub fn servers(&self) -> IndexSet<&str> {
        self.entries.iter().map(|entry| entry.server.as_str()).collect()
    }

    /// A reader of all that one server did, in whichever rondo.
    pub fn reader_for_server(&self, server: &str) -> CassetteReader {
        let entries = self.entries.iter().filter(|entry| entry.server == server);
        CassetteReader::new(&self.path, entries.map(|entry| entry.exchange.clone())).with_empty_lists()
    }

    /// A reader of what one server did for one rondo. `built_in` has the current run's built-in variables.
    ///
    /// If both the rondo and its recording have only one server, their keys need not match.
    pub fn reader_for_rondo(
        &self,
        rondo: &Path,
        server: &str,
        is_only_server: bool,
        built_in: &Fields,
    ) -> CassetteReader {
        let recorded_rondo = self.recorded_name_of(rondo);
        let mut entries: Vec<&CassetteEntry> =
            self.entries.iter().filter(|entry| Some(entry.rondo.as_str()) == recorded_rondo).collect();
        let has_one_recorded_server = entries.iter().all(|entry| entry.server == entries[0].server);
        if !(is_only_server && has_one_recorded_server) {
            entries.retain(|entry| entry.server == server);
        }
        CassetteReader::new(
            &self.path,
            entries.into_iter().map(|entry| entry.exchange_with_built_ins(built_in)),
        )
    }

    /// The recorded rondo whose path ends most like this one, since the recording may have been made from
    /// another folder. A cassette of only one rondo serves any other too.
    fn recorded_name_of(&self, rondo: &Path) -> Option<&str> {
        let names: IndexSet<&str> = self.entries.iter().map(|entry| entry.rondo.as_str()).collect();
        let shared_components = |name: &str| {
            Path::new(name)
                .iter()
                .rev()
                .zip(rondo.iter().rev())
                .take_while(|(left, right)| left == right)
                .count()
        };
        let candidates = names.iter().copied().filter(|name| names.len() == 1 || shared_components(name) > 0);
        candidates.max_by_key(|name| (shared_components(name), Reverse(name.len())))
    }
}

fn version_in(header: &Value) -> Option<u64> {
    header.get("cassette")?;
    header.get("version")?.text().parse().ok()
}
