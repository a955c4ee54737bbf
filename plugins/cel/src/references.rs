//! Finds the variables, and the fields of them, that an expression reads.
//!
//! The cel crate's own `references()` cannot be used, since it lists a macro's variables too, such as the
//! `i` in `all(i, i.ok)`.

use cel::IdedExpr;
use cel::common::ast::{ComprehensionExpr, Expr};

use crate::{calls, tree};

/// A variable from outside the expression, with the fields that follow it: `task.owner.name`, or just `task`.
#[derive(PartialEq)]
pub struct Reference {
    pub variable: String,
    pub fields: Vec<String>,
    /// Whether the name may turn out to be a namespace, so that the variable need not exist.
    pub may_be_namespace: bool,
}

impl Reference {
    /// Returns `None` if the expression is more than a name with dots.
    fn from_expression(expression: &IdedExpr) -> Option<Self> {
        match &expression.expr {
            Expr::Ident(name) => {
                Some(Self { variable: name.clone(), fields: Vec::new(), may_be_namespace: false })
            }
            // `test` marks the macro `has(a.b)`, which asks for `b` without reading it.
            Expr::Select(select) if !select.test => {
                let mut reference = Self::from_expression(&select.operand)?;
                reference.fields.push(select.field.clone());
                Some(reference)
            }
            _ => None,
        }
    }
}

/// Each distinct reference, in the order of the source. The tree is not changed; see [`tree::children`].
pub fn collect(expression: &mut IdedExpr) -> Vec<Reference> {
    let mut collector = ReferenceCollector::default();
    collector.visit(expression);
    collector.references
}

#[derive(Default)]
struct ReferenceCollector {
    references: Vec<Reference>,
    /// The variables of the macros that enclose the node being visited.
    local_variables: Vec<String>,
}

impl ReferenceCollector {
    fn visit(&mut self, expression: &mut IdedExpr) {
        if let Some(reference) = Reference::from_expression(expression) {
            self.add(reference);
            return;
        }
        match &mut expression.expr {
            Expr::Comprehension(comprehension) => self.visit_comprehension(comprehension),
            Expr::Call(call) if calls::is_namespaced(call) => {
                if calls::may_be_method_of_regex(call) {
                    self.add(Reference {
                        variable: "regex".to_owned(),
                        fields: Vec::new(),
                        may_be_namespace: true,
                    });
                }
                for argument in &mut call.args {
                    self.visit(argument);
                }
            }
            _ => {
                for child in tree::children(expression) {
                    self.visit(child);
                }
            }
        }
    }

    fn add(&mut self, reference: Reference) {
        if !self.local_variables.contains(&reference.variable) && !self.references.contains(&reference) {
            self.references.push(reference);
        }
    }

    /// A comprehension is the loop that a macro such as `all` or `map` expands to. Its variables are in
    /// scope everywhere but in the list that it loops over, and in the value that it starts with.
    fn visit_comprehension(&mut self, comprehension: &mut ComprehensionExpr) {
        self.visit(&mut comprehension.iter_range);
        self.visit(&mut comprehension.accu_init);
        let outer_count = self.local_variables.len();
        self.local_variables.push(comprehension.iter_var.clone());
        self.local_variables.push(comprehension.accu_var.clone());
        if let Some(second_variable) = &comprehension.iter_var2 {
            self.local_variables.push(second_variable.clone());
        }
        self.visit(&mut comprehension.loop_cond);
        self.visit(&mut comprehension.loop_step);
        self.visit(&mut comprehension.result);
        self.local_variables.truncate(outer_count);
    }
}
