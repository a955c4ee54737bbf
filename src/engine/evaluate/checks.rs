//! Running the checks under `expect`, `until`, `when` and `error_if`. Only this file applies `not`.

use super::Evaluator;
use super::grabs::GrabOutcome;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Value;
use crate::plugin::Verdict;
use crate::syntax::{Assertion, CheckGroup, PluginUse, Step};

pub enum CheckError {
    /// The check was made, and did not pass.
    Failed(Diagnostic),
    /// The check could not be made.
    CouldNotRun(Diagnostic),
}

impl CheckError {
    pub fn into_diagnostic(self) -> Diagnostic {
        let (Self::Failed(diagnostic) | Self::CouldNotRun(diagnostic)) = self;
        diagnostic
    }
}

/// What a step expects of its call. Anything but `Success` makes it a negative test.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Expectation {
    #[default]
    Success,
    Error,
    /// A JSON-RPC error. Only such a step may call a tool that the server does not list.
    Rejection,
}

impl Evaluator<'_> {
    /// Runs every check, and returns an error for each one that does not pass.
    pub async fn run_checks(&self, groups: &[CheckGroup], subject: &Value) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for group in groups {
            for error in self.run_group(group, subject).await {
                let mut diagnostic = error.into_diagnostic();
                if let Some(message) = &group.message {
                    diagnostic.message =
                        format!("{}: {}", self.text_or_written(message).await, diagnostic.message);
                }
                diagnostics.push(diagnostic);
            }
        }
        diagnostics
    }

    pub async fn run_group(&self, group: &CheckGroup, subject: &Value) -> Vec<CheckError> {
        let subject = match self.grab_subject(group, subject).await {
            Ok(Some(subject)) => subject,
            Ok(None) => return Vec::new(),
            Err(error) => return vec![error],
        };
        let mut errors = Vec::new();
        for assertion in &group.assertions {
            if let Err(error) = self.assert(assertion, &subject).await {
                errors.push(error);
            }
        }
        errors
    }

    /// Applies the group's `grab` and `exists`. It returns `None` if `exists: false` has passed.
    async fn grab_subject(&self, group: &CheckGroup, subject: &Value) -> Result<Option<Value>, CheckError> {
        let mut exists_false = None;
        if let Some(exists) = &group.exists
            && !self.setting(exists).await.map_err(CheckError::CouldNotRun)?
        {
            exists_false = Some(&exists.span);
        }
        let grabbed = self.try_grab(&group.grab, subject).await.map_err(CheckError::CouldNotRun)?;
        match (grabbed, exists_false) {
            (GrabOutcome::Match(value), None) => Ok(Some(value)),
            (GrabOutcome::NoMatch(error), None) => Err(CheckError::Failed(error)),
            (GrabOutcome::NoMatch(_), Some(_)) => Ok(None),
            (GrabOutcome::Match(value), Some(span)) => {
                let message = format!("expected no match, got {}", value.brief_text());
                Err(CheckError::Failed(Diagnostic::error(Code::AssertionFailed, message).at(span)))
            }
        }
    }

    async fn assert(&self, assertion: &Assertion, subject: &Value) -> Result<(), CheckError> {
        let verdict = self.verdict(&assertion.check, subject).await.map_err(CheckError::CouldNotRun)?;
        if verdict.passed != assertion.negated {
            return Ok(());
        }
        let negation = if assertion.negated { "anything but " } else { "" };
        let actual = verdict.actual.unwrap_or_else(|| subject.brief_text());
        let message = format!("expected {negation}{}, got {actual}", verdict.expected);
        let mut error = Diagnostic::error(Code::AssertionFailed, message).at(&assertion.check.span());
        for note in verdict.notes {
            error = error.note("note", note);
        }
        Err(CheckError::Failed(error))
    }

    async fn verdict(&self, check: &PluginUse, subject: &Value) -> Result<Verdict, Diagnostic> {
        let (assertion, config) = self.configure(check).await?;
        let verdict = self.context.sandbox.check(assertion, &config, subject, self).await;
        verdict.map_err(|error| error.at(&check.span()))
    }

    /// Evaluates a `when`.
    pub async fn condition(&self, when: &PluginUse) -> Result<bool, Diagnostic> {
        // The step has no output yet, so `output` in the expression means a variable of that name.
        let subject = self.variables.get("output").cloned().unwrap_or(Value::NULL);
        Ok(self.verdict(when, &subject).await?.passed)
    }

    /// Evaluates a `when` in a dry run. It returns `None` if only a real run could tell.
    pub async fn predict_condition(&self, when: &PluginUse) -> Option<bool> {
        let (assertion, config) = self.configure(when).await.ok()?;
        let reads = self.context.sandbox.inspect(assertion, &config, self).await.ok()?.reads;
        if !reads.iter().all(|name| self.variables.contains(name)) {
            return None;
        }
        self.condition(when).await.ok()
    }

    pub async fn expectation(&self, step: &Step) -> Result<Expectation, Diagnostic> {
        let mut expectation = Expectation::Success;
        for group in step.expect.iter().chain(step.until()) {
            for Assertion { check, negated } in &group.assertions {
                if *negated || !self.program.word(check)?.word.expects_error {
                    continue;
                }
                let (assertion, config) = self.configure(check).await?;
                // `is_error: false` is an ordinary test.
                if config.json() != "false" {
                    let own =
                        if assertion.expects_rejection { Expectation::Rejection } else { Expectation::Error };
                    expectation = expectation.max(own);
                }
            }
        }
        Ok(expectation)
    }
}
