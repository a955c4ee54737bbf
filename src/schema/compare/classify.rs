//! Decides whether a change to one keyword of a schema can break a client.

use serde_json::Value as Json;

use crate::schema::change::ChangeClass;
use crate::schema::keywords::one_or_many;

/// What a schema describes, seen from the server.
#[derive(Clone, Copy, Debug)]
pub enum SchemaRole {
    /// The client writes these values, so it breaks if the schema allows fewer.
    Input,
    /// The client reads these values, so it breaks if the schema allows more.
    Output,
}

impl SchemaRole {
    pub(super) fn classify(self, change: ValueSetChange) -> ChangeClass {
        let breaks = match self {
            Self::Input => change.loses_values,
            Self::Output => change.gains_values,
        };
        if breaks { ChangeClass::Breaking } else { ChangeClass::Compatible }
    }
}

/// How the set of values that a schema allows has changed. It can both lose and gain values.
#[derive(Clone, Copy)]
pub(super) struct ValueSetChange {
    pub loses_values: bool,
    pub gains_values: bool,
}

impl ValueSetChange {
    pub const NARROWER: Self = Self { loses_values: true, gains_values: false };
    pub const WIDER: Self = Self { loses_values: false, gains_values: true };
}

/// Judges a keyword whose value differs. Null stands for the side that lacks the keyword.
pub(super) fn classify_keyword(keyword: &str, before: &Json, after: &Json, role: SchemaRole) -> ChangeClass {
    let change = match keyword {
        "title" | "description" | "$comment" => return ChangeClass::Wording,
        _ if is_annotation(keyword) => return ChangeClass::Compatible,
        "type" | "enum" => ValueSetChange {
            loses_values: !allows_all_of(after, before),
            gains_values: !allows_all_of(before, after),
        },
        // Further fields in an output do no harm, so only a stricter schema counts.
        "additionalProperties" => ValueSetChange {
            loses_values: ExtraProperties::of(after) > ExtraProperties::of(before),
            gains_values: false,
        },
        _ if before.is_null() || after.is_null() => {
            ValueSetChange { loses_values: before.is_null(), gains_values: after.is_null() }
        }
        _ => match bound_change(keyword, before, after) {
            Some(change) => change,
            // The effect of a new `pattern`, for example, cannot be worked out.
            None => return ChangeClass::Breaking,
        },
    };
    role.classify(change)
}

/// Whether the keyword has no effect on which values are valid.
fn is_annotation(keyword: &str) -> bool {
    const ANNOTATIONS: [&str; 8] =
        ["default", "examples", "example", "deprecated", "readOnly", "writeOnly", "$schema", "$id"];
    ANNOTATIONS.contains(&keyword) || keyword.starts_with("x-")
}

/// Whether one `type` or `enum` allows everything that another does. An absent one allows anything.
fn allows_all_of(set: &Json, other_set: &Json) -> bool {
    if set.is_null() {
        return true;
    }
    if other_set.is_null() {
        return false;
    }
    let members = one_or_many(set);
    let has_number = members.iter().any(|member| member == "number");
    one_or_many(other_set).iter().all(|other| members.contains(other) || (other == "integer" && has_number))
}

/// The effect of moving a bound such as `minLength` or `exclusiveMaximum`. `None` for other keywords.
fn bound_change(keyword: &str, before: &Json, after: &Json) -> Option<ValueSetChange> {
    let before = before.as_f64()?;
    let after = after.as_f64()?;
    // Two very large integers can differ and still round to the same float.
    if before == after {
        return None;
    }
    let keyword = keyword.to_lowercase();
    let is_stricter = if keyword.contains("min") {
        after > before
    } else if keyword.contains("max") {
        after < before
    } else {
        return None;
    };
    Some(if is_stricter { ValueSetChange::NARROWER } else { ValueSetChange::WIDER })
}

/// What `additionalProperties` allows, from the least strict to the most.
#[derive(PartialEq, PartialOrd)]
enum ExtraProperties {
    Allowed,
    Restricted,
    Forbidden,
}

impl ExtraProperties {
    fn of(schema: &Json) -> Self {
        match schema {
            Json::Bool(false) => Self::Forbidden,
            Json::Object(keywords) if !keywords.is_empty() => Self::Restricted,
            _ => Self::Allowed,
        }
    }
}
