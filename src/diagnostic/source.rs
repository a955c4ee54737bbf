use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use super::Diagnostic;

/// A text file that a user wrote.
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Arc<Self>, Diagnostic> {
        let name = path.display();
        let bytes =
            fs::read(path).map_err(|error| Diagnostic::error(format!("cannot read {name}: {error}")))?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let source = Self::new(path, text.into_owned());
        match source.text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
            Some(offset) => Err(Diagnostic::error(format!("{name} is not UTF-8 text"))
                .at(&source.span_at(offset))
                .help("save it with the encoding UTF-8")),
            None => Ok(source),
        }
    }

    pub fn new(path: &Path, text: String) -> Arc<Self> {
        let ends_line = |(at, byte): &(usize, &str)| *byte == "\n" || !text[at + 1..].starts_with('\n');
        let later_starts = text.match_indices(['\n', '\r']).filter(ends_line).map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(later_starts).collect();
        Arc::new(Self { path: path.to_owned(), text, line_starts })
    }

    /// Line `number`, counted from 1, without its ending.
    pub fn line(&self, number: u32) -> &str {
        let start = |number: usize| self.line_starts.get(number).copied().unwrap_or(self.text.len());
        let number = number.max(1) as usize;
        self.text[start(number - 1)..start(number)].trim_end_matches(['\n', '\r'])
    }

    /// The character at a byte offset.
    pub fn span_at(self: &Arc<Self>, offset: usize) -> super::Span {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|start| *start <= offset);
        let column = self.text[self.line_starts[line - 1]..offset].chars().count();
        let position = super::Position { line: line as u32, column: column as u32 };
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
