use futures::future::BoxFuture;

use super::{Checker, Names};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::plugin::WordKind;
use crate::syntax::{Action, MotifUse, Setting, Standing, Step};

/// What a step inherits from the steps round it.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub server: Option<usize>,
    pub standing: Standing<'a>,
    pub runs: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn steps<'s>(
        &'s mut self,
        steps: &'a [Step],
        names: &'s mut Names,
        place: Place<'a>,
    ) -> BoxFuture<'s, ()> {
        Box::pin(async move {
            for step in steps {
                self.step(step, names, place).await;
            }
        })
    }

    /// In the order of a run, so that each field sees the variables that it will see then.
    async fn step(&mut self, step: &'a Step, names: &mut Names, outer: Place<'a>) {
        let runs = outer.runs && outer.standing.selects(step);
        let place = Place {
            server: self.server_of(step).or(outer.server),
            standing: outer.standing.within(step),
            runs,
        };
        self.seen.tags.extend(step.tags.iter().map(String::as_str));

        if let Some(looping) = &step.looping {
            self.templates(&looping.items, names, runs).await;
        }
        let loop_start = step.looping.as_ref().map(|looping| names.enter_loop(looping));
        if let Some(when) = &step.when {
            self.plugin_use(WordKind::Assertion, when, &[], names, runs).await;
        }
        let retry = step.retry.iter().flat_map(|retry| {
            [retry.retries.templated(), retry.delay.templated(), retry.backoff.templated()]
        });
        let settings: Vec<_> = retry
            .chain([step.name.as_ref(), step.timeout.as_ref().and_then(Setting::templated)])
            .chain(step.answers.iter().map(|answer| answer.templated()))
            .flatten()
            .collect();
        for form in settings {
            self.templates(form, names, runs).await;
        }
        self.action(step, names, place).await;
        self.check_groups(step.until(), names, runs).await;
        self.grab(&step.grab, names, runs).await;
        for echo in &step.echo {
            self.grab(&echo.grab, names, runs).await;
        }
        step.echo.iter().for_each(|echo| names.define(&echo.name, runs));
        self.check_groups(&step.expect, names, runs).await;
        if let Some(start) = loop_start {
            names.leave_loop(start);
        }
        step.collect.iter().for_each(|name| names.define(name, runs));
    }

    async fn action(&mut self, step: &'a Step, names: &mut Names, place: Place<'a>) {
        match &step.action {
            Action::Call(call) => {
                self.need_server(step, place);
                for form in [&call.target].into_iter().chain(&call.args) {
                    self.templates(form, names, place.runs).await;
                }
            }
            Action::Plugin(used) => {
                let provision = self.plugin_use(WordKind::Step, used, &[], names, place.runs).await;
                if provision.is_some_and(|provision| provision.uses_server) {
                    self.need_server(step, place);
                }
            }
            Action::Block(block) => {
                self.steps(&block.steps, names, place).await;
                let after = Place { standing: place.standing.after(block), ..place };
                self.steps(&block.rescue, names, after).await;
                self.steps(&block.always, names, after).await;
            }
            Action::Motif(motif) => self.motif(step, motif, names, place).await,
        }
    }

    async fn motif(&mut self, step: &Step, motif: &'a MotifUse, names: &mut Names, place: Place<'a>) {
        for argument in &motif.with {
            self.templates(&argument.value, names, place.runs).await;
        }
        let rondo = &*motif.rondo;
        let given: Vec<&str> = motif.with.iter().map(|argument| argument.name.as_str()).collect();
        let mut inner = self.open_file(rondo, &given, place.runs, &step.action_span).await;
        self.steps(&rondo.steps, &mut inner, place).await;
        self.close_file(rondo, &mut inner, place.runs);

        // A misspelt name would leave the motif with its default, and the run would pass.
        let declared =
            rondo.keys.iter().map(|key| &key.name).chain(rondo.params.iter().map(|param| &param.name));
        let mut known: Vec<&str> = declared.map(|name| name.as_str()).chain(inner.read()).collect();
        known.sort_unstable();
        known.dedup();
        for unknown in motif.with.iter().filter(|argument| !known.contains(&argument.name.as_str())) {
            let mistake = Diagnostic::error(
                Code::UndefinedVariable,
                format!("{} has no use for `{}`", motif.path, *unknown.name),
            )
            .at(&unknown.name.span);
            self.report(mistake.suggest(&unknown.name, known.iter().copied()));
        }
    }

    fn server_of(&mut self, step: &Step) -> Option<usize> {
        let key = step.server.as_ref()?;
        let index = self.root.server_index(key);
        if index.is_none() {
            let unknown = Diagnostic::error(
                Code::UndefinedVariable,
                format!("the rondo has no server `{}` under `servers`", **key),
            )
            .at(&key.span);
            self.report(unknown.suggest(key, self.root.servers.iter().map(|server| server.key.as_str())));
        }
        index
    }

    fn need_server(&mut self, step: &Step, place: Place) {
        match place.server {
            Some(index) if place.runs => drop(self.findings.used_servers.insert(index)),
            None if step.server.is_none() && !std::mem::replace(&mut self.seen.missing_server, true) => {
                let missing = Diagnostic::error(
                    Code::UndefinedVariable,
                    "this step needs a server, and the rondo names none",
                )
                .at(&step.action_span);
                self.report(
                    missing.help("add `server: NAME` or `server: {command: …, args: […]}` at the top"),
                );
            }
            _ => {}
        }
    }
}
