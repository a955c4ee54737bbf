//! From the `answers` that a step writes to those that its server gets.

use super::Evaluator;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Value;
use crate::mcp::{Answer, AnsweredQuestion};
use crate::syntax::{AnswerSpec, Step};

impl Evaluator<'_> {
    pub async fn answers(&self, step: &Step) -> Result<Vec<Answer>, Diagnostic> {
        let mut answers = Vec::new();
        for answer in &step.answers {
            answers.push(match &answer.answer {
                AnswerSpec::Accept(fields) => Answer::Accept(self.fields("accept", fields.as_ref()).await?),
                AnswerSpec::Decline => Answer::Decline,
                AnswerSpec::Cancel => Answer::Cancel,
                AnswerSpec::Sample(text) => Answer::Sample(Value::string(self.text(text).await?)),
                AnswerSpec::SampleResult(result) => Answer::Sample(self.expand(result).await?),
            });
        }
        Ok(answers)
    }

    /// Runs each answer's `expect` on the question that it was given to.
    pub async fn check_questions(&self, step: &Step, questions: &[AnsweredQuestion]) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for is_sampling in [false, true] {
            let entries = step.answers.iter().filter(|entry| entry.answer.is_sampling() == is_sampling);
            let questions = questions.iter().filter(|question| question.is_sampling == is_sampling);
            let pairs: Vec<_> = entries.zip(questions).collect();
            for (entry, question) in pairs {
                for mut error in self.run_checks(&entry.expect, &question.params).await {
                    error.message = format!("the server's question is not as expected: {}", error.message);
                    errors.push(error.note("question", question.params.text()));
                }
            }
        }
        errors
    }
}

/// The error for the first answer that the server never asked for, if there is one.
pub fn unused_answer_error(step: &Step, unused: &[Answer]) -> Option<Diagnostic> {
    // Sampling answers and elicitation answers are each used in order, so the unused ones of a kind
    // are the last of that kind in the step.
    let is_sampling = |answer: &Answer| matches!(answer, Answer::Sample(_));
    let first_is_sampling = is_sampling(unused.first()?);
    let unused_of_kind = unused.iter().filter(|answer| is_sampling(answer) == first_is_sampling).count();
    let written_of_kind = step.answers.iter().filter(|entry| entry.answer.is_sampling() == first_is_sampling);
    let first_unused = written_of_kind.rev().nth(unused_of_kind - 1)?;
    let message = "this answer is left unused, as the server never asked for it";
    Some(Diagnostic::error(Code::AnswerMismatch, message).at(&first_unused.span))
}
