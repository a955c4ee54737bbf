//! The patterns under `mask`, which hide text that differs from run to run. They have nothing to do with secrets.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use regex::{NoExpand, Regex};

use crate::base::diagnostic::{Code, Diagnostic};

/// A date and time as in ISO 8601, or as in HTTP and email headers.
const TIMESTAMP_PATTERN: &str = r"(?x)
    [0-9]{4}-[0-9]{2}-[0-9]{2}[T\ ][0-9]{2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?(Z|\ ?[+-][0-9]{2}:?[0-9]{2})?
  | [A-Z][a-z]{2},\ [0-9]{1,2}\ [A-Z][a-z]{2}\ [0-9]{4}\ [0-9]{2}:[0-9]{2}:[0-9]{2}\ ([A-Z]{1,3}|[+-][0-9]{4})";
const UUID_PATTERN: &str = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";

static TIMESTAMP: LazyLock<Mask> = LazyLock::new(|| Mask::built_in(TIMESTAMP_PATTERN, "<timestamp>"));
static UUID: LazyLock<Mask> = LazyLock::new(|| Mask::built_in(UUID_PATTERN, "<uuid>"));

/// A regular expression, and the text that replaces its matches.
#[derive(Clone)]
pub struct Mask {
    regex: Arc<Regex>,
    replacement: &'static str,
}

impl Mask {
    /// The names that [`Self::named`] accepts.
    pub const NAMES: [&str; 2] = ["timestamp", "uuid"];

    pub fn named(name: &str) -> Option<Self> {
        match name {
            "timestamp" => Some(TIMESTAMP.clone()),
            "uuid" => Some(UUID.clone()),
            _ => None,
        }
    }

    /// A mask with the user's own pattern.
    pub fn regex(pattern: &str) -> Result<Self, Diagnostic> {
        let regex = Regex::new(pattern).map_err(|error| invalid_regex(&error))?;
        Ok(Self { regex: regex.into(), replacement: "<masked>" })
    }

    fn built_in(pattern: &str, replacement: &'static str) -> Self {
        Self { regex: Regex::new(pattern).expect("the built-in patterns are valid").into(), replacement }
    }

    pub(super) fn matches_all_of(&self, text: &str) -> bool {
        self.regex.find(text).is_some_and(|found| found.len() == text.len())
    }

    pub(super) fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.regex.replace_all(text, NoExpand(self.replacement))
    }
}

fn invalid_regex(error: &regex::Error) -> Diagnostic {
    // Only the last line gives the reason. The others repeat the pattern, which the diagnostic shows anyway.
    let description = error.to_string();
    let reason = description.lines().last().unwrap_or_default().trim_start_matches("error: ");
    Diagnostic::error(Code::InvalidValue, format!("this is no regular expression: {reason}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_timestamp_mask_needs_a_time_as_well_as_a_date() {
        let mask = Mask::named("timestamp").unwrap();
        for timestamp in [
            "2024-03-01T09:30:00.123Z",
            "2024-03-01 09:30",
            "2024-03-01T09:30:00 +0100",
            "Fri, 1 Mar 2024 09:30:00 GMT",
        ] {
            assert_eq!(mask.apply(&format!("at {timestamp}.")), "at <timestamp>.");
        }
        assert_eq!(mask.apply("on 2024-03-01."), "on 2024-03-01.");
    }

    #[test]
    fn the_uuid_mask_matches_in_either_case() {
        assert_eq!(Mask::named("uuid").unwrap().apply("/123E4567-e89b-12d3-a456-426614174000/"), "/<uuid>/");
    }

    #[test]
    fn an_invalid_pattern_is_explained_on_one_line() {
        assert_eq!(Mask::regex("(a").err().unwrap().message, "this is no regular expression: unclosed group");
    }
}
