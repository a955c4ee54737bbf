//! `validate`, `diff`, `lock`, `docs`, `init` and `schema`.

mod drift;
pub mod editor;
mod validate;
pub mod write_ups;

use serde_json::{Value as Json, json};

use crate::project::Project;

fn catalog() -> Json {
    let address = json!({ "type": "object", "properties": { "zip": { "type": "string" }, "floor": { "type": "integer" } }, "required": ["zip"] });
    let parcel = json!({ "properties": { "id": { "type": "integer" }, "stops": { "type": "array", "items": { "$ref": "#/$defs/address" } } }, "$defs": { "address": address } });
    json!({
        "instructions": "Be gentle.",
        "tools": [
            {
                "name": "send_parcel",
                "description": "Sends a parcel to one address.",
                "inputSchema": {
                    "type": "object",
                    "properties": {
                        "to": { "anyOf": [{ "$ref": "#/$defs/address" }, { "type": "null" }] },
                        "weight": { "type": "number", "maximum": 30 },
                        "speed": { "enum": ["slow", "fast"], "default": "slow" },
                    },
                    "required": ["to", "weight"],
                    "$defs": { "address": address },
                },
                "outputSchema": parcel,
            },
            {
                "name": "track",
                "inputSchema": { "properties": { "code": { "type": "string", "pattern": "^[A-Z]{2}\\d+$" } }, "required": ["code"], "additionalProperties": false },
                "annotations": { "readOnlyHint": true },
            },
        ],
        "prompts": [{ "name": "apology", "arguments": [{ "name": "name", "required": true }] }],
        "resources": [{ "uri": "depot://rates", "name": "Rates" }],
        "resourceTemplates": [{ "uriTemplate": "depot://parcels/{id}/label", "name": "Label" }],
    })
}

/// The faulty server lists this, one entry a page.
fn offering(catalog: &Json) -> Project {
    let project = Project::new();
    project.write("catalog.json", catalog.to_string());
    project
}
