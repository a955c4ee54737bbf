//! Searching for many byte strings at once, while more are being added.
//!
//! An automaton such as Aho-Corasick would have to be built again for each new secret.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

/// A map in which a key is looked up by the start of a text.
pub struct PrefixMap<T> {
    entries: BTreeMap<Box<[u8]>, T>,
    /// One bit for each pair of bytes, which is set if a key starts so. It rules out most places quickly.
    starts: Vec<u64>,
}

impl<T> Default for PrefixMap<T> {
    fn default() -> Self {
        Self { entries: BTreeMap::new(), starts: vec![0; (1 << 16) / 64] }
    }
}

impl<T> PrefixMap<T> {
    /// A key that is there already keeps its value.
    pub fn insert(&mut self, key: &[u8], value: T) {
        let (first, seconds) = match key {
            [] => return,
            [first] => (*first, 0..=u8::MAX),
            [first, second, ..] => (*first, *second..=*second),
        };
        for second in seconds {
            let (word, bit) = position_of(first, second);
            self.starts[word] |= bit;
        }
        self.entries.entry(key.into()).or_insert(value);
    }

    /// The offsets in `text` at which a key may start.
    pub fn candidates(&self, text: &[u8]) -> impl Iterator<Item = usize> {
        let pairs = text.windows(2).enumerate().filter(|(_, pair)| {
            let (word, bit) = position_of(pair[0], pair[1]);
            self.starts[word] & bit != 0
        });
        pairs.map(|(offset, _)| offset).chain(text.len().checked_sub(1))
    }

    /// The longest key that `text` starts with, and its value.
    pub fn longest_prefix_of(&self, mut text: &[u8]) -> Option<(&[u8], &T)> {
        loop {
            let (key, value) = self.entries.range::<[u8], _>((Unbounded, Included(text))).next_back()?;
            if text.starts_with(key) {
                return Some((key, value));
            }
            // A key that matches sorts before this one, so it is no longer than what the two have in common.
            text = &text[..key.iter().zip(text).take_while(|(left, right)| left == right).count()];
        }
    }

    pub fn has_key_starting_with(&self, start: &[u8]) -> bool {
        let next = self.entries.range::<[u8], _>((Included(start), Unbounded)).next();
        next.is_some_and(|(key, _)| key.starts_with(start))
    }
}

/// The word and the bit of `starts` that stand for a pair of bytes.
fn position_of(first: u8, second: u8) -> (usize, u64) {
    let index = usize::from(u16::from_be_bytes([first, second]));
    (index / 64, 1 << (index % 64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_matching_key_is_found_behind_others() {
        let mut map = PrefixMap::default();
        for key in ["a", "abc", "abca", "abd"] {
            map.insert(key.as_bytes(), key);
        }
        let found = |text: &str| map.longest_prefix_of(text.as_bytes()).map(|(_, key)| *key);
        assert_eq!([found("abcd"), found("abz"), found("b")], [Some("abc"), Some("a"), None]);
        assert_eq!(Vec::from_iter(map.candidates(b"xaxa")), [1, 3]);
    }
}
