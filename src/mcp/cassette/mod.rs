//! Cassettes: a session's exchanges as JSON Lines, and playing them back with no server.

mod reader;
mod replay;

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

pub use self::reader::CassetteReader;
pub use self::replay::ReplayTransport;
use super::exchange::{Exchange, RecordedQuestion};
use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::base::value::{Fields, Value, ValueKind, fields};

const VERSION: u64 = 1;

pub struct Cassette {
    pub path: PathBuf,
    entries: Vec<CassetteEntry>,
}

/// One line.
pub struct CassetteEntry {
    /// Empty where a host was recorded.
    pub rondo: String,
    pub server: String,
    /// The values of `temp_dir` and the like that are in it, for a replay to put its own in their place.
    pub built_in: Fields,
    pub exchange: Exchange,
}

impl CassetteEntry {
    pub fn to_line(&self) -> String {
        let Exchange { method, params, questions, notifications, outcome } = &self.exchange;
        let question = |asked: &RecordedQuestion| {
            Value::map([
                ("method", asked.method.as_str().into()),
                ("params", asked.params.clone()),
                ("answer", asked.answer.clone().unwrap_or(Value::NULL)),
            ])
        };
        let mut line = fields([
            ("rondo", self.rondo.as_str().into()),
            ("server", self.server.as_str().into()),
            ("method", method.as_str().into()),
            ("params", params.clone().into()),
            ("questions", questions.iter().map(question).collect()),
            ("notifications", notifications.iter().cloned().collect()),
        ]);
        line.retain(|key, value| key == "params" || value.json().len() > 2);
        let (key, outcome) =
            outcome.as_ref().map_or_else(|error| ("error", error), |result| ("result", result));
        line.insert(key.to_owned(), outcome.clone());
        let text = Value::from(line.clone()).json().into_owned();
        let mut built_in = self.built_in.clone();
        built_in.retain(|_, value| text.contains(value.json().trim_matches('"')));
        if built_in.is_empty() {
            return text + "\n";
        }
        line.insert("built_in".to_owned(), built_in.into());
        format!("{}\n", Value::from(line).json())
    }

    fn parse(line: &Value) -> Option<Self> {
        let list = |key: &str| line.get(key).and_then(|list| list.elements()).unwrap_or_default();
        let question = |asked: &Value| {
            Some(RecordedQuestion::new("", &asked.get_string("method")?, asked.get("params")?))
        };
        let exchange = Exchange {
            method: line.get_string("method")?,
            params: line.get("params")?.fields()?,
            questions: list("questions").iter().map(question).collect::<Option<_>>()?,
            notifications: list("notifications"),
            outcome: line.get("error").map(Err).or(line.get("result").map(Ok))?,
        };
        let built_in = line.get("built_in").and_then(|names| names.fields()).unwrap_or_default();
        Some(Self {
            rondo: line.get_string("rondo").unwrap_or_default(),
            server: line.get_string("server")?,
            built_in,
            exchange,
        })
    }

    /// As it would have been in a run with these built-in names.
    fn in_run_with(&self, built_in: &Fields) -> Exchange {
        let spelling = |value: &Value| value.json().trim_matches('"').to_owned();
        let mut changes: Vec<_> = self
            .built_in
            .iter()
            .filter_map(|(name, then)| Some((spelling(then), spelling(built_in.get(name)?))))
            .collect();
        // `temp_dir` may be inside `rondo_dir`.
        changes.sort_by_key(|(then, _)| std::cmp::Reverse(then.len()));
        let moved = (!changes.is_empty())
            .then(|| changes.iter().fold(self.to_line(), |line, (then, now)| line.replace(then, now)));
        moved
            .and_then(|line| Self::parse(&Value::parse(line).ok()?))
            .map_or_else(|| self.exchange.clone(), |moved| moved.exchange)
    }
}

impl Cassette {
    pub fn header() -> String {
        format!("{}\n", Value::map([("cassette", "ocarina".into()), ("version", VERSION.into())]).json())
    }

    /// For a path that is about to be overwritten.
    pub fn ensure_overwritable(path: &Path) -> Result<(), Diagnostic> {
        let is_other = path.is_file()
            && std::fs::read(path).is_ok_and(|bytes| {
                let text = String::from_utf8_lossy(&bytes);
                text.lines().next().is_some_and(|first| !first.contains(r#""cassette""#))
            });
        if is_other {
            Err(Diagnostic::error(
                Code::InvalidCassette,
                format!("{} is there already, and is not a cassette", path.display()),
            ))
        } else {
            Ok(())
        }
    }

    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let source = Source::read(path)?;
        let fault = |line: u32, what: &str| {
            Diagnostic::error(Code::InvalidCassette, format!("{}:{line}: {what}", path.display()))
        };
        let numbers = (1..=source.line_count()).filter(|number| !source.line(*number).trim().is_empty());
        let mut lines =
            numbers.map(|number| (number, Value::parse(source.line(number)).unwrap_or(Value::NULL)));
        let header = lines.next().map_or(Value::NULL, |(_, header)| header);
        match header
            .get("cassette")
            .and(header.get("version"))
            .and_then(|version| version.text().parse::<u64>().ok())
        {
            None => {
                return Err(fault(1, "this is not a cassette")
                    .help("`play --record` and `record --cassette` write one"));
            }
            Some(version) if version > VERSION => {
                return Err(fault(1, "a newer Ocarina wrote this cassette"));
            }
            Some(_) => {}
        }
        let entry = |(number, line): (u32, Value)| {
            let what = if line.kind() == ValueKind::Map {
                "this is no exchange"
            } else {
                "this line is not a whole JSON object"
            };
            CassetteEntry::parse(&line).ok_or_else(|| fault(number, what))
        };
        Ok(Self { path: path.to_owned(), entries: lines.map(entry).collect::<Result<_, _>>()? })
    }

    pub fn servers(&self) -> IndexSet<&str> {
        self.entries.iter().map(|entry| entry.server.as_str()).collect()
    }

    /// All that one server did, in whichever rondo.
    pub fn reader_for_server(&self, server: &str) -> CassetteReader {
        CassetteReader::new(
            &self.path,
            self.entries.iter().filter(|entry| entry.server == server).map(|entry| entry.exchange.clone()),
        )
        .with_empty_lists()
    }

    /// A cassette of one rondo serves any other too, and one of a single server serves a lone one of any key.
    pub fn reader_for_rondo(
        &self,
        rondo: &Path,
        server: &str,
        is_lone: bool,
        built_in: &Fields,
    ) -> CassetteReader {
        let rondos: IndexSet<&str> = self.entries.iter().map(|entry| entry.rondo.as_str()).collect();
        let shared_end = |other: &str| {
            Path::new(other)
                .iter()
                .rev()
                .zip(rondo.iter().rev())
                .take_while(|(left, right)| left == right)
                .count()
        };
        let own = rondos
            .iter()
            .copied()
            .filter(|other| rondos.len() == 1 || shared_end(other) > 0)
            .max_by_key(|other| (shared_end(other), std::cmp::Reverse(other.len())));
        let entries = || self.entries.iter().filter(|entry| Some(entry.rondo.as_str()) == own);
        let takes_any = is_lone
            && entries().all(|entry| entries().next().is_some_and(|first| first.server == entry.server));
        CassetteReader::new(
            &self.path,
            entries()
                .filter(|entry| takes_any || entry.server == server)
                .map(|entry| entry.in_run_with(built_in)),
        )
    }
}
