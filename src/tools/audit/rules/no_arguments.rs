//! The rule `no-arguments`.

use super::{Rule, RuleCheck, invalid_schema, unresolved_reference};
use crate::schema::NoArguments;
use crate::tools::audit::finding::{AuditFinding, Symptom};

pub static RULE: Rule = Rule {
    name: "no-arguments",
    finds: "A tool whose schema is impossible to satisfy, endless or very large, so that it was not called.",
    why: "A model may find no valid arguments either.",
    example: r#"`{"minimum": 10, "maximum": 1}`"#,
    sources: &[("JSON Schema", "https://json-schema.org/draft/2020-12/json-schema-validation")],
    check: RuleCheck::Elsewhere,
};

/// Returns `None` if one of the `earlier` findings has the same cause.
pub fn no_arguments(tool: &str, error: &NoArguments, earlier: &[AuditFinding]) -> Option<AuditFinding> {
    let causes = [invalid_schema::RULE.name, unresolved_reference::RULE.name];
    let is_explained =
        earlier.iter().any(|finding| finding.target == tool && causes.contains(&finding.rule.name));
    (!is_explained)
        .then(|| AuditFinding::new(&RULE, tool, Symptom::warning(format!("it was not called, as {error}"))))
}
