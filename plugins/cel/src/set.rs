use std::rc::Rc;

use kit::{Result, Uses, decode, runner};
use serde_json::{Map, Value as Json};

use crate::bindings::Bindings;
use crate::convert::to_json;
use crate::expression::Expression;

struct Assignment {
    name: String,
    expression: Rc<Expression>,
}

impl Assignment {
    /// A name that refers to itself reads its old value, so it does not wait for itself.
    fn waits_for(&self, other: &Self) -> bool {
        self.name != other.name && self.expression.references.iter().any(|names| names[0] == other.name)
    }
}

/// The entries of a `set` step, each after those that it reads.
pub struct Assignments(Vec<Assignment>);

impl Assignments {
    pub fn parse(config: &str) -> Result<Self> {
        let mut waiting = Vec::new();
        for (name, source) in decode::<Map<String, Json>>(config)? {
            let expression = Expression::compile(source.as_str().unwrap_or("null"));
            waiting.push(Assignment {
                expression: expression.map_err(|error| format!("`{name}`: {error}"))?,
                name,
            });
        }
        let mut ordered = Vec::new();
        while !waiting.is_empty() {
            let ready = waiting.iter().position(|one| !waiting.iter().any(|other| one.waits_for(other)));
            let Some(ready) = ready else {
                let names: Vec<String> = waiting.iter().map(|one| format!("`{}`", one.name)).collect();
                return Err(format!("{} depend on each other in a cycle", names.join(" and ")));
            };
            ordered.push(waiting.remove(ready));
        }
        Ok(Self(ordered))
    }

    pub fn uses(&self) -> Uses {
        let mut uses = Uses::default();
        for Assignment { name, expression } in &self.0 {
            uses.reads.extend(expression.reads().filter(|read| !uses.writes.contains(read)).cloned());
            uses.writes.push(name.clone());
        }
        uses
    }

    /// The output is a map of what was set.
    pub fn run(&self) -> Result<String> {
        let mut output = Map::new();
        for Assignment { name, expression } in &self.0 {
            let value = Bindings::gather(expression, None)
                .and_then(|bindings| to_json(&bindings.evaluate(expression)?))
                .map_err(|error| format!("`{name}`: {error}"))?;
            runner::set_variable(name, &value.to_string())?;
            output.insert(name.clone(), value);
        }
        Ok(Json::Object(output).to_string())
    }
}
