//! The commands that read what a server offers, and `schema`. This file has the sample catalog that they share.

pub mod docs_and_init;
pub mod editor_schema;
mod lock_and_diff;
mod validate;

use serde_json::{Value as Json, json};

use crate::project::Project;

fn catalog() -> Json {
    let address = json!({
        "type": "object",
        "properties": { "zip": { "type": "string" }, "floor": { "type": "integer" } },
        "required": ["zip"],
    });
    let parcel = json!({
        "properties": {
            "id": { "type": "integer" },
            "stops": { "type": "array", "items": { "$ref": "#/$defs/address" } },
        },
        "$defs": { "address": address },
    });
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

/// A project whose faulty server lists this catalog, one entry to a page.
fn project_with_catalog(catalog: &Json) -> Project {
    let project = Project::new();
    project.write("catalog.json", catalog.to_string());
    project
}
