//! `answers` and `llm`: a rondo's prepared answers to a server's questions.

use super::Parser;
use crate::base::diagnostic::{Code, Spanned};
use crate::base::value::ValueKind;
use crate::syntax::yaml::{MapEntry, Node};
use crate::syntax::{AnswerEntry, AnswerSpec, LlmRound};

impl Parser<'_> {
    pub(super) fn answers(&mut self, entry: &MapEntry) -> Vec<Spanned<AnswerEntry>> {
        let nodes = entry.value.one_or_many();
        if nodes.is_empty() {
            self.report(Code::InvalidValue, &entry.span(), "`answers` has none");
        }
        nodes.iter().filter_map(|node| Some(Spanned::new(self.answer(node)?, &node.span))).collect()
    }

    fn answer(&mut self, node: &Node) -> Option<AnswerEntry> {
        let mut keys = self.map_reader("answers", node)?;
        let entry = keys.take_one_of(&["accept", "decline", "cancel", "sample"], self.diagnostics);
        let expect = keys.take("expect").map(|entry| self.checks(entry)).unwrap_or_default();
        if entry.is_none() && keys.is_fully_read() {
            self.report(
                Code::MissingKey,
                &node.span,
                "an answer needs `accept`, `decline`, `cancel` or `sample`",
            );
        }
        keys.report_unknown_keys("an answer", &[], self.diagnostics);
        Some(AnswerEntry { answer: self.answer_spec(entry?)?, expect })
    }

    fn answer_spec(&mut self, entry: &MapEntry) -> Option<AnswerSpec> {
        let is_true = entry.value.templated_value().fixed().is_some_and(|value| value.is_true());
        match entry.key.as_str() {
            "accept" if is_true => Some(AnswerSpec::Accept(None)),
            "accept" => Some(AnswerSpec::Accept(Some(self.collection(entry, ValueKind::Map)?))),
            "sample" if entry.value.kind() == ValueKind::Map => {
                Some(AnswerSpec::SampleResult(entry.value.templated_value()))
            }
            "sample" => self.templated_text(entry).map(AnswerSpec::Sample),
            "decline" if is_true => Some(AnswerSpec::Decline),
            "cancel" if is_true => Some(AnswerSpec::Cancel),
            key => self.reject(Code::InvalidValue, &entry.span(), format!("write `{key}: true`")),
        }
    }

    pub(super) fn llm_rounds(&mut self, entry: &MapEntry) -> Vec<LlmRound> {
        entry.value.one_or_many().iter().filter_map(|node| self.llm_round(node)).collect()
    }

    fn llm_round(&mut self, node: &Node) -> Option<LlmRound> {
        let mut keys = self.map_reader("llm", node)?;
        let [prompt, response, model] = ["prompt", "response", "model"].map(|key| keys.take(key));
        if (prompt.is_none() || response.is_none()) && keys.is_fully_read() {
            self.report(Code::MissingKey, &node.span, "a round needs `prompt` and `response`");
        }
        keys.report_unknown_keys("a round of `llm`", &[], self.diagnostics);
        let [prompt, response, model] =
            [prompt, response, model].map(|entry| Some(self.text_of(entry?)?.value));
        Some(LlmRound { prompt: prompt?, response: response?, model })
    }
}
