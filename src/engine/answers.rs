//! From the answers that a rondo writes to those that a server gets.

use std::sync::Arc;

use reqwest::Url;

use super::evaluate::Evaluator;
use crate::base::diagnostic::{Code, Diagnostic, Spanned};
use crate::base::value::Value;
use crate::mcp::{self, Capabilities};
use crate::syntax::{AnswerSpec, Rondo, Step, TemplatedValue};

impl Evaluator<'_> {
    pub async fn answers(&self, step: &Step) -> Result<Vec<mcp::Answer>, Diagnostic> {
        let mut answers = Vec::new();
        for answer in &step.answers {
            answers.push(match &answer.value {
                AnswerSpec::Accept(form) => mcp::Answer::Accept(self.map("accept", form.as_ref()).await?),
                AnswerSpec::Decline => mcp::Answer::Decline,
                AnswerSpec::Cancel => mcp::Answer::Cancel,
                AnswerSpec::Sample(text) => mcp::Answer::Sample(Value::string(self.text(text).await?)),
                AnswerSpec::SampleResult(result) => mcp::Answer::Sample(self.expand(result).await?),
            });
        }
        Ok(answers)
    }

    pub async fn roots(&self, form: &Spanned<TemplatedValue>) -> Result<Arc<[mcp::Root]>, Diagnostic> {
        let roots = self.expand(form).await?.into_output();
        let roots = roots.elements().unwrap_or_else(|| vec![roots]);
        roots.iter().map(|given| root(given).map_err(|mistake| mistake.at(&form.span))).collect()
    }
}

/// What each server may be asked. Tags do not count, since a server may list other tools for other clients.
pub fn capabilities(rondo: &Rondo) -> Vec<Capabilities> {
    let rounds = rondo.files().into_iter().flat_map(|file| &file.llm);
    let rounds = rounds.map(|round| mcp::SamplingRound {
        prompt: round.prompt.clone(),
        response: round.response.clone(),
        model: round.model.clone(),
    });
    let mut all =
        vec![Capabilities { rounds: rounds.collect(), ..Capabilities::default() }; rondo.servers.len()];
    for placed in rondo.all_steps() {
        let Some(capabilities) = all.get_mut(placed.server) else { continue };
        for answer in &placed.step.answers {
            match answer.value {
                AnswerSpec::Sample(_) | AnswerSpec::SampleResult(_) => capabilities.sampling = true,
                AnswerSpec::Accept(_) | AnswerSpec::Decline | AnswerSpec::Cancel => {
                    capabilities.elicitation = true
                }
            }
        }
    }
    all
}

/// The error for a step that has ended with `left` of its answers unused.
pub fn unused(step: &Step, left: &[mcp::Answer]) -> Option<Diagnostic> {
    let is_sampling = matches!(left.first()?, mcp::Answer::Sample(_));
    let of_its_sort = |answer: &&Spanned<AnswerSpec>| {
        matches!(answer.value, AnswerSpec::Sample(_) | AnswerSpec::SampleResult(_)) == is_sampling
    };
    let left_of_it =
        left.iter().filter(|answer| matches!(answer, mcp::Answer::Sample(_)) == is_sampling).count();
    let first = step.answers.iter().rev().filter(of_its_sort).nth(left_of_it - 1)?;
    Some(
        Diagnostic::error(Code::InvalidValue, "this answer is left unused, as the server never asked for it")
            .at(&first.span),
    )
}

fn root(given: &Value) -> Result<mcp::Root, Diagnostic> {
    let (place, name) = match given.fields() {
        Some(mut fields) => match (fields.swap_remove("uri"), fields.swap_remove("name")) {
            (Some(uri), name) if fields.is_empty() => (uri, name),
            _ => {
                return Err(Diagnostic::error(
                    Code::InvalidValue,
                    format!("a root is a folder, a URI or `{{uri, name}}`, not {}", given.brief()),
                ));
            }
        },
        None => (given.clone(), None),
    };
    let place = place.text();
    // Parsing it again is what resolves `..`.
    let as_folder = || {
        Url::from_file_path(std::path::absolute(&*place).ok()?)
            .ok()
            .and_then(|url| Url::parse(url.as_str()).ok())
    };
    let uri = if place.contains("://") { Some(place.to_string()) } else { as_folder().map(String::from) };
    let uri = uri.ok_or_else(|| {
        Diagnostic::error(Code::InvalidValue, format!("{place:?} is neither a folder's path nor a URI"))
    })?;
    Ok(mcp::Root { uri, name: name.map(|name| name.text().into_owned()) })
}
