//! The text of a user's file, and conversion between byte offsets and lines and columns.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::{Code, Diagnostic, Position, Span};
use crate::base::files;

/// The limit for the kinds of file that have none of their own.
const DEFAULT_MAX_BYTES: usize = 256 << 20;
const CHECKPOINT_CHARACTERS: usize = 256;

/// A text file that a user wrote. Two sources are equal if their paths are.
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    /// The byte offset of each line in `text`.
    line_starts: Vec<u32>,
    /// In ASCII text a column is a byte offset, so no characters have to be counted.
    is_ascii: bool,
    /// The byte offset of every [`CHECKPOINT_CHARACTERS`]th character, once a long line has needed it.
    checkpoints: OnceLock<Vec<usize>>,
    /// The encoding that the file's byte order mark names, if it has one.
    bom_encoding: Option<&'static Encoding>,
}

impl Source {
    pub fn new(path: &Path, text: String) -> Arc<Self> {
        Self::with_encoding(path, text, None)
    }

    pub fn read(path: &Path) -> Result<Arc<Self>, Diagnostic> {
        Self::read_within(path, DEFAULT_MAX_BYTES)
    }

    /// Reads a file of at most `max_bytes`. It must be UTF-8, or UTF-16 with a byte order mark.
    pub fn read_within(path: &Path, max_bytes: usize) -> Result<Arc<Self>, Diagnostic> {
        Self::decode(path, &files::read_within(path, max_bytes)?)
    }

    fn decode(path: &Path, bytes: &[u8]) -> Result<Arc<Self>, Diagnostic> {
        // `decode` follows a byte order mark, and uses UTF-8 only if there is none.
        let (text, _, is_malformed) = UTF_8.decode(bytes);
        let bom_encoding = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        let source = Self::with_encoding(path, text.into_owned(), bom_encoding);
        match first_non_text(&source.text, is_malformed) {
            Some(offset) => Err(source.non_text_error(offset)),
            None => Ok(source),
        }
    }

    pub fn non_text_error(self: &Arc<Self>, offset: usize) -> Diagnostic {
        Diagnostic::error(Code::UnreadableFile, format!("{} is not UTF-8 text", self.path.display()))
            .at(&self.span_at(offset))
            .help("save it with the encoding UTF-8")
    }

    fn with_encoding(path: &Path, text: String, bom_encoding: Option<&'static Encoding>) -> Arc<Self> {
        let line_starts = line_starts(&text);
        Arc::new(Self {
            path: path.to_owned(),
            is_ascii: text.is_ascii(),
            text,
            line_starts,
            checkpoints: OnceLock::new(),
            bom_encoding,
        })
    }

    /// Encodes new text for this file, with the encoding and the byte order mark that the file had.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let Some(encoding) = self.bom_encoding else { return text.into() };
        let with_bom = format!("\u{feff}{text}");
        if encoding == UTF_8 {
            with_bom.into()
        } else if encoding == UTF_16BE {
            with_bom.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            with_bom.encode_utf16().flat_map(u16::to_le_bytes).collect()
        }
    }

    /// Line `number`, counted from 1, without its line ending. A line past the end is empty.
    pub fn line(&self, number: u32) -> &str {
        let end = self.line_start(number.max(1).saturating_add(1));
        self.text[self.line_start(number)..end].trim_end_matches(['\n', '\r'])
    }

    /// The byte offset of line `number`. For a line past the end, it is the end of the text.
    pub fn line_start(&self, number: u32) -> usize {
        self.line_starts
            .get(number.saturating_sub(1) as usize)
            .map_or(self.text.len(), |start| *start as usize)
    }

    /// A line ending at the end of the text starts one more line, which is empty.
    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// The number of the line that contains a byte offset.
    pub fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|start| *start as usize <= offset) as u32
    }

    /// The byte offset of a position. A position past the end of its line gives the end of that line.
    pub fn offset(&self, position: Position) -> usize {
        match self.line_starts.get(position.line as usize - 1) {
            Some(line_start) => {
                let line_start = *line_start as usize;
                let line_end = line_start + self.line(position.line).len();
                if self.is_ascii {
                    return line_end.min(line_start + position.column as usize);
                }
                let (start, column) = self.nearest_known_column(line_start, position.column as usize);
                let rest = self.text.get(start..line_end).unwrap_or_default();
                rest.char_indices().nth(column).map_or(line_end, |(offset, _)| start + offset)
            }
            None => self.text.len(),
        }
    }

    /// An offset shortly before a column, and how many characters are left to count from there.
    /// Counting from the start of the line each time would be quadratic in a file of one long line.
    fn nearest_known_column(&self, line_start: usize, column: usize) -> (usize, usize) {
        if column < CHECKPOINT_CHARACTERS {
            return (line_start, column);
        }
        let checkpoints = self.checkpoints.get_or_init(|| {
            self.text.char_indices().step_by(CHECKPOINT_CHARACTERS).map(|(offset, _)| offset).collect()
        });
        let before_line = checkpoints.partition_point(|offset| *offset <= line_start).saturating_sub(1);
        let after_checkpoint =
            self.text[checkpoints.get(before_line).copied().unwrap_or(0)..line_start].chars().count();
        let character = before_line * CHECKPOINT_CHARACTERS + after_checkpoint + column;
        let start = checkpoints.get(character / CHECKPOINT_CHARACTERS).copied().unwrap_or(self.text.len());
        (start, character % CHECKPOINT_CHARACTERS)
    }

    /// An empty span at the character that contains a byte offset.
    pub fn span_at(self: &Arc<Self>, offset: usize) -> Span {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_at(offset);
        let line_start = self.line_starts[line as usize - 1] as usize;
        let position = Position { line, column: self.text[line_start..offset].chars().count() as u32 };
        Span { source: Some(self.clone()), start: position, end: position }
    }

    /// The folder that paths in this file are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}

/// The offset of the first sign that decoded text came from a binary file, or from one in another encoding.
pub fn first_non_text(text: &str, is_malformed: bool) -> Option<usize> {
    if is_malformed { text.find(['\0', char::REPLACEMENT_CHARACTER]) } else { text.find('\0') }
}

/// As in YAML, a line ends with `\n`, `\r\n` or a lone `\r`.
fn line_starts(text: &str) -> Vec<u32> {
    let mut starts = vec![0];
    for offset in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()) {
        if !text[offset..].starts_with("\r\n") {
            starts.push(offset as u32 + 1);
        }
    }
    starts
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

impl Hash for Source {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.path.hash(hasher);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn source(text: &str) -> Arc<Source> {
        Source::new(Path::new("a.yaml"), text.to_owned())
    }

    #[test]
    fn all_three_line_endings_end_a_line() {
        let source = source("one\r\ntwo\rthree\n");
        assert_eq!(source.line_count(), 4);
        assert_eq!([1, 2, 3, 4, 5].map(|number| source.line(number)), ["one", "two", "three", "", ""]);
    }

    #[test]
    fn columns_count_characters_and_stop_at_the_end_of_the_line() {
        let source = source("a\néé!\n");
        assert_eq!(source.span_at(6).start, Position { line: 2, column: 2 });
        assert_eq!(source.span_at(5).start, Position { line: 2, column: 1 });
        assert_eq!(source.offset(Position { line: 2, column: 9 }), 7);
        assert_eq!(source.offset(Position { line: 9, column: 0 }), 8);
    }

    #[test]
    fn a_file_is_encoded_again_as_it_was_read() {
        let files: [&[u8]; 4] = [b"hi", b"\xef\xbb\xbfhi", b"\xff\xfeh\0i\0", b"\xfe\xff\0h\0i"];
        for bytes in files {
            let source = Source::decode(Path::new("a.yaml"), bytes).unwrap();
            assert_eq!(source.text, "hi");
            assert_eq!(source.encode("hi"), bytes);
        }
    }

    #[test]
    fn bytes_that_are_not_text_are_an_error_at_their_position() {
        for bytes in [b"a\nb\xff", b"a\nb\0"] {
            let error = Source::decode(Path::new("a.yaml"), bytes).unwrap_err();
            assert_eq!(error.message, "a.yaml is not UTF-8 text");
            assert_eq!(error.span.location(), "a.yaml:2:2");
        }
    }

    #[test]
    fn a_file_may_reach_the_limit_but_not_pass_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "12345").unwrap();
        assert_eq!(Source::read_within(file.path(), 5).unwrap().text, "12345");
        assert_eq!(Source::read_within(file.path(), 4).unwrap_err().code, Code::LimitExceeded);
    }

    proptest! {
        #![proptest_config(crate::base::testing::proptest_config())]

        #[test]
        fn an_offset_converts_to_a_position_and_back(before in "[aé😀\r\n]{0,12}", after in "[aé😀\r\n]{0,4}") {
            let source = source(&format!("{before}x{after}"));
            prop_assert_eq!(source.offset(source.span_at(before.len()).start), before.len());
        }
    }

    #[test]
    fn a_column_far_into_a_long_line_has_its_offset() {
        let source = Source::new(Path::new("a"), format!("é\n{}x\nend", "é".repeat(1000)));
        let offsets = [300, 1000, 1001, 1003, 9000].map(|column| source.offset(Position { line: 2, column }));
        assert_eq!(offsets, [603, 2003, 2004, 2004, 2004]);
    }
}
