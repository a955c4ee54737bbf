//! Evaluates an expression with the variables that it names.

use std::collections::BTreeMap;

use cel::{Context, ExecutionError, Value};
use kit::{Result, context};

use crate::environment::environment;
use crate::expression::Expression;
use crate::fetch::{self, FieldPath};
use crate::messages::{describe_error, describe_value};
use crate::references::Reference;
use crate::{convert, originals, tree};

/// The variables of one evaluation. Only those that the expression names are fetched from the host.
pub struct Scope {
    variables: Context<'static, 'static>,
}

impl Scope {
    /// An assertion passes its subject, which the expression knows as `output`.
    ///
    /// A variable that does not exist is left out. That is an error only if the evaluation reaches it.
    pub fn new(expression: &Expression, mut subject: Option<kit::Value>) -> Result<Self> {
        originals::clear();
        let mut variables = Context::with_env(environment());
        for (name, paths) in paths_by_variable(&expression.references) {
            let variable =
                if name == "output" && subject.is_some() { subject.take() } else { context::variable(name) };
            if let Some(kit::Value { text, json }) = variable {
                let value = convert::from_json(fetch::decode_used_fields(&json, &paths)?);
                originals::record_text(name, &value, text);
                variables.add_variable_from_value(name, value);
            } else if name == "response" {
                variables.add_variable_from_value(name, convert::from_json(fetch::response(&paths)?));
            }
        }
        Ok(Self { variables })
    }

    pub fn evaluate(&self, expression: &Expression) -> Result<Value> {
        self.variables.resolve(&expression.tree).map_err(|error| {
            let message = describe_error(&error);
            if matches!(error, ExecutionError::NoSuchKey(_)) {
                format!("{message}, given {}", self.explain(expression))
            } else {
                message
            }
        })
    }

    /// Lists the values that the expression read, such as `output.count = 2, limit = 1`.
    /// A failed rule that read none can only be reported as `false`.
    pub fn explain(&self, expression: &Expression) -> String {
        let mut descriptions = Vec::new();
        for reference in &expression.references {
            if let Some(description) = self.describe_reference(reference)
                && !descriptions.contains(&description)
            {
                descriptions.push(description);
            }
        }
        if descriptions.is_empty() { "false".into() } else { descriptions.join(", ") }
    }

    /// Shows the value of a reference. If its last fields are missing, shows the longest start that exists.
    fn describe_reference(&self, Reference { variable, fields }: &Reference) -> Option<String> {
        // The name of a type, such as `int`, would resolve too, but is no variable.
        self.variables.get_variable(variable)?;
        for field_count in (0..=fields.len()).rev() {
            let fields = &fields[..field_count];
            if let Ok(value) = self.variables.resolve(&tree::field_access(variable, fields)) {
                let path: String = fields.iter().map(|field| format!(".{field}")).collect();
                return Some(format!("{variable}{path} = {}", describe_value(&value)));
            }
        }
        None
    }
}

fn paths_by_variable(references: &[Reference]) -> BTreeMap<&str, Vec<FieldPath<'_>>> {
    let mut paths = BTreeMap::<&str, Vec<FieldPath>>::new();
    for reference in references {
        paths.entry(&reference.variable).or_default().push(&reference.fields);
    }
    paths
}
