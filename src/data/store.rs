//! Keeping the text of many rows. All but the last few are in a temporary file that has no name.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Mutex;

use crate::base::sync::lock;

const MAX_BYTES_IN_MEMORY: usize = 64 << 10;
const OFFSET_BYTES: usize = size_of::<usize>();

#[derive(Default)]
pub struct RowStore {
    texts: StoredBytes,
    /// The offset in `texts` at which each row ends.
    ends: StoredBytes,
}

impl RowStore {
    pub fn push(&mut self, text: &str) {
        self.texts.push(text.as_bytes());
        self.ends.push(&self.texts.len().to_ne_bytes());
    }

    pub fn row_count(&self) -> usize {
        self.ends.len() / OFFSET_BYTES
    }

    pub fn get(&self, index: usize) -> String {
        let start = index.checked_sub(1).map_or(0, |previous| self.end_of(previous));
        String::from_utf8(self.texts.get(start..self.end_of(index))).expect("a row is stored as text")
    }

    fn end_of(&self, index: usize) -> usize {
        let bytes = self.ends.get(index * OFFSET_BYTES..(index + 1) * OFFSET_BYTES);
        usize::from_ne_bytes(bytes.try_into().expect("the range has the length of an offset"))
    }
}

/// What one `push` adds is either wholly in the file, or wholly in memory.
#[derive(Default)]
struct StoredBytes {
    file: Option<Mutex<File>>,
    bytes_in_file: usize,
    in_memory: Vec<u8>,
    /// With no temporary folder, or a full one, the rest stays in memory.
    has_file_failed: bool,
}

impl StoredBytes {
    fn len(&self) -> usize {
        self.bytes_in_file + self.in_memory.len()
    }

    fn push(&mut self, bytes: &[u8]) {
        self.in_memory.extend_from_slice(bytes);
        if self.in_memory.len() >= MAX_BYTES_IN_MEMORY && !self.has_file_failed {
            self.has_file_failed = self.move_to_file().is_err();
        }
    }

    fn move_to_file(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(Mutex::new(tempfile::tempfile()?)),
        };
        lock(file).write_all(&self.in_memory)?;
        self.bytes_in_file += self.in_memory.len();
        self.in_memory.clear();
        Ok(())
    }

    fn get(&self, range: Range<usize>) -> Vec<u8> {
        let Some(file) = self.file.as_ref().filter(|_| range.start < self.bytes_in_file) else {
            return self.in_memory[range.start - self.bytes_in_file..][..range.len()].to_vec();
        };
        let mut file = lock(file);
        let mut bytes = vec![0; range.len()];
        file.seek(SeekFrom::Start(range.start as u64))
            .and_then(|_| file.read_exact(&mut bytes))
            .expect("only this process can reach the file");
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_back_in_any_order_and_few_are_in_memory() {
        let text_of = |index: usize| "é".repeat(index % 7) + &index.to_string().repeat(index % 3);
        let mut store = RowStore::default();
        for index in 0..50_000 {
            store.push(&text_of(index));
        }
        assert_eq!(store.row_count(), 50_000);
        for index in (0..50_000).rev() {
            assert_eq!(store.get(index), text_of(index));
        }
        assert!(store.texts.in_memory.len() < MAX_BYTES_IN_MEMORY);
        assert!(store.ends.in_memory.len() < MAX_BYTES_IN_MEMORY);
    }
}
