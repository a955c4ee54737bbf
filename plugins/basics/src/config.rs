//! Readers for the kinds of config that several assertions and steps share.

use std::time::Duration;

use kit::{Result, decode};

use crate::duration::parse_duration;

/// Reads JSON that is one string or a list of strings.
///
/// YAML takes the bare word in `type: null` for a null, so a null is read as the string `null`.
pub fn strings(json: &str) -> Result<Vec<String>> {
    let or_null = |item: Option<String>| item.unwrap_or_else(|| "null".to_owned());
    if json.starts_with('[') {
        Ok(decode::<Vec<_>>(json)?.into_iter().map(or_null).collect())
    } else {
        Ok(vec![or_null(decode(json)?)])
    }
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
