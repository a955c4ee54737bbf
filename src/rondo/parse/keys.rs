use super::super::yaml::Entry;
use crate::diagnostic::Diagnostic;

/// A map that is being read. The keys that are asked for are the valid ones, so no second list
/// of them has to be kept in step.
pub struct Keys<'n> {
    left: Vec<&'n Entry>,
    asked: Vec<&'static str>,
}

impl<'n> Keys<'n> {
    pub fn new(entries: &'n [Entry]) -> Self {
        Self { left: entries.iter().collect(), asked: Vec::new() }
    }

    pub fn take(&mut self, key: &'static str) -> Option<&'n Entry> {
        self.asked.push(key);
        let position = self.left.iter().position(|entry| *entry.key == key)?;
        Some(self.left.remove(position))
    }

    pub fn take_where(&mut self, wanted: impl Fn(&str) -> bool) -> Vec<&'n Entry> {
        self.left.extract_if(.., |entry| wanted(&entry.key)).collect()
    }

    /// One of several keys that rule each other out.
    pub fn take_one_of(
        &mut self,
        keys: &[&'static str],
        mistakes: &mut Vec<Diagnostic>,
    ) -> Option<&'n Entry> {
        self.asked.extend(keys);
        let given = self.take_where(|key| keys.contains(&key));
        let (first, others) = given.split_first()?;
        for other in others {
            let message = format!("give `{}` or `{}`, not both", *first.key, *other.key);
            mistakes.push(Diagnostic::error(message).at(&other.key.span));
        }
        Some(first)
    }

    pub fn is_used_up(&self) -> bool {
        self.left.is_empty()
    }

    pub fn refuse_rest(self, place: &str, also_valid: &[&str], mistakes: &mut Vec<Diagnostic>) {
        for entry in self.left {
            let valid = self.asked.iter().chain(also_valid).copied();
            let unknown =
                Diagnostic::error(format!("unknown key `{}` in {place}", *entry.key)).at(&entry.key.span);
            mistakes.push(if entry.key.contains('\u{a0}') {
                unknown.help("it holds a no-break space, which YAML does not count as a space")
            } else {
                unknown.suggest(&entry.key, valid)
            });
        }
    }
}
