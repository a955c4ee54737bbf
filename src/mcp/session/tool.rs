//! A tool as a server lists it, with the facts that each call needs worked out once.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde_json::Value as Json;

use crate::base::diagnostic::Diagnostic;
use crate::base::value::Value;
use crate::mcp::http::header_parameters;
use crate::mcp::{McpError, non_null_field};
use crate::schema::{SchemaValidator, required_properties};

/// A server's tools, in the order in which it lists them.
pub type ToolsByName = IndexMap<String, Arc<Tool>>;

pub struct Tool {
    /// The tool's entry in `tools/list`, as the server sent it.
    pub definition: Value,
    pub input_schema: Json,
    pub is_read_only: bool,
    /// Whether the tool can only be called as a task.
    pub(super) requires_task: bool,
    required_arguments: Vec<String>,
    /// What is wrong with the `x-mcp-header` marks in the input schema, if anything.
    header_mark_error: Option<Diagnostic>,
    output_schema: Option<Value>,
    /// It is compiled for the first result, since most tools are never called. It is `None` for a broken schema.
    output_validator: OnceLock<Option<SchemaValidator>>,
}

impl Tool {
    pub fn new(definition: Value) -> Self {
        let input_schema: Json =
            definition.get("inputSchema").and_then(|schema| schema.to_tree().ok()).unwrap_or_default();
        let read_only_hint = definition.get("annotations").and_then(|hints| hints.get("readOnlyHint"));
        let task_support = definition.get("execution").and_then(|execution| execution.get("taskSupport"));
        Self {
            is_read_only: read_only_hint.is_some_and(|hint| hint.is_true()),
            requires_task: task_support.is_some_and(|support| support.as_str() == Some("required")),
            required_arguments: required_properties(&input_schema).into_iter().map(String::from).collect(),
            header_mark_error: header_parameters(&input_schema).err(),
            output_schema: non_null_field(&definition, "outputSchema"),
            output_validator: OnceLock::new(),
            input_schema,
            definition,
        }
    }

    pub fn required_arguments(&self) -> &[String] {
        &self.required_arguments
    }

    /// How a result's structured content breaks the tool's `outputSchema`, in words that follow the tool's name.
    pub fn output_violation(&self, structured: Option<&Value>) -> Option<String> {
        let schema = self.output_schema.as_ref()?;
        let Some(structured) = structured else {
            return Some("has an `outputSchema`, and gave no `structuredContent`".to_owned());
        };
        let validator =
            self.output_validator.get_or_init(|| SchemaValidator::compile(&schema.to_tree().ok()?).ok());
        let Some(validator) = validator else {
            return Some("has an `outputSchema` that is no valid JSON Schema".to_owned());
        };
        if validator.is_valid(&structured.to_tree().ok()?) {
            return None;
        }
        // The error quotes the start of a value, in which masking would no longer find a whole secret.
        let error = validator.first_error(&structured.masked().to_tree().ok()?).unwrap_or_default();
        Some(format!("gave `structuredContent` that breaks its `outputSchema`: {error}"))
    }

    /// Over HTTP, 2026-07-28 forbids a client to call a tool whose `x-mcp-header` marks are invalid.
    pub(super) fn ensure_valid_header_marks(&self, name: &str) -> Result<(), McpError> {
        let Some(error) = &self.header_mark_error else { return Ok(()) };
        Err(McpError::permanent(error.code, format!("the protocol forbids calling `{name}`: {error}")))
    }
}
