use super::super::yaml::MapEntry;
use crate::base::diagnostic::{Code, Diagnostic};

/// A map that is being read. The keys that are asked for are the valid ones, so no second list
/// of them has to be kept in step.
pub struct Keys<'n> {
    left: Vec<&'n MapEntry>,
    asked: Vec<&'static str>,
}

impl<'n> Keys<'n> {
    pub fn new(entries: &'n [MapEntry]) -> Self {
        Self { left: entries.iter().collect(), asked: Vec::new() }
    }

    pub fn take(&mut self, key: &'static str) -> Option<&'n MapEntry> {
        self.asked.push(key);
        let position = self.left.iter().position(|entry| *entry.key == key)?;
        Some(self.left.remove(position))
    }

    pub fn take_where(&mut self, wanted: impl Fn(&str) -> bool) -> Vec<&'n MapEntry> {
        self.left.extract_if(.., |entry| wanted(&entry.key)).collect()
    }

    /// One of several keys that rule each other out.
    pub fn take_one_of(
        &mut self,
        keys: &[&'static str],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<&'n MapEntry> {
        self.asked.extend(keys);
        let given = self.take_where(|key| keys.contains(&key));
        let (first, others) = given.split_first()?;
        for other in others {
            let message = format!("give `{}` or `{}`, not both", *first.key, *other.key);
            diagnostics.push(Diagnostic::error(Code::InvalidValue, message).at(&other.key.span));
        }
        Some(first)
    }

    pub fn is_used_up(&self) -> bool {
        self.left.is_empty()
    }

    pub fn refuse_rest(self, place: &str, also_valid: &[&str], diagnostics: &mut Vec<Diagnostic>) {
        for entry in self.left {
            let valid = self.asked.iter().chain(also_valid).copied();
            let unknown =
                Diagnostic::error(Code::InvalidValue, format!("unknown key `{}` in {place}", *entry.key))
                    .at(&entry.key.span);
            diagnostics.push(if entry.key.contains('\u{a0}') {
                unknown.help("it holds a no-break space, which YAML does not count as a space")
            } else {
                unknown.suggest(&entry.key, valid)
            });
        }
    }
}
