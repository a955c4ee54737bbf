//! Finding the line of a server's own source at which an exception arose.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, PartialEq)]
pub struct ThrowSite {
    /// Such as `server.py:12`.
    pub place: String,
    /// Whether that line called the language's library, which then threw.
    pub is_in_callee: bool,
}

/// Reads the first exception of a trace by Python or Node, as later ones only wrap it.
pub fn throw_site(trace: &str) -> Option<ThrowSite> {
    static PYTHON_FRAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"([\w/\\.-]+\.py)(?:",line|:)(\d+),?in"#).unwrap());
    static NODE_FRAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^\s+at (?:.*\()?(\S+):(\d+):\d+\)?$").unwrap());
    // Some traces are drawn in a box, with their lines cut anywhere.
    let compact: String = trace.chars().filter(char::is_ascii_graphic).collect();
    let first = compact.split("Traceback(mostrecent").nth(1).unwrap_or_default();
    let mut innermost_first: Vec<_> = PYTHON_FRAME.captures_iter(first).collect();
    innermost_first.reverse();
    innermost_first.extend(NODE_FRAME.captures_iter(trace));
    let is_library = |path: &str| {
        path.starts_with("node:") || (path.contains("lib/python3") && !path.contains("-packages"))
    };
    let depth = innermost_first.iter().position(|frame| !is_library(&frame[1]))?;
    let frame = &innermost_first[depth];
    let file = frame[1].rsplit(['/', '\\']).next()?;
    Some(ThrowSite { place: format!("{file}:{}", &frame[2]), is_in_callee: depth > 0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_site_is_the_innermost_line_outside_the_library() {
        let python = "Traceback (most recent call last):
  File \"/app/main.py\", line 3, in call
  File \"/app/server.py\", line 12, in search
  File \"/usr/lib/python3.12/re/_parser.py\", line 700, in parse
re.error: nothing to repeat
Traceback (most recent call last):
  File \"/app/main.py\", line 5, in call";
        let boxed = "╭─ Traceback (most recent call last) ─╮\n│ /app/ser │\n│ ver.py:12 in search │";
        let node = "TypeError: no\n    at search (/app/server.js:12:5)\n    at /app/main.js:3:1";
        let site = |place: &str, is_in_callee| Some(ThrowSite { place: place.to_owned(), is_in_callee });
        assert_eq!(throw_site(python), site("server.py:12", true));
        assert_eq!(throw_site(boxed), site("server.py:12", false));
        assert_eq!(throw_site(node), site("server.js:12", false));
        assert_eq!(throw_site("no trace"), None);
    }
}
