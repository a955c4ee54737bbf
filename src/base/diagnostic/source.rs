use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::{Code, Diagnostic, Position};

/// A text file that a user wrote.
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    line_starts: Vec<usize>,
    /// That of its byte order mark, if it has one.
    marked_encoding: Option<&'static Encoding>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Arc<Self>, Diagnostic> {
        Self::read_within(path, usize::MAX)
    }

    pub fn read_within(path: &Path, most_bytes: usize) -> Result<Arc<Self>, Diagnostic> {
        let (name, mut bytes) = (path.display(), Vec::new());
        File::open(path)
            .and_then(|file| file.take((most_bytes as u64).saturating_add(1)).read_to_end(&mut bytes))
            .map_err(|error| {
                Diagnostic::error(Code::UnreadableFile, format!("cannot read {name}: {error}"))
            })?;
        if bytes.len() > most_bytes {
            return Err(Diagnostic::error(
                Code::UnreadableFile,
                format!("{name} is larger than the limit of {} MiB", most_bytes >> 20),
            ));
        }
        let (text, _, malformed) = UTF_8.decode(&bytes);
        let source =
            Self::of(path, text.into_owned(), Encoding::for_bom(&bytes).map(|(encoding, _)| encoding));
        match source.text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
            Some(offset) => Err(Diagnostic::error(Code::UnreadableFile, format!("{name} is not UTF-8 text"))
                .at(&source.span_at(offset))
                .help("save it with the encoding UTF-8")),
            None => Ok(source),
        }
    }

    pub fn new(path: &Path, text: String) -> Arc<Self> {
        Self::of(path, text, None)
    }

    fn of(path: &Path, text: String, marked_encoding: Option<&'static Encoding>) -> Arc<Self> {
        let ends_line = |(at, byte): &(usize, &str)| *byte == "\n" || !text[at + 1..].starts_with('\n');
        let later_starts = text.match_indices(['\n', '\r']).filter(ends_line).map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(later_starts).collect();
        Arc::new(Self { path: path.to_owned(), text, line_starts, marked_encoding })
    }

    /// Line `number`, counted from 1, without its ending.
    pub fn line(&self, number: u32) -> &str {
        let start = |number: usize| self.line_starts.get(number).copied().unwrap_or(self.text.len());
        let number = number.max(1) as usize;
        self.text[start(number - 1)..start(number)].trim_end_matches(['\n', '\r'])
    }

    /// Text to take the file's place, encoded as the file was.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        match self.marked_encoding {
            None => text.into(),
            Some(encoding) if encoding == UTF_8 => marked.into(),
            Some(encoding) if encoding == UTF_16BE => {
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            Some(_) => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|start| *start <= offset) as u32
    }

    pub fn offset(&self, position: Position) -> usize {
        let Some(start) = self.line_starts.get(position.line as usize - 1) else { return self.text.len() };
        let line = self.line(position.line);
        start + line.char_indices().nth(position.column as usize).map_or(line.len(), |(at, _)| at)
    }

    /// The character at a byte offset.
    pub fn span_at(self: &Arc<Self>, offset: usize) -> super::Span {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_at(offset) as usize;
        let column = self.text[self.line_starts[line - 1]..offset].chars().count();
        let position = Position { line: line as u32, column: column as u32 };
        super::Span { source: Some(self.clone()), start: position, end: position }
    }

    /// The folder that paths in this file are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.path.fmt(formatter)
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl Eq for Source {}

impl std::hash::Hash for Source {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.path.hash(hasher);
    }
}
