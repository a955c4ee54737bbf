//! What a rondo has ready for a server's questions.

use super::Parser;
use crate::base::diagnostic::Spanned;
use crate::base::value::ValueKind;
use crate::syntax::yaml::{MapEntry, Node};
use crate::syntax::{AnswerSpec, LlmRound};

impl Parser<'_> {
    pub(super) fn answers(&mut self, entry: &MapEntry) -> Vec<Spanned<AnswerSpec>> {
        let nodes = entry.value.one_or_many();
        if nodes.is_empty() {
            self.mistake(&entry.span(), "`answers` has none");
        }
        nodes.iter().filter_map(|node| Some(Spanned::new(self.answer(node)?, &node.span))).collect()
    }

    fn answer(&mut self, node: &Node) -> Option<AnswerSpec> {
        let mut keys = self.keys("answers", node)?;
        let entry = keys.take_one_of(&["accept", "decline", "cancel", "sample"], self.diagnostics);
        if entry.is_none() && keys.is_used_up() {
            self.mistake(&node.span, "an answer needs `accept`, `decline`, `cancel` or `sample`");
        }
        keys.refuse_rest("an answer", &[], self.diagnostics);
        let entry = entry?;
        let is_true = entry.value.form().fixed().is_some_and(|value| value.is_true());
        match entry.key.as_str() {
            "accept" if is_true => Some(AnswerSpec::Accept(None)),
            "accept" => Some(AnswerSpec::Accept(Some(self.collection(entry, ValueKind::Map)?))),
            "sample" if entry.value.kind() == ValueKind::Map => {
                Some(AnswerSpec::SampleResult(entry.value.form()))
            }
            "sample" => self.text_form(entry).map(AnswerSpec::Sample),
            "decline" if is_true => Some(AnswerSpec::Decline),
            "cancel" if is_true => Some(AnswerSpec::Cancel),
            key => self.refuse(&entry.span(), format!("write `{key}: true`")),
        }
    }

    pub(super) fn rounds(&mut self, entry: &MapEntry) -> Vec<LlmRound> {
        entry.value.one_or_many().iter().filter_map(|node| self.round(node)).collect()
    }

    fn round(&mut self, node: &Node) -> Option<LlmRound> {
        let mut keys = self.keys("llm", node)?;
        let [prompt, response, model] = ["prompt", "response", "model"].map(|key| keys.take(key));
        if prompt.and(response).is_none() && keys.is_used_up() {
            self.mistake(&node.span, "a round needs `prompt` and `response`");
        }
        keys.refuse_rest("a round of `llm`", &[], self.diagnostics);
        let [prompt, response, model] =
            [prompt, response, model].map(|entry| Some(self.text_of(entry?)?.value));
        Some(LlmRound { prompt: prompt?, response: response?, model })
    }
}
