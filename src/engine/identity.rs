//! Which step a report is about.

use super::Player;
use super::event::StepInfo;
use super::item::Item;
use super::scope::Scope;
use crate::plugin::WordKind;
use crate::syntax::{Action, CallKind, Step};

impl Player<'_> {
    pub(super) async fn identify(&self, item: &Item<'_>, scope: &Scope) -> StepInfo {
        let (step, evaluator) = (item.step, self.engine.evaluator(scope, None));
        let (mut tool, mut resource) = (None, None);
        let action = match &step.action {
            Action::Call(call) => match (call.kind, evaluator.text_or_written(&call.target).await) {
                (CallKind::Tool, name) => tool.insert(name).clone(),
                (CallKind::Resource, uri) => resource.insert(uri).clone(),
                (kind, target) => format!("{} {target}", kind.key()).trim_end().to_owned(),
            },
            Action::Plugin(used) => used.name.value.clone(),
            Action::Block(_) => "block".to_owned(),
            Action::Motif(motif) => motif.path.clone(),
        };
        let (mut name, action) = match &step.name {
            Some(name) => (evaluator.text_or_written(name).await, Some(action)),
            None => (action, None),
        };
        // A name with a template in it tells the items apart already.
        if !self.loop_items.is_empty() && step.name.as_ref().is_none_or(|name| name.fixed().is_some()) {
            name = format!("{name} [{}]", self.loop_items.join(", "));
        }
        let server = self.engine.rondo.servers.get(item.frame.server).filter(|_| self.uses_server(step));
        StepInfo {
            name,
            action,
            server: server.map(|server| server.key.value.clone()),
            tool,
            resource,
            span: step.span.clone(),
        }
    }

    fn uses_server(&self, step: &Step) -> bool {
        match &step.action {
            Action::Call(_) => true,
            Action::Plugin(used) => {
                self.engine.stage.registry.find(WordKind::Step, &used.name).is_ok_and(|kind| kind.uses_server)
            }
            Action::Block(_) | Action::Motif(_) => false,
        }
    }
}
