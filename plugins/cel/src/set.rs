//! The step `set`, which assigns the values of expressions to variables.

use std::rc::Rc;

use kit::{Result, VariableUses, decode, runner};
use serde_json::{Map, Value as Json};

use crate::convert::to_json;
use crate::expression::Expression;
use crate::scope::Scope;

pub struct SetStep {
    /// Each assignment comes after those whose variables it reads.
    assignments: Vec<Assignment>,
}

struct Assignment {
    variable: String,
    expression: Rc<Expression>,
}

impl SetStep {
    /// Reads a map from variable names to expressions. A YAML null stands for the expression `null`.
    pub fn parse(config: &str) -> Result<Self> {
        let mut assignments = Vec::new();
        for (variable, source) in decode::<Map<String, Json>>(config)? {
            let source = source.as_str().unwrap_or("null");
            let expression = Expression::compile(source).map_err(|error| format!("`{variable}`: {error}"))?;
            assignments.push(Assignment { variable, expression });
        }
        Ok(Self { assignments: sort_by_dependency(assignments)? })
    }

    /// The step's variables. One that the step sets before reading it does not count as read.
    pub fn uses(&self) -> VariableUses {
        let mut uses = VariableUses::default();
        for Assignment { variable, expression } in &self.assignments {
            uses.reads
                .extend(expression.required_variables().filter(|name| !uses.writes.contains(name)).cloned());
            uses.writes.push(variable.clone());
        }
        uses
    }

    /// Sets the variables, and returns a JSON map of them as the step's output.
    pub fn run(&self) -> Result<String> {
        let mut output = Map::new();
        for assignment in &self.assignments {
            let variable = &assignment.variable;
            let value = assignment.evaluate().map_err(|error| format!("`{variable}`: {error}"))?;
            runner::set_variable(variable, &value.to_string())?;
            output.insert(variable.clone(), value);
        }
        Ok(Json::Object(output).to_string())
    }
}

impl Assignment {
    fn evaluate(&self) -> Result<Json> {
        let scope = Scope::new(&self.expression, None)?;
        to_json(&scope.evaluate(&self.expression)?)
    }

    /// An assignment such as `n: n + 1` reads the variable's old value, so it does not depend on itself.
    fn depends_on(&self, other: &Self) -> bool {
        self.variable != other.variable
            && self.expression.references.iter().any(|reference| reference.variable == other.variable)
    }
}

/// A topological sort that keeps the written order wherever it can.
fn sort_by_dependency(mut pending: Vec<Assignment>) -> Result<Vec<Assignment>> {
    let mut sorted = Vec::new();
    while !pending.is_empty() {
        let is_ready = |assignment: &Assignment| !pending.iter().any(|other| assignment.depends_on(other));
        let Some(index) = pending.iter().position(is_ready) else {
            let names: Vec<String> =
                pending.iter().map(|assignment| format!("`{}`", assignment.variable)).collect();
            return Err(format!("{} depend on each other in a cycle", names.join(" and ")));
        };
        sorted.push(pending.remove(index));
    }
    Ok(sorted)
}
