//! All work on JSON Schemas.

mod fit;
mod shape;

use serde_json::Value as Json;

pub use self::fit::{fit, has_type};
pub use self::shape::{Shape, referent};

fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}
