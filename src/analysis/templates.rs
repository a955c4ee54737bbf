use super::{Checker, Names};
use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::base::value::{Placeholder, Reference, TemplatePart};
use crate::syntax::TemplatedValue;

const LITERAL_BRACES: &str = "`{{!` stands for `{{` and gets no warning";

impl Checker<'_> {
    pub(super) async fn templates(&mut self, form: &Spanned<TemplatedValue>, names: &mut Names, runs: bool) {
        for (template, span) in form.templates() {
            for part in &template.parts {
                match part {
                    TemplatePart::Text(_) => {}
                    TemplatePart::Placeholder(placeholder) => {
                        self.placeholder(placeholder, span, names, runs).await
                    }
                    TemplatePart::Unclosed => {
                        self.report(
                            Diagnostic::warning(
                                Code::UndefinedVariable,
                                "this `{{` is never closed, and stays as it is",
                            )
                            .at(span)
                            .help(LITERAL_BRACES),
                        );
                    }
                }
            }
        }
    }

    async fn placeholder(&mut self, placeholder: &Placeholder, span: &Span, names: &mut Names, runs: bool) {
        match placeholder.reference(|name| names.has(name)) {
            Reference::Variable { name, .. } => names.require(name, span, runs),
            Reference::Environment { name, fallback } if runs => {
                self.findings.diagnostics.extend(
                    self.inputs
                        .environment
                        .and_then(|set| set.require(name, fallback).err())
                        .map(|unset| unset.at(span)),
                );
            }
            Reference::Environment { .. } => {}
            Reference::Foreign => {
                let warning = Diagnostic::warning(
                    Code::UndefinedVariable,
                    format!("`{}` names no variable, and stays as it is", placeholder.source),
                );
                return self.report(warning.at(span).help(LITERAL_BRACES));
            }
        }
        for filter in &placeholder.filters {
            match self.inputs.registry.filter(filter) {
                Ok((selector, config)) => {
                    self.need_grants(&selector, span, runs);
                    if let Err(mistake) = self.inspect(&selector, &config).await {
                        self.report(mistake.at(span));
                    }
                }
                Err(mistake) => self.report(mistake.at(span)),
            }
        }
    }
}
