//! Finding the name that the user probably meant, for "did you mean" hints.
//!
//! The `cel` plugin compiles this file too.

/// A shorter prefix would match too many names.
const MIN_PREFIX_BYTES: usize = 3;

/// The name with the fewest edits from `unknown`, among those that are similar to it. Case is ignored.
pub fn nearest<'a>(unknown: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let unknown = unknown.to_lowercase();
    let (name, _) = names
        .into_iter()
        .filter_map(|name| Some((name, distance_if_similar(&unknown, &name.to_lowercase())?)))
        .min_by_key(|(_, distance)| *distance)?;
    Some(name)
}

/// Two names are similar if about a third of the characters differ at most, or if one starts with the other.
fn distance_if_similar(unknown: &str, name: &str) -> Option<usize> {
    let length = unknown.chars().count();
    let distance = strsim::damerau_levenshtein(unknown, name);
    let is_typo = distance <= length.div_ceil(3) && distance < length;
    if is_typo || is_prefix(unknown, name) || is_prefix(name, unknown) { Some(distance) } else { None }
}

fn is_prefix(prefix: &str, name: &str) -> bool {
    prefix.len() >= MIN_PREFIX_BYTES && name.starts_with(prefix)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 4] = ["tool", "timeout", "ignore_errors", "a"];

    #[test]
    fn a_typo_finds_its_name_in_any_case() {
        assert_eq!(nearest("timeuot", NAMES), Some("timeout"));
        assert_eq!(nearest("TOOL", NAMES), Some("tool"));
    }

    #[test]
    fn a_prefix_of_three_characters_matches_in_both_directions() {
        assert_eq!(nearest("ign", NAMES), Some("ignore_errors"));
        assert_eq!(nearest("timeout_in_seconds", NAMES), Some("timeout"));
        assert_eq!(nearest("ig", NAMES), None);
    }

    #[test]
    fn a_name_with_nothing_in_common_is_not_suggested() {
        assert_eq!(nearest("b", NAMES), None);
        assert_eq!(nearest("banana", NAMES), None);
    }

    #[test]
    fn the_fewest_edits_win_and_then_the_first_name() {
        assert_eq!(nearest("steps", ["stop", "step", "stems"]), Some("step"));
    }
}
