//! Running a `grab`: a pipeline of selector plugins.

use super::Evaluator;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Value;
use crate::plugin::{PluginWord, SubjectForm, WordKind};
use crate::syntax::{Grab, Selection};

/// Finding nothing is kept apart from an error, because `exists: false` passes on it.
pub enum GrabOutcome {
    Match(Value),
    NoMatch(Diagnostic),
}

impl Evaluator<'_> {
    pub async fn try_grab(&self, grab: &Grab, subject: &Value) -> Result<GrabOutcome, Diagnostic> {
        let mut value = subject.clone();
        for selection in grab {
            let (selector, config) = self.selector(selection).await?;
            let selected = self.context.sandbox.select(&selector, &config, &value, self).await;
            let selected = selected.map_err(|error| error.at(&selection.selector.span()))?;
            value = match (selected, &selection.default) {
                (Some(field), _) if selector.subject == Some(SubjectForm::Json) => field.into_field_output(),
                (Some(selected), _) => selected.into_output(),
                (None, Some(default)) => self.expand(default).await?,
                (None, None) => {
                    let error = no_match_error(&selector, &config, &value);
                    return Ok(GrabOutcome::NoMatch(error.at(&selection.selector.span())));
                }
            };
        }
        Ok(GrabOutcome::Match(value))
    }

    /// Like `try_grab`, but finding nothing is an error.
    pub async fn grab(&self, grab: &Grab, subject: &Value) -> Result<Value, Diagnostic> {
        match self.try_grab(grab, subject).await? {
            GrabOutcome::Match(value) => Ok(value),
            GrabOutcome::NoMatch(error) => Err(error),
        }
    }

    async fn selector(&self, selection: &Selection) -> Result<(PluginWord, Value), Diagnostic> {
        let (selector, config) = self.configure(&selection.selector).await?;
        // The first character of a shorthand chooses its selector, and a template may have supplied it.
        if selection.is_shorthand && selection.selector.config.fixed().is_none() {
            let name = Selection::shorthand_selector(&config.text());
            return Ok((self.program.registry.find(WordKind::Selector, name)?, config));
        }
        Ok((selector.clone(), config))
    }
}

fn no_match_error(selector: &PluginWord, config: &Value, subject: &Value) -> Diagnostic {
    let error = |shown_subject: String| {
        Diagnostic::error(Code::NoMatch, format!("`{}` matches nothing in {shown_subject}", config.text()))
    };
    // A tool's result can have both text and structured content, and the user may have meant the text.
    let text_as_json = Value::output(subject.text().into_owned());
    let differs_from_its_text =
        subject.fields().is_some() && text_as_json.compact_json() != subject.compact_json();
    let reads_json = selector.subject == Some(SubjectForm::Json);
    if reads_json && let Some(reason) = subject.why_not_data() {
        error(subject.brief_text()).note("note", format!("this is text and not data, since {reason}"))
    } else if reads_json && (differs_from_its_text || wraps_text_blocks(subject)) {
        error(subject.brief()).help(
            "that is the structured content; `from: text` on the step or its server gives the text inside it",
        )
    } else {
        error(subject.brief_text())
    }
}

/// The Python SDK repeats the blocks that a tool returns as its structured content, under `result`.
fn wraps_text_blocks(subject: &Value) -> bool {
    let first_block = subject.get("result").and_then(|blocks| blocks.elements()?.into_iter().next());
    first_block.is_some_and(|block| block.get_string("type").as_deref() == Some("text"))
}
