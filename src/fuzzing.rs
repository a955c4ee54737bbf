//! The items that the targets in `fuzz/` use. This is not a stable API.

pub use crate::base::diagnostic::Diagnostic;
pub use crate::base::value::{Template, TemplatePart, Value, parse_duration};
pub use crate::data::{DataRows, WantedNames};
pub use crate::snapshot::{IgnoredPath, JsonTree};
pub use crate::syntax::write::{block, escape_templates, flow};
pub use crate::syntax::{Action, Document, Rondo, with_results};
