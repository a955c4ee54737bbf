//! Holding a call's arguments to a schema, where a template may stand for any value.

use jsonschema::error::ValidationErrorKind as Fault;
use jsonschema::{ValidationError, Validator};
use serde_json::Value as Json;

use super::review::FindingKind;
use crate::base::diagnostic::nearest;
use crate::base::value::shorten;
use crate::engine::Arguments;
use crate::schema::Shape;

pub struct Misfit {
    pub kind: FindingKind,
    /// Such as `address.floor`.
    pub argument: String,
    /// It completes the name of the tool.
    pub message: String,
    pub help: Option<String>,
    /// The call would be refused, whatever its templates give.
    pub is_certain: bool,
}

/// A `format` is a hint that servers read in their own ways.
pub fn validator(schema: &Json) -> Result<Validator, String> {
    jsonschema::options()
        .should_validate_formats(false)
        .build(schema)
        .map_err(|error| format!("at `{}`, {error}", error.instance_path()))
}

/// `fitted` are the arguments as they would be sent.
pub fn misfits(
    fitted: &Json,
    written: &Arguments,
    schema: &Json,
    validator: Option<&Validator>,
) -> Vec<Misfit> {
    let mut misfits = Vec::new();
    strangers(fitted, &Shape::of(schema), "", written, &mut misfits);
    for error in validator.into_iter().flat_map(|validator| validator.iter_errors(fitted)) {
        for error in causes(&error, &written.unknown) {
            let is_certain = stands(error, &written.templated);
            let place = error.instance_path().as_str();
            let misfit = |kind, pointer: &str, message: &str| {
                let argument = dotted(pointer);
                Misfit {
                    kind,
                    message: message.replacen("{}", &argument, 1),
                    argument,
                    help: None,
                    is_certain,
                }
            };
            match error.kind() {
                Fault::Required { property } => {
                    let pointer = format!("{place}/{}", property.as_str().unwrap_or_default());
                    misfits.push(misfit(
                        FindingKind::MissingArgument,
                        &pointer,
                        "requires the argument `{}`",
                    ));
                }
                Fault::AdditionalProperties { unexpected } | Fault::UnevaluatedProperties { unexpected } => {
                    for key in unexpected {
                        let mut refused = misfit(
                            FindingKind::UnknownArgument,
                            &format!("{place}/{key}"),
                            "has no argument `{}`",
                        );
                        let noticed =
                            misfits.extract_if(.., |known| known.argument == refused.argument).next();
                        refused.help = noticed.and_then(|noticed| noticed.help);
                        misfits.push(refused);
                    }
                }
                _ => {
                    let what = if place.is_empty() { "these arguments{}" } else { "this `{}`" };
                    let given = shorten(&error.instance().to_string(), 100).into_owned();
                    misfits.push(misfit(
                        FindingKind::InvalidArgument,
                        place,
                        &format!("cannot take {what}: {}", error.masked_with(given)),
                    ));
                }
            }
        }
    }
    misfits
}

/// Keys that the schema does not name. Most servers ignore them, which hides a misspelling.
fn strangers(value: &Json, shape: &Shape, at: &str, written: &Arguments, misfits: &mut Vec<Misfit>) {
    if written.unknown.iter().any(|unknown| unknown == at) {
        return;
    }
    if let Some((elements, items)) = value.as_array().zip(shape.items()) {
        elements.iter().enumerate().for_each(|(index, element)| {
            strangers(element, &items, &format!("{at}/{index}"), written, misfits)
        });
    }
    let Some(fields) = value.as_object() else { return };
    let properties = shape.properties();
    for (key, field) in fields {
        let pointer = format!("{at}/{}", key.replace('~', "~0").replace('/', "~1"));
        if let Some(property) = properties.get(key.as_str()) {
            strangers(field, property, &pointer, written, misfits);
        } else if shape.names_its_keys() && !shape.required().contains(key.as_str()) {
            let argument = dotted(&pointer);
            let help = nearest(key, properties.keys().copied()).map(|near| format!("did you mean `{near}`?"));
            let message = format!("has no argument `{argument}`");
            misfits.push(Misfit {
                kind: FindingKind::UnknownArgument,
                argument,
                message,
                help,
                is_certain: false,
            });
        }
    }
}

/// What is really wrong, if anything. For a union that is in the one branch of the value's own type and tag.
fn causes<'e>(error: &'e ValidationError<'e>, open: &[String]) -> Vec<&'e ValidationError<'e>> {
    if !stands(error, open) {
        return Vec::new();
    }
    let (Fault::AnyOf { context } | Fault::OneOfNotValid { context }) = error.kind() else {
        return vec![error];
    };
    let is_other_type = |inner: &ValidationError| {
        matches!(inner.kind(), Fault::Type { .. }) && inner.instance_path() == error.instance_path()
    };
    let is_other_tag = |inner: &ValidationError| {
        matches!(inner.kind(), Fault::Constant { .. }) && inner.instance_path() != error.instance_path()
    };
    let of_its_type = || context.iter().filter(|branch| !branch.iter().any(is_other_type));
    let has_its_tag = of_its_type().any(|branch| !branch.iter().any(is_other_tag));
    let mut candidates = of_its_type().filter(|branch| !has_its_tag || !branch.iter().any(is_other_tag));
    match (candidates.next(), candidates.next()) {
        (Some(only), None) => only.iter().flat_map(|inner| causes(inner, open)).collect(),
        (None, _) => context.first().and_then(|branch| branch.first()).into_iter().collect(),
        _ => vec![error],
    }
}

/// Whether the error is there whatever the values at the `open` places are.
fn stands(error: &ValidationError, open: &[String]) -> bool {
    let place = error.instance_path().as_str();
    let is_within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let is_conditional =
        error.evaluation_path().as_str().split('/').any(|keyword| matches!(keyword, "then" | "else"));
    if open.iter().any(|open| is_conditional || is_within(place, open)) {
        return false;
    }
    match error.kind() {
        Fault::AnyOf { context } | Fault::OneOfNotValid { context } => {
            context.iter().all(|branch| branch.iter().any(|inner| stands(inner, open)))
        }
        Fault::Required { .. } | Fault::AdditionalProperties { .. } | Fault::Type { .. } => true,
        Fault::MinItems { .. }
        | Fault::MaxItems { .. }
        | Fault::MinProperties { .. }
        | Fault::MaxProperties { .. } => true,
        _ => !open.iter().any(|open| is_within(open, place)),
    }
}

pub fn dotted(pointer: &str) -> String {
    pointer.trim_start_matches('/').replace('/', ".").replace("~1", "/").replace("~0", "~")
}
