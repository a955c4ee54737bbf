//! Picks the validator's errors that explain a failure, and drops those that depend on a template.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;

use crate::schema::pointer::is_within;

/// The errors to report in place of `error`. There are none if a value at one of the `unknown` pointers
/// could make it go away.
///
/// "No branch of the union matches" helps nobody. So if exactly one branch has the value's type and tag,
/// the errors of that branch are the causes. A tag is a field with a `const`, such as `kind: "circle"`.
pub(super) fn root_causes<'e>(
    error: &'e ValidationError<'e>,
    unknown: &[String],
) -> Vec<&'e ValidationError<'e>> {
    if !is_independent_of(error, unknown) {
        return Vec::new();
    }
    let Some(branches) = errors_by_branch(error) else { return vec![error] };

    let pointer = error.instance_path().as_str();
    let mut candidates: Vec<_> = branches.iter().filter(|errors| !has_wrong_type(errors, pointer)).collect();
    if candidates.iter().any(|errors| !has_wrong_tag(errors, pointer)) {
        candidates.retain(|errors| !has_wrong_tag(errors, pointer));
    }
    match candidates[..] {
        [] => match branches.first().and_then(|errors| errors.first()) {
            Some(first_error) => vec![first_error],
            None => Vec::new(),
        },
        [errors] => errors.iter().flat_map(|inner| root_causes(inner, unknown)).collect(),
        _ => vec![error],
    }
}

/// Whether the error occurs whatever the values at `pointers` are.
pub(super) fn is_independent_of(error: &ValidationError, pointers: &[String]) -> bool {
    let error_pointer = error.instance_path().as_str();
    if pointers.iter().any(|pointer| is_within(error_pointer, pointer)) {
        return false;
    }
    // The `if` that led to this `then` or `else` may have looked at any value.
    let mut keywords = error.evaluation_path().as_str().split('/');
    if !pointers.is_empty() && keywords.any(|keyword| matches!(keyword, "then" | "else")) {
        return false;
    }
    if let Some(branches) = errors_by_branch(error) {
        return branches.iter().all(|errors| errors.iter().any(|inner| is_independent_of(inner, pointers)));
    }
    ignores_inner_values(error) || !pointers.iter().any(|pointer| is_within(pointer, error_pointer))
}

/// Whether the failed keyword looks only at a value's type, keys or size.
fn ignores_inner_values(error: &ValidationError) -> bool {
    matches!(
        error.kind(),
        ValidationErrorKind::Required { .. }
            | ValidationErrorKind::AdditionalProperties { .. }
            | ValidationErrorKind::Type { .. }
            | ValidationErrorKind::MinItems { .. }
            | ValidationErrorKind::MaxItems { .. }
            | ValidationErrorKind::MinProperties { .. }
            | ValidationErrorKind::MaxProperties { .. }
    )
}

/// The errors of each branch, if `error` says that no branch of a union matches.
fn errors_by_branch<'e>(error: &'e ValidationError) -> Option<&'e [Vec<ValidationError<'static>>]> {
    match error.kind() {
        ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } => {
            Some(context)
        }
        _ => None,
    }
}

fn has_wrong_type(branch_errors: &[ValidationError], union_pointer: &str) -> bool {
    branch_errors.iter().any(|error| {
        matches!(error.kind(), ValidationErrorKind::Type { .. })
            && error.instance_path().as_str() == union_pointer
    })
}

fn has_wrong_tag(branch_errors: &[ValidationError], union_pointer: &str) -> bool {
    branch_errors.iter().any(|error| {
        matches!(error.kind(), ValidationErrorKind::Constant { .. })
            && error.instance_path().as_str() != union_pointer
    })
}
