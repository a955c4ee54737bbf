//! Grabs that a tool's `outputSchema` rules out. Only plain paths are followed, since what any
//! other selector means is its plugin's business.

use serde_json::Value as Json;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::schema::Shape;
use crate::syntax::{Grab, Step};

pub fn ruled_out(step: &Step, tool: &str, schema: &Json) -> Vec<Diagnostic> {
    let output = Shape::of(schema);
    let fields = output.properties();
    // FastMCP's wrapper, which is unwrapped if the text in it is JSON.
    if fields.len() == 1 && fields.get("result").is_some_and(|result| result.types().contains("string")) {
        return Vec::new();
    }
    let mut warnings = Vec::new();
    let mut follow = |grab: &Grab, from: &Shape<'_>| match walk(grab, from, tool) {
        Ok(_) => {}
        Err(warning) => warnings.push(warning),
    };
    let must_match = |group: &&crate::syntax::CheckGroup| group.exists.is_none();
    step.until().iter().filter(must_match).for_each(|group| follow(&group.grab, &output));
    follow(&step.grab, &output);
    if let Ok(Some(grabbed)) = walk(&step.grab, &output, tool) {
        let later = step
            .echo
            .iter()
            .map(|echo| &echo.grab)
            .chain(step.expect.iter().filter(must_match).map(|group| &group.grab));
        later.for_each(|grab| follow(grab, &grabbed));
    }
    warnings
}

/// The shape of what the grab gives, where that can be told.
fn walk<'a>(grab: &Grab, from: &Shape<'a>, tool: &str) -> Result<Option<Shape<'a>>, Diagnostic> {
    let mut shape = from.clone();
    for selection in grab {
        let selector = &selection.selector;
        let is_path = matches!(selector.name.as_str(), "path" | "jsonpath") && selection.default.is_none();
        // A string may hold JSON, of which the schema says nothing.
        let Some(path) = selector.config.fixed().filter(|_| is_path && !shape.types().contains("string"))
        else {
            return Ok(None);
        };
        let path = path.text();
        if path.contains("..") {
            return Ok(None);
        }
        let mut is_projection = false;
        for segment in
            path.trim_start_matches('$').split(['.', '[', ']']).filter(|segment| !segment.is_empty())
        {
            let (types, fields) = (shape.types(), shape.properties());
            let is_plain = segment.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
            let is_each = matches!(segment, "#" | "*");
            let inner = match fields.get(segment) {
                Some(field) => Some(field.clone()),
                None if types.contains("array") && (is_each || segment.parse::<i64>().is_ok()) => {
                    shape.items()
                }
                None if !is_plain
                    || types.is_empty()
                    || (types.contains("object") && !shape.names_its_keys()) =>
                {
                    None
                }
                None => {
                    let warning = Diagnostic::warning(
                        Code::InvalidArguments,
                        format!("`{tool}` has no `{segment}` there, by its `outputSchema`"),
                    );
                    let warning =
                        warning.at(&selector.span()).note("type", Vec::from_iter(types).join(" or "));
                    return Err(warning.suggest(segment, fields.into_keys()));
                }
            };
            let Some(inner) = inner else { return Ok(None) };
            (shape, is_projection) = (inner, is_projection || is_each);
        }
        if is_projection {
            return Ok(None);
        }
    }
    Ok(Some(shape))
}
