//! Finds the top level of a dot path: the characters outside brackets, quotes and backslash escapes.
//! Only there does a separator or an operator count.

use kit::Result;

/// Splits `source` at each top-level `separator`, which is an ASCII character.
pub fn split_top_level(source: &str, separator: char) -> Result<Vec<&str>> {
    let mut parts = Vec::new();
    let mut start = 0;
    for offset in top_level_offsets(source)? {
        if source[offset..].starts_with(separator) {
            parts.push(&source[start..offset]);
            start = offset + 1;
        }
    }
    parts.push(&source[start..]);
    Ok(parts)
}

/// The byte offset of each top-level character. Fails if brackets or quotes are not balanced.
pub fn top_level_offsets(source: &str) -> Result<Vec<usize>> {
    let mut offsets = Vec::new();
    let mut depth = 0_usize;
    let mut in_quotes = false;
    let mut characters = source.char_indices();
    while let Some((offset, character)) = characters.next() {
        if character == '\\' {
            // The escaped character is skipped too.
            characters.next();
        } else if character == '"' {
            in_quotes = !in_quotes;
        } else if in_quotes {
            continue;
        } else if matches!(character, '(' | '[' | '{') {
            depth += 1;
        } else if matches!(character, ')' | ']' | '}') {
            depth = depth.checked_sub(1).ok_or("this dot path closes a bracket that it never opened")?;
        } else if depth == 0 {
            offsets.push(offset);
        }
    }
    if in_quotes || depth > 0 {
        return Err("this dot path has a bracket or a quote that is never closed".into());
    }
    Ok(offsets)
}
