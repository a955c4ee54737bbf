//! What a rondo has ready for a server's questions.

use super::Parser;
use crate::diagnostic::Spanned;
use crate::rondo::yaml::{Entry, Node};
use crate::rondo::{Answer, Round};
use crate::value::Kind;

impl Parser<'_> {
    pub(super) fn answers(&mut self, entry: &Entry) -> Vec<Spanned<Answer>> {
        let nodes = entry.value.one_or_many();
        if nodes.is_empty() {
            self.mistake(&entry.span(), "`answers` has none");
        }
        nodes.iter().filter_map(|node| Some(Spanned::new(self.answer(node)?, &node.span))).collect()
    }

    fn answer(&mut self, node: &Node) -> Option<Answer> {
        let mut keys = self.keys("answers", node)?;
        let entry = keys.take_one_of(&["accept", "decline", "cancel", "sample"], self.mistakes);
        if entry.is_none() && keys.is_used_up() {
            self.mistake(&node.span, "an answer needs `accept`, `decline`, `cancel` or `sample`");
        }
        keys.refuse_rest("an answer", &[], self.mistakes);
        let entry = entry?;
        let is_true = entry.value.form().fixed().is_some_and(|value| value.is_true());
        match entry.key.as_str() {
            "accept" if is_true => Some(Answer::Accept(None)),
            "accept" => Some(Answer::Accept(Some(self.collection(entry, Kind::Map)?))),
            "sample" if entry.value.kind() == Kind::Map => Some(Answer::SampleResult(entry.value.form())),
            "sample" => self.text_form(entry).map(Answer::Sample),
            "decline" if is_true => Some(Answer::Decline),
            "cancel" if is_true => Some(Answer::Cancel),
            key => self.refuse(&entry.span(), format!("write `{key}: true`")),
        }
    }

    pub(super) fn rounds(&mut self, entry: &Entry) -> Vec<Round> {
        entry.value.one_or_many().iter().filter_map(|node| self.round(node)).collect()
    }

    fn round(&mut self, node: &Node) -> Option<Round> {
        let mut keys = self.keys("llm", node)?;
        let [prompt, response, model] = ["prompt", "response", "model"].map(|key| keys.take(key));
        if prompt.and(response).is_none() && keys.is_used_up() {
            self.mistake(&node.span, "a round needs `prompt` and `response`");
        }
        keys.refuse_rest("a round of `llm`", &[], self.mistakes);
        let [prompt, response, model] =
            [prompt, response, model].map(|entry| Some(self.text_of(entry?)?.value));
        Some(Round { prompt: prompt?, response: response?, model })
    }
}
