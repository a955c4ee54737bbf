//! The rules of an audit. Each is one file, with what the manual says about it and its check.
//!
//! To add one, write its file and list it in [`RULES`]. `exception_signs`, `state_changes` and `judged_call` have
//! what several rules share, and `page` makes the manual's list.

mod array_without_items;
mod capabilities;
mod contradictory_hints;
mod crash;
mod dropped_keyword;
mod duplicate_name;
mod exception_signs;
mod failing_prompt;
mod hang;
mod hidden_text;
mod hosts;
mod invalid_cursor;
mod invalid_default;
mod invalid_input_accepted;
mod invalid_json;
mod invalid_schema;
mod judged_call;
mod large_schema;
mod malformed_definition;
mod malformed_result;
mod missing_description;
mod never_succeeded;
mod no_arguments;
mod not_idempotent;
mod origin;
mod output_schema;
mod page;
mod ping;
mod property_name;
mod read_only_writes;
mod revision_echo;
mod root_union;
mod secret_leak;
mod server_info;
mod session;
mod shutdown;
mod stack_frames;
mod state_changes;
mod stdout_noise;
mod team_definition;
mod team_result;
mod token_cost;
mod tool_name;
mod unhandled_exception;
mod unknown_name;
mod unknown_required;
mod unmarked_error;
mod unreadable_resource;
mod unresolved_reference;

use serde_json::Value as Json;

pub use self::hosts::McpHost;
use self::hosts::includes_host;
pub use self::judged_call::JudgedCall;
use self::judged_call::{INVALID_INPUT, last_lines, pattern_for, wording_of};
pub use self::never_succeeded::never_succeeded;
pub use self::no_arguments::no_arguments;
pub use self::page::rules_page;
pub use self::secret_leak::secrets_of;
pub use self::state_changes::{changed_parts, comparable, grab_for};
pub use self::stdout_noise::{RULE as STDOUT_NOISE, noise_outside_calls};
pub use self::team_definition::RULE as TEAM_DEFINITION;
pub use self::team_result::RULE as TEAM_RESULT;
pub use self::token_cost::estimate_tokens;
use super::definitions::Offer;
use super::explore::Suspect;
use super::finding::{FindingSeverity, Symptom};
use crate::mcp::{Revision, TransportFacts};

/// In the order of the manual: definitions, the protocol, single calls, and sequences.
pub static RULES: &[&Rule] = &[
    &invalid_schema::RULE,
    &unresolved_reference::RULE,
    &invalid_default::RULE,
    &unknown_required::RULE,
    &array_without_items::RULE,
    &root_union::RULE,
    &tool_name::RULE,
    &property_name::RULE,
    &malformed_definition::RULE,
    &missing_description::RULE,
    &contradictory_hints::RULE,
    &large_schema::RULE,
    &dropped_keyword::RULE,
    &duplicate_name::RULE,
    &hidden_text::RULE,
    &token_cost::RULE,
    &team_definition::RULE,
    &capabilities::RULE,
    &server_info::RULE,
    &revision_echo::RULE,
    &ping::RULE,
    &unknown_name::RULE,
    &invalid_cursor::RULE,
    &stdout_noise::RULE,
    &shutdown::RULE,
    &origin::RULE,
    &session::RULE,
    &crash::RULE,
    &hang::RULE,
    &invalid_json::RULE,
    &malformed_result::RULE,
    &unhandled_exception::RULE,
    &output_schema::RULE,
    &invalid_input_accepted::RULE,
    &unmarked_error::RULE,
    &secret_leak::RULE,
    &unreadable_resource::RULE,
    &failing_prompt::RULE,
    &team_result::RULE,
    &read_only_writes::RULE,
    &not_idempotent::RULE,
    &never_succeeded::RULE,
    &no_arguments::RULE,
];

pub struct Rule {
    /// Users write it in `--ignore`, so it is never changed.
    pub name: &'static str,
    pub finds: &'static str,
    pub why: &'static str,
    pub example: &'static str,
    /// Titles with their URLs.
    sources: &'static [(&'static str, &'static str)],
    pub check: RuleCheck,
}

/// What a rule looks at.
pub enum RuleCheck {
    Tool(fn(&ToolDefinition) -> Option<Symptom>),
    Offer(fn(&Offer, &[McpHost]) -> Vec<Symptom>),
    Call(fn(&JudgedCall) -> Option<Symptom>),
    Transport(fn(&TransportFacts, Revision) -> Option<Symptom>),
    /// The stage that has the facts makes the finding.
    Elsewhere,
}

pub struct ToolDefinition<'a> {
    pub name: &'a str,
    pub tool: &'a Json,
    pub revision: Revision,
    pub hosts: &'a [McpHost],
}

impl ToolDefinition<'_> {
    fn is_for(&self, host: McpHost) -> bool {
        includes_host(self.hosts, host)
    }

    /// Each schema with the name of its field.
    fn schemas(&self) -> impl Iterator<Item = (&'static str, &Json)> {
        ["inputSchema", "outputSchema"]
            .into_iter()
            .map(|field| (field, &self.tool[field]))
            .filter(|(_, schema)| !schema.is_null())
    }
}

/// Leaves out what a tool does with invalid input, or a resource when it is read again, if a finding covers that.
pub fn without_consequences(mut suspects: Vec<Suspect>) -> Vec<Suspect> {
    let errors: Vec<_> = suspects
        .iter()
        .map(|suspect| &suspect.objection)
        .filter(|objection| objection.symptom.severity == FindingSeverity::Error)
        .map(|objection| objection.key())
        .collect();
    suspects.retain(|suspect| {
        let (rule, target, cause) = suspect.objection.key();
        let is_covered_by = |(other_rule, other_target, other_cause): &(&str, String, String)| {
            *other_target == target
                && *other_cause != cause
                && (*other_rule == invalid_input_accepted::RULE.name || *other_rule == rule)
        };
        let is_lesser =
            cause == INVALID_INPUT || (rule == invalid_input_accepted::RULE.name && !cause.is_empty());
        let is_read_again = rule == unhandled_exception::RULE.name
            && errors.iter().any(|other| other.0 == unreadable_resource::RULE.name && other.1 == target);
        !(is_read_again || (is_lesser && errors.iter().any(is_covered_by)))
    });
    suspects
}

/// Where a JSON pointer into a schema leads, such as "at `properties.tags`".
fn place_name(pointer: &str) -> String {
    if pointer.is_empty() {
        "at the root".to_owned()
    } else {
        format!("at `{}`", crate::schema::dotted_path(pointer))
    }
}

/// Whether a name has 1 to `max_length` characters, each an ASCII letter, a digit or one of `marks`.
fn has_only(name: &str, marks: &str, max_length: usize) -> bool {
    (1..=max_length).contains(&name.len())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || marks.contains(character))
}
