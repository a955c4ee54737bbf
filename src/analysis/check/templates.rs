//! Checks that each `{{placeholder}}` names a variable that is set, and filters that exist.

use super::variables::VariableTracker;
use super::{Checker, WillRun};
use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::base::value::{Placeholder, Reference, TemplatePart};
use crate::syntax::TemplatedValue;

const ESCAPE_HELP: &str = "`{{!` stands for `{{` and gets no warning";

impl Checker<'_> {
    pub(super) async fn check_templates(
        &mut self,
        value: &Spanned<TemplatedValue>,
        variables: &mut VariableTracker,
        will_run: WillRun,
    ) {
        self.note_scope_at(&value.span, variables);
        for (template, span) in value.templates() {
            for part in &template.parts {
                match part {
                    TemplatePart::Text(_) => {}
                    TemplatePart::Placeholder(placeholder) => {
                        self.check_placeholder(placeholder, span, variables, will_run).await;
                    }
                    TemplatePart::Unclosed => {
                        self.warn_of_plain_braces("this `{{` is never closed, and stays as it is", span);
                    }
                }
            }
        }
    }

    async fn check_placeholder(
        &mut self,
        placeholder: &Placeholder,
        span: &Span,
        variables: &mut VariableTracker,
        will_run: WillRun,
    ) {
        let registry = &self.program.registry;
        let is_optional = placeholder.filters.iter().any(|filter| registry.is_optional_filter(filter));
        match placeholder.reference(|name| variables.is_defined(name)) {
            Reference::Variable { name, .. } if is_optional => {
                if !variables.is_known_name(name) {
                    let message = format!("nothing defines `{name}`, so it is always left out");
                    let warning = Diagnostic::warning(Code::UndefinedVariable, message).at(span);
                    self.report(warning.suggest(name, variables.defined_names()));
                }
                variables.record_optional_use(name, span);
            }
            Reference::Environment { .. } if is_optional => {}
            Reference::Variable { name, .. } => variables.record_use(name, span, will_run),
            Reference::Environment { name, fallback } => {
                if will_run == WillRun::Yes
                    && let Some(environment) = self.context.environment
                    && let Err(unset) = environment.require(name, fallback)
                {
                    self.report(unset.at(span));
                }
            }
            Reference::Foreign => {
                let message = format!("`{}` names no variable, and stays as it is", placeholder.source);
                self.warn_of_plain_braces(&message, span);
                return;
            }
        }
        for filter in placeholder.filters.iter().filter(|filter| !registry.is_optional_filter(filter)) {
            if let Err(error) = self.check_filter(filter, span, will_run).await {
                self.report(error.at(span));
            }
        }
    }

    async fn check_filter(&mut self, name: &str, span: &Span, will_run: WillRun) -> Result<(), Diagnostic> {
        let (selector, config) = self.program.registry.filter(name)?;
        self.check_grants(&selector, span, will_run);
        self.findings.needs.filters = true;
        self.inspect(&selector, &config).await?;
        Ok(())
    }

    fn warn_of_plain_braces(&mut self, message: &str, span: &Span) {
        self.report(Diagnostic::warning(Code::InvalidTemplate, message).at(span).help(ESCAPE_HELP));
    }
}
