//! Reading a YAML map key by key, and reporting the keys that are left.

use crate::base::diagnostic::{Code, Diagnostic};
use crate::syntax::yaml::MapEntry;

/// About as many as the parser asks for in a step, which is the commonest map.
const KEYS_OF_A_STEP: usize = 48;
const NO_BREAK_SPACE: char = '\u{a0}';

/// A map that is being read. The keys that the parser asks for are the valid ones, so there is no
/// second list of them to keep up to date.
pub struct MapReader<'n> {
    unread: Vec<&'n MapEntry>,
    valid_keys: Vec<&'static str>,
}

impl<'n> MapReader<'n> {
    pub fn new(entries: &'n [MapEntry]) -> Self {
        Self { unread: entries.iter().collect(), valid_keys: Vec::with_capacity(KEYS_OF_A_STEP) }
    }

    pub fn take(&mut self, key: &'static str) -> Option<&'n MapEntry> {
        self.valid_keys.push(key);
        let position = self.unread.iter().position(|entry| *entry.key == key)?;
        Some(self.unread.remove(position))
    }

    pub fn has(&self, key: &str) -> bool {
        self.unread.iter().any(|entry| *entry.key == key)
    }

    pub fn take_where(&mut self, is_wanted: impl Fn(&str) -> bool) -> Vec<&'n MapEntry> {
        self.unread.extract_if(.., |entry| is_wanted(&entry.key)).collect()
    }

    pub fn take_rest(self) -> Vec<&'n MapEntry> {
        self.unread
    }

    /// Takes the first of several keys that exclude each other, and reports the others.
    pub fn take_one_of(
        &mut self,
        keys: &[&'static str],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<&'n MapEntry> {
        self.valid_keys.extend(keys);
        let present = self.take_where(|key| keys.contains(&key));
        let (first, others) = present.split_first()?;
        for other in others {
            let message = format!("give `{}` or `{}`, not both", *first.key, *other.key);
            diagnostics.push(Diagnostic::error(Code::MisplacedKey, message).at(&other.key.span));
        }
        Some(first)
    }

    pub fn is_fully_read(&self) -> bool {
        self.unread.is_empty()
    }

    /// `place` completes the message "unknown key `x` in …".
    pub fn report_unknown_keys(self, place: &str, also_valid: &[&str], diagnostics: &mut Vec<Diagnostic>) {
        for entry in self.unread {
            let message = format!("unknown key `{}` in {place}", *entry.key);
            let unknown = Diagnostic::error(Code::UnknownKey, message).at(&entry.key.span);
            diagnostics.push(if entry.key.contains(NO_BREAK_SPACE) {
                unknown.help("it holds a no-break space, which YAML does not count as a space")
            } else {
                unknown.suggest(&entry.key, self.valid_keys.iter().chain(also_valid).copied())
            });
        }
    }
}
