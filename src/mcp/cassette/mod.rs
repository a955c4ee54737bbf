//! Cassettes: a session's exchanges as JSON Lines, and playing them back with no server.
//!
//! Start with [`Cassette`], the file, whose lines are [`CassetteEntry`]s. A [`CassetteReader`] (`reader`)
//! answers requests from the entries of one server, and `replay` makes a transport of that.
//! A [`CassetteUpdate`] puts new recordings into a file.

mod entry;
mod nearest;
mod reader;
mod replay;
mod replies;
mod update;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

pub use self::entry::CassetteEntry;
use self::entry::CassetteLine;
pub use self::reader::CassetteReader;
pub use self::replay::ReplayTransport;
pub use self::update::CassetteUpdate;
use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::base::files::canonical;
use crate::base::value::{Fields, Value, ValueKind};

const VERSION: u64 = 1;
const MAX_BYTES: usize = 512 << 20;
const MAX_EXCHANGES: usize = 2_000_000;

pub struct Cassette {
    pub path: PathBuf,
    /// The lines of each rondo by its path, each with the key of its server.
    parts: IndexMap<String, Vec<(Arc<str>, CassetteLine)>>,
}

impl Cassette {
    /// The first line of a cassette.
    pub fn header() -> String {
        format!("{}\n", Value::map([("cassette", "ocarina".into()), ("version", VERSION.into())]).json())
    }

    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let source = Source::read_within(path, MAX_BYTES)?;
        let error_at = |line: u32, message: &str| {
            Diagnostic::error(Code::InvalidCassette, format!("{}:{line}: {message}", path.display()))
        };
        let mut numbers = (1..=source.line_count()).filter(|number| !source.line(*number).trim().is_empty());
        if numbers.clone().count() > 1 + MAX_EXCHANGES {
            let message = format!("{} has more than the limit of {MAX_EXCHANGES} exchanges", path.display());
            return Err(Diagnostic::error(Code::LimitExceeded, message));
        }
        let header = numbers.next().and_then(|number| Value::parse(source.line(number)).ok());
        let Some(version) = header.and_then(|header| version_in(&header)) else {
            return Err(error_at(1, "this is not a cassette")
                .help("`play --record` and `record --cassette` write one"));
        };
        if version > VERSION {
            return Err(error_at(1, "a newer Ocarina wrote this cassette"));
        }
        let mut cassette = Self { path: path.to_owned(), parts: IndexMap::new() };
        for number in numbers {
            let line = CassetteLine(source.line(number).into());
            let Some(entry) = line.parse() else {
                let is_object = Value::parse(line.0).is_ok_and(|value| value.kind() == ValueKind::Map);
                let problem =
                    if is_object { "this is no exchange" } else { "this line is not a whole JSON object" };
                return Err(error_at(number, problem));
            };
            cassette.parts.entry(entry.rondo).or_default().push((entry.server.into(), line));
        }
        Ok(cassette)
    }

    /// The keys of the recorded servers.
    pub fn servers(&self) -> IndexSet<&str> {
        self.parts.values().flatten().map(|(server, _)| &**server).collect()
    }

    /// A reader of all that one server did, in whichever rondo.
    pub fn reader_for_server(&self, server: &str) -> CassetteReader {
        let lines = self.parts.values().flatten().filter(|(own, _)| **own == *server);
        CassetteReader::new(&self.path, lines.map(|(_, line)| line.clone())).for_hosts()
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
        let part = self.recorded_name_of(rondo).map_or(&[][..], |name| &self.parts[name]);
        let takes_any_key = is_only_server && part.iter().all(|(own, _)| *own == part[0].0);
        let lines = part.iter().filter(|(own, _)| takes_any_key || **own == *server);
        CassetteReader::new(&self.path, lines.map(|(_, line)| line.with_built_ins(built_in)))
    }

    /// What `now` was when this rondo was recorded.
    pub fn recorded_time(&self, rondo: &Path) -> Option<String> {
        let part = &self.parts[self.recorded_name_of(rondo)?];
        part.iter().find_map(|(_, line)| Some(line.entry().built_in.get("now")?.text().into_owned()))
    }

    /// The warning for a rondo that is replayed from the recording of another.
    pub fn other_rondo_warning(&self, rondo: &Path) -> Option<Diagnostic> {
        let name = self.recorded_name_of(rondo).filter(|name| !name.is_empty())?;
        let is_other_file = Path::new(name).exists() && canonical(Path::new(name)) != canonical(rondo);
        if shared_components(name, rondo) > 0 && !is_other_file {
            return None;
        }
        let message = format!(
            "{} has no recording of {}, so that of {name} is used",
            self.path.display(),
            rondo.display()
        );
        Some(Diagnostic::warning(Code::ReplayMiss, message))
    }

    /// The recorded rondo whose path ends most like this one, since the recording may have been made from
    /// another folder. A cassette of only one rondo serves any other too.
    fn recorded_name_of(&self, rondo: &Path) -> Option<&str> {
        let names = self.parts.keys().map(String::as_str);
        let candidates = names.filter(|name| self.parts.len() == 1 || shared_components(name, rondo) > 0);
        candidates.max_by_key(|name| (shared_components(name, rondo), Reverse(name.len())))
    }
}

/// How many components two paths have in common at their ends.
fn shared_components(name: &str, rondo: &Path) -> usize {
    Path::new(name).iter().rev().zip(rondo.iter().rev()).take_while(|(left, right)| left == right).count()
}

fn version_in(header: &Value) -> Option<u64> {
    header.get("cassette")?;
    header.get("version")?.text().parse().ok()
}
