use std::time::Duration;

use super::{Keys, Parser, each};
use crate::syntax::yaml::{MapEntry, Node, NodeContent};
use crate::syntax::{Action, CheckGroup, Echo, Loop, Retry, Setting, Step};

const DEFAULT_RETRIES: u32 = 3;
const DEFAULT_DELAY: Duration = Duration::from_secs(5);

impl Parser<'_> {
    pub(super) fn steps(&mut self, entry: &MapEntry) -> Vec<Step> {
        match &entry.value.content {
            NodeContent::List(steps) if steps.is_empty() => {
                self.refuse(&entry.span(), format!("`{}` has no steps", *entry.key))
            }
            NodeContent::List(steps) => Some(each(steps, |node| self.step(node))),
            _ => self.wrong_kind(&entry.key, "a list of steps, each starting with `- `", &entry.value),
        }
        .unwrap_or_default()
    }

    fn step(&mut self, node: &Node) -> Option<Step> {
        let NodeContent::Map(entries) = &node.content else {
            return self
                .refuse(&node.span, format!("a step is a map such as `tool: NAME`, not {}", node.kind()));
        };
        let mut keys = Keys::new(entries);
        let [result, snapshot] = ["result", "snapshot"].map(|key| keys.take(key));
        let echo = keys.take_one_of(&["echo", "register"], self.diagnostics);
        let [answers, grab, collect, expect] =
            ["answers", "grab", "collect", "expect"].map(|key| keys.take(key));
        let mut step = Step {
            span: node.span.clone(),
            name: keys.take("name").and_then(|entry| self.text_form(entry)),
            server: keys.take("server").and_then(|entry| self.fixed_text("server", &entry.value)),
            tags: keys.take("tags").map(|entry| self.tags(entry)).unwrap_or_default(),
            looping: self.looping(&mut keys).map(Box::new),
            when: keys.take("when").and_then(|entry| self.expression(entry)).map(Box::new),
            timeout: keys.take("timeout").and_then(|entry| self.setting(entry)),
            retry: keys.take("retry").and_then(|entry| self.retry(entry)).map(Box::new),
            answers: answers.map(|entry| self.answers(entry)).unwrap_or_default(),
            result: result
                .filter(|entry| !entry.value.is_blank())
                .and_then(|entry| self.baseline(entry))
                .map(Box::new),
            snapshot: snapshot.and_then(|entry| self.snapshot(entry)).map(Box::new),
            grab: grab.map(|entry| self.grab(entry)).unwrap_or_default(),
            echo: echo.map(|entry| self.echo(entry)).unwrap_or_default(),
            collect: collect.and_then(|entry| self.variable_name(entry)),
            expect: expect.map(|entry| self.checks(entry)).unwrap_or_default(),
            ignore_errors: self.flag(keys.take("ignore_errors")),
            allow_destructive: self.flag(keys.take("allow_destructive")),
            ..Step::default()
        };
        if let Some(action) = self.action(&mut keys, &node.span) {
            let without_output = match &action.value {
                Action::Block(_) => Some("a block"),
                Action::Motif(motif) if motif.rondo.returns.is_none() => Some("a motif without `return`"),
                _ => None,
            };
            if let Some(what) = without_output {
                for entry in [grab, echo, collect, expect].into_iter().flatten() {
                    self.mistake(&entry.key.span, format!("{what} has no output for `{}`", *entry.key));
                }
            }
            (step.action, step.action_span) = (action.value, action.span);
            let misplaced = match step.action {
                Action::Call(_) => None,
                Action::Plugin(_) => result.or(snapshot),
                Action::Block(_) | Action::Motif(_) => result,
            };
            if let Some(entry) = misplaced {
                self.mistake(&entry.key.span, format!("`{}` goes on a step that calls a tool, reads a resource, gets a prompt or lists them", *entry.key));
            }
            if let Some(answers) = answers.filter(|_| step.is_group()) {
                self.mistake(
                    &answers.key.span,
                    "`answers` go on the step that the server asks, not on a block or a motif",
                );
            }
        }
        keys.refuse_rest("a step", self.step_kinds, self.diagnostics);
        Some(step)
    }

    fn tags(&mut self, entry: &MapEntry) -> Vec<String> {
        let texts = entry.value.one_or_many().iter().filter_map(|node| self.fixed_text("tags", node));
        // `--tags` splits at commas, so a tag with one in it could never be selected.
        texts.flat_map(|text| text.split(',').map(|tag| tag.trim().to_owned()).collect::<Vec<_>>()).collect()
    }

    fn looping(&mut self, keys: &mut Keys) -> Option<Loop> {
        let (items, variable) = (keys.take("loop"), keys.take("as"));
        let Some(items) = items else {
            return self
                .refuse(&variable?.key.span, "`as` names the item of a `loop`, and this step has none");
        };
        let variable = variable.and_then(|entry| self.variable_name(entry));
        if let Some(variable) = variable.as_ref().filter(|variable| ***variable == Loop::INDEX) {
            self.mistake(&variable.span, "`index` is the item's position; give the item another name");
        }
        let items = items.value.form();
        if let Some(Err(error)) = items.fixed().map(Loop::items_of) {
            self.mistake(&items.span, error.message);
        }
        Some(Loop { items, variable: variable.map_or_else(|| "item".to_owned(), |name| name.value) })
    }

    fn retry(&mut self, entry: &MapEntry) -> Option<Retry> {
        let mut keys = self.keys("retry", &entry.value)?;
        let retry = Retry {
            retries: keys
                .take("retries")
                .and_then(|entry| self.setting(entry))
                .unwrap_or(Setting::Fixed(DEFAULT_RETRIES)),
            delay: keys
                .take("delay")
                .and_then(|entry| self.setting(entry))
                .unwrap_or(Setting::Fixed(DEFAULT_DELAY)),
            backoff: keys
                .take("backoff")
                .and_then(|entry| self.setting(entry))
                .unwrap_or(Setting::Fixed(1.0)),
            until: keys.take("until").map(|entry| self.until(entry)).unwrap_or_default(),
        };
        keys.refuse_rest("`retry`", &[], self.diagnostics);
        Some(retry)
    }

    fn until(&mut self, entry: &MapEntry) -> Vec<CheckGroup> {
        let NodeContent::Scalar { .. } = entry.value.content else {
            return self.checks(entry);
        };
        let assertions =
            self.expression(entry).map(|check| crate::syntax::Assertion { check, negated: false });
        vec![CheckGroup { assertions: assertions.into_iter().collect(), ..CheckGroup::default() }]
    }

    fn echo(&mut self, entry: &MapEntry) -> Vec<Echo> {
        let NodeContent::Map(entries) = &entry.value.content else {
            return self
                .variable_name(entry)
                .map(|name| Echo { name, grab: Vec::new() })
                .into_iter()
                .collect();
        };
        if entries.is_empty() {
            self.mistake(&entry.span(), format!("`{}` names no variable", *entry.key));
        }
        let echo = |entry: &MapEntry| {
            Some(Echo { name: self.valid_name(entry.key.clone())?, grab: self.grab(entry) })
        };
        entries.iter().filter_map(echo).collect()
    }
}
