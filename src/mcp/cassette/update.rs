//! `play --record`: putting the recordings of some rondos into a cassette, and keeping those of the others.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::{Cassette, CassetteEntry, MAX_BYTES, MAX_EXCHANGES};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files::{self, canonical};
use crate::mcp::is_handshake_method;

/// How much of a file shows whether it is a cassette.
const HEADER_BYTES: u64 = 1024;

/// The recordings are kept in memory until [`Self::save`], so a run that ends early changes no file.
pub struct CassetteUpdate {
    path: PathBuf,
    /// By the rondo's path.
    parts: IndexMap<String, RecordedPart>,
    bytes: usize,
}

#[derive(Default)]
struct RecordedPart {
    lines: String,
    /// Whether it is to replace an earlier recording. A rondo that got no further than a handshake does not.
    is_worth_keeping: bool,
    /// The latest `tools/list` line of each server and cursor.
    tool_lists: HashMap<(String, String), String>,
    /// A list that is the same as before. If a call follows it, a replay does not need it.
    repeated_list: Option<String>,
}

impl CassetteUpdate {
    /// Fails if there is a file at `path` that is neither empty nor a cassette.
    pub fn new(path: &Path) -> Result<Self, Diagnostic> {
        let start = start_of(path);
        if start.lines().next().is_some_and(|first_line| !first_line.contains(r#""cassette""#)) {
            let message = format!("{} is there already, and is not a cassette", path.display());
            return Err(Diagnostic::error(Code::InvalidCassette, message));
        }
        Ok(Self { path: path.to_owned(), parts: IndexMap::new(), bytes: 0 })
    }

    pub fn add(&mut self, entry: &CassetteEntry) {
        if self.bytes > MAX_BYTES {
            return;
        }
        let part = self.parts.entry(entry.rondo.clone()).or_default();
        let length_before = part.lines.len();
        part.add(entry);
        self.bytes += part.lines.len() - length_before;
    }

    /// A rondo that has passed gets a recording even with no exchange, so that it can be replayed.
    pub fn mark_passed(&mut self, rondo: &str) {
        self.parts.entry(rondo.to_owned()).or_default().is_worth_keeping = true;
    }

    /// `played` are the paths on the command line. The recordings of rondos that are gone from them are dropped.
    pub fn save(&mut self, played: &[PathBuf]) -> Result<(), Diagnostic> {
        self.parts.retain(|_, part| part.is_worth_keeping);
        if self.parts.is_empty() {
            return Ok(());
        }
        let _lock = files::lock_for_update(&self.path);
        let mut texts = self.earlier_parts(played)?;
        for (rondo, part) in self.parts.drain(..) {
            texts.insert(rondo, part.lines + &part.repeated_list.unwrap_or_default());
        }
        let mut text = Cassette::header();
        text.extend(texts.into_values());
        if self.bytes.max(text.len()) > MAX_BYTES || text.lines().count() > 1 + MAX_EXCHANGES {
            let limit =
                format!("it would pass the limit of {} MiB or {MAX_EXCHANGES} exchanges", MAX_BYTES >> 20);
            return Err(files::cannot_write(&self.path, limit));
        }
        files::save(&self.path, text.as_bytes())
    }

    /// The text of each part that the file has now. One that is being replaced is empty, and keeps its place.
    fn earlier_parts(&self, played: &[PathBuf]) -> Result<IndexMap<String, String>, Diagnostic> {
        let mut texts = IndexMap::new();
        if start_of(&self.path).is_empty() {
            return Ok(texts);
        }
        let recorded: HashMap<PathBuf, &String> =
            self.parts.keys().map(|rondo| (canonical(Path::new(rondo)), rondo)).collect();
        let help = "its other recordings would be lost; mend it, or remove it";
        for (name, lines) in Cassette::read(&self.path).map_err(|error| error.help(help))?.parts {
            let path = Path::new(&name);
            let is_missing = !name.is_empty() && !path.exists();
            // A rondo that was recorded from another folder has a longer or a shorter path.
            let is_same = |rondo: &&String| path.ends_with(rondo) || Path::new(rondo).ends_with(path);
            let replacement = match recorded.get(&canonical(path)) {
                None if is_missing => self.parts.keys().find(is_same),
                same_file => same_file.copied(),
            };
            if let Some(rondo) = replacement {
                texts.insert(rondo.clone(), String::new());
            } else if !(is_missing
                && played.iter().any(|folder| canonical(path).starts_with(canonical(folder))))
            {
                texts.insert(name, lines.iter().flat_map(|(_, line)| [&line.0, "\n"]).collect());
            }
        }
        Ok(texts)
    }
}

impl RecordedPart {
    fn add(&mut self, entry: &CassetteEntry) {
        let exchange = &entry.exchange;
        let line = entry.to_line();
        self.is_worth_keeping |= !is_handshake_method(&exchange.method);
        let repeated_list = self.repeated_list.take();
        if exchange.method != "tools/call" {
            self.lines.extend(repeated_list);
        }
        if exchange.method == "tools/list" {
            let cursor = exchange.params.get("cursor").map(|cursor| cursor.json().into_owned());
            let key = (entry.server.clone(), cursor.unwrap_or_default());
            if self.tool_lists.insert(key, line.clone()).as_ref() == Some(&line) {
                self.repeated_list = Some(line);
                return;
            }
        }
        self.lines.push_str(&line);
    }
}

/// It is empty if there is no regular file at `path`.
fn start_of(path: &Path) -> String {
    let mut bytes = Vec::new();
    if let Some(file) = files::regular_file_at(path).and_then(|path| std::fs::File::open(path).ok()) {
        file.take(HEADER_BYTES).read_to_end(&mut bytes).ok();
    }
    encoding_rs::UTF_8.decode(&bytes).0.trim().to_owned()
}
