//! Running maps of checks. Negation is applied here and nowhere else.

use super::evaluate::{Evaluator, Grabbed};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Value;
use crate::plugin::{Verdict, WordKind};
use crate::syntax::{Assertion, CheckGroup, PluginUse, Step};

pub enum Unmet {
    /// The check was made, and came out wrong.
    Failed(Diagnostic),
    /// The check could not be made.
    Broken(Diagnostic),
}

/// Whether a step is a negative test, and how far that goes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Expectation {
    #[default]
    Success,
    Error,
    /// A JSON-RPC error, which is also what a tool that does not exist gets.
    Rejection,
}

impl Unmet {
    fn into_diagnostic(self) -> Diagnostic {
        let (Self::Failed(diagnostic) | Self::Broken(diagnostic)) = self;
        diagnostic
    }
}

impl Evaluator<'_> {
    /// Every check runs, and every one that does not hold is in the list.
    pub async fn failures(&self, groups: &[CheckGroup], subject: &Value) -> Vec<Diagnostic> {
        let mut failures = Vec::new();
        for group in groups {
            for unmet in self.unmet(group, subject).await {
                failures.push(self.with_message(group, unmet.into_diagnostic()).await);
            }
        }
        failures
    }

    pub async fn unmet(&self, group: &CheckGroup, subject: &Value) -> Vec<Unmet> {
        let subject = match self.subject_of(group, subject).await {
            Ok(Some(subject)) => subject,
            Ok(None) => return Vec::new(),
            Err(unmet) => return vec![unmet],
        };
        let mut unmet = Vec::new();
        for assertion in &group.assertions {
            unmet.extend(self.assert(assertion, &subject).await.err());
        }
        unmet
    }

    /// `None` where nothing matches and nothing was meant to.
    async fn subject_of(&self, group: &CheckGroup, subject: &Value) -> Result<Option<Value>, Unmet> {
        let mut unwanted = None;
        if let Some(exists) = &group.exists
            && !self.setting(exists).await.map_err(Unmet::Broken)?
        {
            unwanted = Some(&exists.span);
        }
        match (self.grab(&group.grab, subject).await.map_err(Unmet::Broken)?, unwanted) {
            (Grabbed::Value(value), None) => Ok(Some(value)),
            (Grabbed::NoMatch(miss), None) => Err(Unmet::Failed(miss)),
            (Grabbed::NoMatch(_), Some(_)) => Ok(None),
            (Grabbed::Value(value), Some(span)) => Err(Unmet::Failed(
                Diagnostic::error(
                    Code::InvalidValue,
                    format!("expected no match, got {}", value.brief_text()),
                )
                .at(span),
            )),
        }
    }

    async fn assert(&self, assertion: &Assertion, subject: &Value) -> Result<(), Unmet> {
        let verdict = self.verdict(&assertion.check, subject).await.map_err(Unmet::Broken)?;
        if verdict.passed != assertion.negated {
            return Ok(());
        }
        let but = if assertion.negated { "anything but " } else { "" };
        let actual = verdict.actual.unwrap_or_else(|| subject.brief_text());
        let failure = Diagnostic::error(
            Code::InvalidValue,
            format!("expected {but}{}, got {actual}", verdict.expected),
        );
        Err(Unmet::Failed(
            verdict
                .notes
                .into_iter()
                .fold(failure.at(&assertion.check.span()), |failure, note| failure.note("note", note)),
        ))
    }

    async fn verdict(&self, check: &PluginUse, subject: &Value) -> Result<Verdict, Diagnostic> {
        let (assertion, config) = self.configure(WordKind::Assertion, check).await?;
        self.engine
            .stage
            .sandbox
            .check(&assertion, &config, subject, self)
            .await
            .map_err(|fault| fault.at(&check.span()))
    }

    async fn with_message(&self, group: &CheckGroup, mut failure: Diagnostic) -> Diagnostic {
        if let Some(message) = &group.message {
            failure.message = format!("{}: {}", self.text_or_written(message).await, failure.message);
        }
        failure
    }

    pub async fn holds(&self, condition: &PluginUse) -> Result<bool, Diagnostic> {
        // Before the action there is no output, so the name is free for a variable.
        Ok(self.verdict(condition, &self.scope.get("output").cloned().unwrap_or(Value::NULL)).await?.passed)
    }

    pub async fn expectation(&self, step: &Step) -> Result<Expectation, Diagnostic> {
        let mut expectation = Expectation::Success;
        for group in step.expect.iter().chain(step.until()) {
            for Assertion { check, negated } in &group.assertions {
                if *negated
                    || !self.engine.stage.registry.find(WordKind::Assertion, &check.name)?.expects_error
                {
                    continue;
                }
                let (assertion, config) = self.configure(WordKind::Assertion, check).await?;
                if config.json() != "false" {
                    expectation = expectation.max(if assertion.expects_rejection {
                        Expectation::Rejection
                    } else {
                        Expectation::Error
                    });
                }
            }
        }
        Ok(expectation)
    }
}
