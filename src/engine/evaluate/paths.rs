//! Expanding the path of `read` or `save`, which text from a server or a caller must not lead elsewhere.

use std::ops::Range;
use std::path::{Component, Path, PathBuf, is_separator};

use super::Evaluator;
use crate::base::diagnostic::{Code, Diagnostic, Spanned};
use crate::base::value::{Origin, Reference, TemplatePart, Value};
use crate::syntax::TemplatedValue;

impl Evaluator<'_> {
    pub async fn path(&self, written: &Spanned<TemplatedValue>) -> Result<PathBuf, Diagnostic> {
        let TemplatedValue::Template(template) = &written.value else {
            return Ok(written.written_text().into());
        };
        let mut path = String::new();
        let mut from_outside = Vec::new();
        for part in &template.parts {
            match part {
                TemplatePart::Text(text) => path.push_str(text),
                TemplatePart::Unclosed => path.push_str("{{"),
                TemplatePart::Placeholder(placeholder) => {
                    let start = path.len();
                    path +=
                        &self.placeholder(placeholder).await.map_err(|error| error.at(&written.span))?.text();
                    if let Reference::Variable { name, .. } = self.reference(placeholder)
                        && self.variables.origin_of(name) == Some(Origin::Outside)
                    {
                        from_outside.push(start..path.len());
                    }
                }
            }
        }
        let Some(problem) = escape_through(&path, &from_outside) else { return Ok(path.into()) };
        let message = format!(
            "a value from a step or a caller would make the path {} {problem}",
            Value::string(path).brief()
        );
        Err(Diagnostic::error(Code::UnsafePath, message).at(&written.span))
    }
}

/// How the `untrusted` parts of the path make it leave its folder, if they do. Even an empty part can:
/// it makes `{{folder}}/a` absolute.
fn escape_through(path: &str, untrusted: &[Range<usize>]) -> Option<&'static str> {
    let is_absolute = |path: &str| {
        matches!(Path::new(path).components().next(), Some(Component::RootDir | Component::Prefix(_)))
    };
    if is_absolute(path) && !is_absolute(&path[..untrusted.first()?.start]) {
        return Some("absolute");
    }
    let mut start = 0;
    for component in path.split(is_separator) {
        let end = start + component.len();
        if component == ".." && untrusted.iter().any(|part| part.start <= end && part.end >= start) {
            return Some("climb with `..`");
        }
        start = end + 1;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn escapes(before: &str, untrusted: &str, after: &str) -> bool {
        let part = before.len()..before.len() + untrusted.len();
        escape_through(&format!("{before}{untrusted}{after}"), &[part]).is_some()
    }

    #[test]
    fn only_the_author_can_leave_a_folder() {
        assert!(!escapes("../out/", "a/b..c", ".png"));
        assert!(!escapes("/tmp/", "/etc", ""));
        for (before, untrusted, after) in [
            ("", "/etc", ""),
            ("", "", "/etc"),
            ("out/", "../a", ""),
            ("out/.", ".", "/a"),
            ("a/.", "", "./b"),
            ("..", "/a", ""),
        ] {
            assert!(escapes(before, untrusted, after), "{before} {untrusted} {after}");
        }
    }
}
