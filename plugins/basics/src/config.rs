//! Readers for the kinds of config that several assertions and steps share.

use std::time::Duration;

use kit::{Result, decode};

use crate::duration::parse_duration;

/// Reads JSON that is one string or a list of strings.
///
/// YAML takes the bare word in `type: null` for a null, so a null is read as the string `null`.
pub fn strings(json: &str) -> Result<Vec<String>> {
    let items: Vec<Option<String>> = if json.starts_with('[') { decode(json)? } else { vec![decode(json)?] };
    Ok(items.into_iter().map(|item| item.unwrap_or_else(|| "null".to_owned())).collect())
}

/// Reads text such as `500ms`.
pub fn duration(text: &str) -> Result<Duration> {
    parse_duration(text).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_string_is_a_list_of_one_and_null_is_its_name() {
        assert_eq!(strings(r#""[a]""#).unwrap(), ["[a]"]);
        assert_eq!(strings(r#"["a", null]"#).unwrap(), ["a", "null"]);
    }
}
