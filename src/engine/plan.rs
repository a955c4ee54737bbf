//! The calls that a rondo would make, as far as they are known without running it.

use super::checks::Expectation;
use super::evaluate::Evaluator;
use super::frame::Frame;
use super::item::Item;
use super::{Engine, Player};
use crate::base::diagnostic::{Diagnostic, Spanned};
use crate::base::value::{Fields, Value};
use crate::syntax::{Call, Step, TemplatedValue};

#[derive(Default)]
pub struct Plan<'a> {
    /// One for each item of a loop whose items are known. Steps that `when` rules out are there too.
    pub calls: Vec<PlannedCall<'a>>,
    /// Such as a path that a key does not have.
    pub diagnostics: Vec<Diagnostic>,
}

pub struct PlannedCall<'a> {
    pub step: &'a Step,
    pub call: &'a Call,
    pub server: usize,
    pub target: Option<String>,
    pub arguments: Arguments,
    pub expectation: Expectation,
}

/// The places in it are JSON pointers.
pub struct Arguments {
    pub value: Value,
    /// Where the value comes from a template.
    pub templated: Vec<String>,
    /// Those of them that only a run could give.
    pub unknown: Vec<String>,
}

impl Engine<'_> {
    /// For an engine that was prepared for a dry run.
    pub async fn plan(&self) -> Plan<'_> {
        let mut player = Player { plan: Some(Plan::default()), ..Player::new(self) };
        let mut scope = self.keys.clone();
        // A row gives these, so what `keys` has for them is not what will be sent.
        for name in &self.stage.options.columns {
            scope.remove(name);
        }
        player.preview(&self.rondo.steps, &mut scope, Frame::top(self), Vec::new()).await;
        player.plan.unwrap_or_default()
    }
}

impl Evaluator<'_> {
    pub(super) async fn plan<'a>(
        &self,
        item: &Item<'a>,
        call: &'a Call,
    ) -> Result<PlannedCall<'a>, Diagnostic> {
        let mut arguments =
            Arguments { value: Fields::new().into(), templated: Vec::new(), unknown: Vec::new() };
        if let Some(form) = &call.args {
            arguments.value = self.expand(form).await?.into_output();
            self.mark_templates(form, String::new(), &mut arguments).await?;
        }
        Ok(PlannedCall {
            step: item.step,
            call,
            server: item.frame.server,
            target: self.expand_if_known(&call.target).await?.map(|target| target.text().into_owned()),
            arguments,
            expectation: self.expectation(item.step).await?,
        })
    }

    async fn mark_templates(
        &self,
        form: &Spanned<TemplatedValue>,
        at: String,
        arguments: &mut Arguments,
    ) -> Result<(), Diagnostic> {
        match &form.value {
            TemplatedValue::Fixed(_) => {}
            TemplatedValue::List(elements) => {
                for (index, element) in elements.iter().enumerate() {
                    Box::pin(self.mark_templates(element, format!("{at}/{index}"), arguments)).await?;
                }
            }
            TemplatedValue::Map(entries) if entries.iter().all(|(key, _)| self.knows(key)) => {
                for (key, value) in entries {
                    let key = self.text(key).await?.replace('~', "~0").replace('/', "~1");
                    Box::pin(self.mark_templates(value, format!("{at}/{key}"), arguments)).await?;
                }
            }
            TemplatedValue::Template(_) | TemplatedValue::Map(_) => {
                arguments.unknown.extend((!self.knows(form)).then(|| at.clone()));
                arguments.templated.push(at);
            }
        }
        Ok(())
    }
}
