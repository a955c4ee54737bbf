//! Selectors, assertions and step kinds: that they exist, and that their configs make sense.

use std::sync::Mutex;

use super::{Checker, Names};
use crate::base::diagnostic::{Code, Diagnostic, Span};
use crate::base::sync::lock;
use crate::base::value::{Value, Variables};
use crate::plugin::{LogLevel, ManifestEntry, PluginContext, PluginWord, Uses, WordKind};
use crate::syntax::{CheckGroup, Grab, PluginUse};

const MOST_REMEMBERED: usize = 1000;

/// Names that an expression has wherever there is an output to check.
const ABOUT_THE_CALL: &[&str] = &["output", "response"];

impl<'a> Checker<'a> {
    pub(super) async fn check_groups(&mut self, groups: &[CheckGroup], names: &mut Names, runs: bool) {
        for group in groups {
            self.grab(&group.grab, names, runs).await;
            for form in
                group.message.iter().chain(group.exists.as_ref().and_then(|exists| exists.templated()))
            {
                self.templates(form, names, runs).await;
            }
            for assertion in &group.assertions {
                self.plugin_use(WordKind::Assertion, &assertion.check, ABOUT_THE_CALL, names, runs).await;
            }
        }
    }

    pub(super) async fn grab(&mut self, grab: &Grab, names: &mut Names, runs: bool) {
        for selection in grab {
            self.plugin_use(WordKind::Selector, &selection.selector, ABOUT_THE_CALL, names, runs).await;
            if let Some(default) = &selection.default {
                self.templates(default, names, runs).await;
            }
        }
    }

    /// `at_hand` are the names that need no definition in this place.
    pub(super) async fn plugin_use(
        &mut self,
        kind: WordKind,
        used: &PluginUse,
        at_hand: &[&str],
        names: &mut Names,
        runs: bool,
    ) -> Option<PluginWord> {
        let found = self.inputs.registry.find(kind, &used.name);
        let provision = found.map_err(|unknown| self.report(unknown.at(&used.name.span))).ok()?;
        self.need_grants(&provision, &used.span(), runs);
        let is_final = provision.literal || used.config.fixed().is_some();
        if !is_final {
            self.templates(&used.config, names, runs).await;
        }
        let written = used.config.as_written();
        let config =
            if is_final { provision.prepare(&written) } else { provision.prepare_unexpanded(&written) };
        let uses = match config {
            // A template may yet turn into a valid config, so only its variables count for now.
            Ok(config) if !is_final => Ok(self.inspect(&provision, &config).await.unwrap_or_default()),
            Ok(config) => self.inspect(&provision, used.prepared.get_or_init(|| config)).await,
            Err(mistake) => Err(mistake),
        };
        let span = used.span();
        let uses = uses.unwrap_or_else(|mistake| {
            self.report(mistake.at(&span));
            // A guess at what a broken step sets, so that its readers get no errors of their own.
            let keys = written.fields().filter(|_| kind == WordKind::Step).unwrap_or_default().into_keys();
            Uses { reads: Vec::new(), writes: keys.collect() }
        });
        for name in &uses.reads {
            if names.has(name) || !at_hand.contains(&name.as_str()) {
                names.require_or_test(name, &span, runs);
            }
        }
        uses.writes.iter().for_each(|name| names.define(name, runs));
        Some(provision)
    }

    /// Said once for a plugin, however often the rondo uses it.
    pub(super) fn need_grants(&mut self, provision: &PluginWord, span: &Span, runs: bool) {
        if let Some(missing) = provision.missing_grant().filter(|_| runs)
            && self.seen.ungranted.insert(provision.plugin_name().to_owned())
        {
            self.report(missing.clone().at(span));
        }
    }

    pub(super) async fn inspect(
        &mut self,
        provision: &PluginWord,
        config: &Value,
    ) -> Result<Uses, Diagnostic> {
        let asked = (std::ptr::from_ref::<ManifestEntry>(provision).addr(), config.json().into_owned());
        if let Some(uses) = self.seen.inspected.get(&asked) {
            return Ok(uses.clone());
        }
        let context = BeforeTheRun::default();
        let uses = self.inputs.sandbox.inspect(provision, config, &context).await;
        self.findings.diagnostics.append(&mut lock(&context.warnings));
        let uses = uses?;
        if self.seen.inspected.len() < MOST_REMEMBERED {
            self.seen.inspected.insert(asked, uses.clone());
        }
        Ok(uses)
    }
}

#[derive(Default)]
struct BeforeTheRun {
    warnings: Mutex<Vec<Diagnostic>>,
}

impl PluginContext for BeforeTheRun {
    fn variables(&self) -> Variables {
        Variables::default()
    }

    fn response(&self, _: &str) -> Option<Value> {
        None
    }

    fn log(&self, level: LogLevel, text: String) {
        if level != LogLevel::Debug {
            lock(&self.warnings).push(Diagnostic::warning(Code::UndefinedVariable, text));
        }
    }
}
