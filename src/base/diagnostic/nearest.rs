/// The name that `wrong` is most likely a slip for, if any is close.
pub fn nearest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let tolerance = wrong.chars().count().div_ceil(3);
    let is_part = |part: &str, whole: &str| part.len() >= 3 && whole.starts_with(part);
    let distance = |name: &str| {
        let name = name.to_lowercase();
        let edits = strsim::damerau_levenshtein(&wrong, &name);
        let is_close = edits <= tolerance && edits < wrong.chars().count();
        (is_close || is_part(&wrong, &name) || is_part(&name, &wrong)).then_some(edits)
    };
    let close = names.into_iter().filter_map(|name| Some((distance(name)?, name)));
    close.min_by_key(|(edits, _)| *edits).map(|(_, name)| name)
}
