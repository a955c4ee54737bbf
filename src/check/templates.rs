use super::{Checker, Names};
use crate::diagnostic::{Diagnostic, Span, Spanned};
use crate::rondo::Form;
use crate::value::{Hole, Part, Reference};

const LITERAL_BRACES: &str = "`{{!` stands for `{{` and gets no warning";

impl Checker<'_> {
    pub(super) async fn templates(&mut self, form: &Spanned<Form>, names: &mut Names, runs: bool) {
        for (template, span) in form.templates() {
            for part in &template.parts {
                match part {
                    Part::Text(_) => {}
                    Part::Hole(hole) => self.hole(hole, span, names, runs).await,
                    Part::Unclosed => {
                        self.report(
                            Diagnostic::warning("this `{{` is never closed, and stays as it is")
                                .at(span)
                                .help(LITERAL_BRACES),
                        );
                    }
                }
            }
        }
    }

    async fn hole(&mut self, hole: &Hole, span: &Span, names: &mut Names, runs: bool) {
        match hole.reference(|name| names.has(name)) {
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
                let warning =
                    Diagnostic::warning(format!("`{}` names no variable, and stays as it is", hole.source));
                return self.report(warning.at(span).help(LITERAL_BRACES));
            }
        }
        for filter in &hole.filters {
            match self.inputs.registry.filter(filter) {
                Ok((selector, config)) => {
                    self.need_grants(selector, span, runs);
                    if let Err(mistake) = self.inspect(selector, &config).await {
                        self.report(mistake.at(span));
                    }
                }
                Err(mistake) => self.report(mistake.at(span)),
            }
        }
    }
}
