//! Undoing JSON escapes, percent-encoding and SQL's doubled quotes, however often they were applied.
//!
//! A secret and all its escaped forms give the same result, so one search finds them all.

/// The length of the longest escape, which is that of a surrogate pair.
const MAX_ESCAPE_BYTES: usize = r"\ud83d\ude00".len();
const SPECIAL_BYTES: [u8; 4] = *br"\%+'";

#[derive(Default)]
pub struct UnescapedText {
    pub bytes: Vec<u8>,
    /// For the place after each escape, its offset in `bytes` and its offset in the source.
    offsets: Vec<(usize, usize)>,
}

impl UnescapedText {
    /// Returns `None` if the text has no escapes.
    pub fn of(source: &str) -> Option<Self> {
        let source = source.as_bytes();
        let mut unescaped = Self::default();
        let mut read = 0;
        while let Some(distance) = source[read..].iter().position(|byte| SPECIAL_BYTES.contains(byte)) {
            unescaped.bytes.extend_from_slice(&source[read..read + distance]);
            read += distance;
            // The result of one escape may start another, so the end is looked at after every byte.
            let mut end = read + MAX_ESCAPE_BYTES;
            while read < end.min(source.len()) {
                unescaped.bytes.push(source[read]);
                read += 1;
                if unescaped.undo_escapes_at_end(read) || SPECIAL_BYTES.contains(&source[read - 1]) {
                    end = read + MAX_ESCAPE_BYTES;
                }
            }
        }
        if unescaped.offsets.is_empty() {
            return None;
        }
        unescaped.bytes.extend_from_slice(&source[read..]);
        Some(unescaped)
    }

    /// The offset in the source that belongs to an offset in `bytes`.
    pub fn source_offset(&self, offset: usize) -> usize {
        let earlier = &self.offsets[..self.offsets.partition_point(|(own, _)| *own <= offset)];
        let (own, source) = earlier.last().copied().unwrap_or_default();
        source + (offset - own)
    }

    /// `read` is how much of the source has been read. Returns whether there was an escape.
    fn undo_escapes_at_end(&mut self, read: usize) -> bool {
        let mut had_escape = false;
        while let Some((length, replacement)) = escape_at_end(&self.bytes) {
            self.bytes.truncate(self.bytes.len() - length);
            while self.offsets.last().is_some_and(|(own, _)| *own > self.bytes.len()) {
                self.offsets.pop();
            }
            match replacement {
                Unescaped::Byte(byte) => self.bytes.push(byte),
                Unescaped::Character(character) => {
                    self.bytes.extend(character.encode_utf8(&mut [0; 4]).bytes())
                }
            }
            self.offsets.push((self.bytes.len(), read));
            had_escape = true;
        }
        had_escape
    }
}

enum Unescaped {
    Byte(u8),
    Character(char),
}

/// The length of the escape that `text` ends with, and what it stands for.
fn escape_at_end(text: &[u8]) -> Option<(usize, Unescaped)> {
    let (length, byte) = match text {
        // HTML forms write a space as a plus sign.
        [.., b'+'] => (1, b' '),
        [.., b'\'', b'\''] => (2, b'\''),
        [.., b'\\', b'n'] => (2, b'\n'),
        [.., b'\\', b'r'] => (2, b'\r'),
        [.., b'\\', b't'] => (2, b'\t'),
        [.., b'\\', b'u'] => return None,
        [.., b'\\', escaped] => (2, *escaped),
        [.., b'%', high, low] => (3, hex_number(&[*high, *low])? as u8),
        [.., b'\\', b'u', _, _, _, _] => return unicode_escape_at_end(text),
        _ => return None,
    };
    Some((length, Unescaped::Byte(byte)))
}

fn unicode_escape_at_end(text: &[u8]) -> Option<(usize, Unescaped)> {
    let (before, escape) = text.split_at(text.len() - MAX_ESCAPE_BYTES / 2);
    let last = hex_number(&escape[2..])?;
    if let Some(character) = char::from_u32(last.into()) {
        return Some((escape.len(), Unescaped::Character(character)));
    }
    let [.., b'\\', b'u', a, b, c, d] = *before else { return None };
    let character = char::decode_utf16([hex_number(&[a, b, c, d])?, last]).next()?.ok()?;
    Some((MAX_ESCAPE_BYTES, Unescaped::Character(character)))
}

fn hex_number(digits: &[u8]) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_undone_and_offsets_lead_back() {
        let unescaped = UnescapedText::of(r"a%255Cnb \\ud83d\\ude00c").unwrap();
        assert_eq!(unescaped.bytes, "a\nb 😀c".as_bytes());
        assert_eq!([1, 2, 4, 8, 9].map(|offset| unescaped.source_offset(offset)), [1, 7, 9, 23, 24]);
        assert!(UnescapedText::of("100% isn't escaped").is_none());
    }
}
