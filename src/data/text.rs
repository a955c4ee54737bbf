//! Reading a data file a piece at a time, so that its size does not decide how much memory a run takes.

use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Decoder, UTF_8};

use super::{MAX_DATA_BYTES, error_at_line};
use crate::base::diagnostic::{Diagnostic, Source, first_non_text};
use crate::base::files;

const PIECE_BYTES: usize = 64 << 10;

/// The part of a file that has been decoded, and not yet consumed.
pub struct DataText<'a> {
    pub path: &'a Path,
    bytes: Box<dyn Read + 'a>,
    bytes_read: usize,
    /// It follows a byte order mark, and uses UTF-8 only if there is none.
    decoder: Decoder,
    text: String,
    /// The number of the line that `text` starts in.
    first_line: u32,
    has_ended: bool,
}

impl<'a> DataText<'a> {
    pub fn open(path: &'a Path) -> Result<Self, Diagnostic> {
        Ok(Self::new(path, files::open_within(path, MAX_DATA_BYTES)?))
    }

    pub fn new(path: &'a Path, bytes: impl Read + 'a) -> Self {
        Self {
            path,
            bytes: Box::new(bytes),
            bytes_read: 0,
            decoder: UTF_8.new_decoder(),
            text: String::new(),
            first_line: 1,
            has_ended: false,
        }
    }

    /// Whether the text reaches the end of the file.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// At least doubles the text, so that a row of any length is read in linear time.
    pub fn read_more(&mut self) -> Result<(), Diagnostic> {
        if self.has_ended {
            return Ok(());
        }
        let wanted = PIECE_BYTES.max(self.text.len());
        let mut bytes = Vec::with_capacity(wanted);
        let read = self.bytes.by_ref().take(wanted as u64).read_to_end(&mut bytes);
        self.bytes_read += read.map_err(|error| files::cannot_read(self.path, error))?;
        if self.bytes_read > MAX_DATA_BYTES {
            return Err(files::too_large(self.path, MAX_DATA_BYTES));
        }
        self.has_ended = bytes.len() < wanted;
        self.text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).expect("the size is limited"));
        let start = self.text.len();
        let (_, _, is_malformed) = self.decoder.decode_to_string(&bytes, &mut self.text, self.has_ended);
        if let Some(offset) = first_non_text(&self.text[start..], is_malformed) {
            // Empty lines stand for those that are gone, so that the error has the right line number.
            let earlier_lines = "\n".repeat(self.first_line as usize - 1);
            let offset = earlier_lines.len() + start + offset;
            return Err(Source::new(self.path, earlier_lines + &self.text).non_text_error(offset));
        }
        Ok(())
    }

    /// The rest of the file, as one text.
    pub fn read_rest(&mut self) -> Result<&str, Diagnostic> {
        while !self.has_ended {
            self.read_more()?;
        }
        Ok(&self.text)
    }

    pub fn decoded(&self) -> &str {
        &self.text
    }

    /// The text without a last line that may go on.
    pub fn whole_lines(&self) -> &str {
        if self.has_ended {
            return &self.text;
        }
        // A line feed may still follow a carriage return.
        let text = self.text.strip_suffix('\r').unwrap_or(&self.text);
        &text[..text.rfind(['\r', '\n']).map_or(0, |offset| offset + 1)]
    }

    /// Drops the start of the text.
    pub fn consume(&mut self, bytes: usize) {
        self.first_line = self.line_at(bytes);
        self.text.drain(..bytes);
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.first_line + line_breaks_in(&self.text[..offset])
    }

    pub fn error_at_line(&self, line: u32, message: impl std::fmt::Display) -> Diagnostic {
        error_at_line(self.path, line, message)
    }
}

/// For serde_json, which reads a list from it. An `io::Error` from here holds a [`Diagnostic`].
impl Read for DataText<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.text.len() <= buffer.len() {
            self.read_more().map_err(io::Error::other)?;
        }
        let mut length = self.text.floor_char_boundary(buffer.len());
        if length < self.text.len() && self.text[..length].ends_with('\r') && length > 1 {
            // Consumed without the line feed after it, a carriage return would count as one more line.
            length -= 1;
        }
        buffer[..length].copy_from_slice(&self.text.as_bytes()[..length]);
        self.consume(length);
        Ok(length)
    }
}

/// A line ends with `\n`, `\r\n` or a lone `\r`.
pub fn line_breaks_in(text: &str) -> u32 {
    (text.matches(['\r', '\n']).count() - text.matches("\r\n").count()) as u32
}
