//! All work on JSON Schemas.

mod change;
mod fit;
mod keywords;
mod reference;
mod required;
mod shape;

use serde_json::Value as Json;

pub use self::change::{Change, ChangeClass, differing_keys};
pub use self::fit::{fit, has_type};
pub use self::reference::referenced_schema;
pub use self::required::required_properties;
pub use self::shape::Shape;

fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}
