//! Evaluates an expression with the variables that it names.

use std::collections::BTreeMap;
use std::sync::Arc;

use cel::common::value::CowVal;
use cel::context::VariableResolver;
use cel::{Context, ExecutionError, IdedExpr, Value};
use kit::Result;

use crate::environment::environment;
use crate::expression::Expression;
use crate::fetch::{self, FieldPath};
use crate::messages::{describe_error, describe_value};
use crate::references::Reference;
use crate::variable::Variable;
use crate::{originals, tree};

/// The variables of one evaluation. Only those that the expression names are fetched from the host.
pub struct Scope {
    variables: BTreeMap<String, Arc<Variable>>,
}

impl Scope {
    /// An assertion or a selector passes its subject, which the expression knows as `output`.
    ///
    /// A variable that does not exist is left out. That is an error only if the evaluation reaches it.
    pub fn new(expression: &Expression, mut subject: Option<kit::Value>) -> Result<Self> {
        originals::clear();
        let mut variables = BTreeMap::new();
        for (name, paths) in paths_by_variable(&expression.references) {
            let variable = if let Some(subject) = subject.take_if(|_| name == "output") {
                Variable::with_fields(subject, &paths)?
            } else if let Some(variable) = Variable::from_host(name, &paths)? {
                variable
            } else if name == "response" {
                Variable::new(fetch::response(&paths)?, None)?
            } else {
                continue;
            };
            originals::record_variable(name, &variable);
            variables.insert(name.to_owned(), variable);
        }
        Ok(Self { variables })
    }

    pub fn resolve_tree(&self, tree: &IdedExpr) -> std::result::Result<Value, ExecutionError> {
        let mut context = Context::with_env(environment());
        context.set_variable_resolver(self);
        context.resolve(tree)
    }

    pub fn evaluate(&self, expression: &Expression) -> Result<Value> {
        self.resolve_tree(&expression.tree).map_err(|error| self.describe_failure(expression, &error))
    }

    pub fn describe_failure(&self, expression: &Expression, error: &ExecutionError) -> String {
        let message = describe_error(error);
        if matches!(error, ExecutionError::NoSuchKey(_)) {
            format!("{message}, given {}", self.explain(expression))
        } else {
            message
        }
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
    fn describe_reference(&self, Reference { variable, fields, .. }: &Reference) -> Option<String> {
        // The name of a type, such as `int`, would resolve too, but is no variable.
        self.variables.get(variable)?;
        for field_count in (0..=fields.len()).rev() {
            let fields = &fields[..field_count];
            if let Ok(value) = self.resolve_tree(&tree::field_access(variable, fields)) {
                let path: String = fields.iter().map(|field| format!(".{field}")).collect();
                return Some(format!("{variable}{path} = {}", describe_value(&value)));
            }
        }
        None
    }
}

impl VariableResolver for Scope {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        Some(CowVal::Borrowed(self.variables.get(name)?.evaluable.as_ref()))
    }
}

fn paths_by_variable(references: &[Reference]) -> BTreeMap<&str, Vec<FieldPath<'_>>> {
    let mut paths = BTreeMap::<&str, Vec<FieldPath>>::new();
    for reference in references {
        paths.entry(&reference.variable).or_default().push(&reference.fields);
    }
    paths
}
