//! Checks that selectors, assertions and step kinds exist, have their grants and accept their configs.

use std::sync::Mutex;

use super::variables::VariableTracker;
use super::{Checker, WillRun};
use crate::analysis::BoundConfig;
use crate::base::diagnostic::{Code, Diagnostic, Span};
use crate::base::sync::lock;
use crate::base::value::{Value, Variables};
use crate::plugin::{LogLevel, PluginContext, PluginWord, VariableUses, WordKind};
use crate::syntax::{CheckGroup, Grab, PluginUse};

/// The names that an expression can read wherever there is an output to check.
const OUTPUT_NAMES: &[&str] = &["output", "response"];

impl Checker<'_> {
    pub(super) async fn check_expectations(
        &mut self,
        groups: &[CheckGroup],
        variables: &mut VariableTracker,
        will_run: WillRun,
    ) {
        for group in groups {
            self.check_grab(&group.grab, variables, will_run).await;
            if let Some(message) = &group.message {
                self.check_templates(message, variables, will_run).await;
            }
            if let Some(exists) = group.exists.as_ref().and_then(|exists| exists.templated()) {
                self.check_templates(exists, variables, will_run).await;
            }
            for assertion in &group.assertions {
                let check = &assertion.check;
                self.check_plugin_use(WordKind::Assertion, check, OUTPUT_NAMES, variables, will_run).await;
            }
        }
    }

    pub(super) async fn check_grab(
        &mut self,
        grab: &Grab,
        variables: &mut VariableTracker,
        will_run: WillRun,
    ) {
        for selection in grab {
            let selector = &selection.selector;
            self.check_plugin_use(WordKind::Selector, selector, OUTPUT_NAMES, variables, will_run).await;
            if let Some(default) = &selection.default {
                self.check_templates(default, variables, will_run).await;
            }
        }
    }

    /// `implicit_names` are the names that the plugin may read here without any definition.
    pub(super) async fn check_plugin_use(
        &mut self,
        kind: WordKind,
        plugin_use: &PluginUse,
        implicit_names: &[&str],
        variables: &mut VariableTracker,
        will_run: WillRun,
    ) {
        let bound = match self.program.word(plugin_use) {
            Ok(bound) => bound,
            Err(unknown_word) => return self.report(unknown_word.at(&plugin_use.name.span)),
        };
        let span = plugin_use.span();
        self.note_scope_at(&span, variables);
        self.check_grants(&bound.word, &span, will_run);
        if bound.expands_config(plugin_use) {
            self.check_templates(&plugin_use.config, variables, will_run).await;
        }

        let inspected = match &bound.config {
            BoundConfig::Final(config) => self.inspect(&bound.word, config).await,
            // The templates may still expand to a valid config, so the plugin's objections do not count yet.
            BoundConfig::Templated(config) => Ok(self.inspect(&bound.word, config).await.unwrap_or_default()),
            BoundConfig::Invalid(error) => Err(Diagnostic::clone(error)),
        };
        let uses = match inspected {
            Ok(uses) => uses,
            Err(error) => {
                self.report(error.at(&span));
                guess_uses(kind, plugin_use)
            }
        };
        for name in &uses.reads {
            if variables.is_defined(name) || !implicit_names.contains(&name.as_str()) {
                variables.record_use_in_expression(name, &span, will_run);
            }
        }
        for name in &uses.writes {
            variables.define_at(name, &span, will_run);
        }
    }

    /// A missing grant is reported once for each plugin, however often the rondo uses it.
    pub(super) fn check_grants(&mut self, word: &PluginWord, span: &Span, will_run: WillRun) {
        if will_run == WillRun::Yes
            && let Some(missing_grant) = word.missing_grant()
            && self.ungranted_plugins.insert(word.plugin_name().to_owned())
        {
            self.report(missing_grant.clone().at(span));
        }
    }

    /// Asks the plugin whether it accepts the config, and which variables the config reads and writes.
    pub(super) async fn inspect(
        &mut self,
        word: &PluginWord,
        config: &Value,
    ) -> Result<VariableUses, Diagnostic> {
        if !word.needs_inspection(config) {
            self.load_later(word, config);
            return Ok(VariableUses::default());
        }
        let key = word.inspection_key(config);
        let known = match self.context.inspections {
            Some(cache) => cache.get(&key),
            None => self.saved_inspections.get(&key),
        };
        if let Some(uses) = known {
            self.load_later(word, config);
            return Ok(uses);
        }
        let context = InspectionContext::default();
        let inspected = self.context.sandbox.inspect(word, config, &context).await;
        let mut warnings = lock(&context.warnings);
        // A later check has to get the warnings too.
        if let (Ok(uses), true) = (&inspected, warnings.is_empty()) {
            match self.context.inspections {
                Some(cache) => cache.insert(key, uses.clone()),
                None => self.saved_inspections.insert(key, uses.clone()),
            }
        }
        self.findings.diagnostics.append(&mut warnings);
        Ok(inspected?)
    }

    fn load_later(&mut self, word: &PluginWord, config: &Value) {
        let plugins = &mut self.findings.needs.plugins;
        if !plugins.iter().any(|(other, _)| std::ptr::eq(other.plugin(), word.plugin())) {
            plugins.push((word.clone(), config.clone()));
        }
    }
}

/// Assumes that a broken step, such as a `set`, writes the keys of its config. The steps that read those
/// variables then get no errors of their own.
fn guess_uses(kind: WordKind, plugin_use: &PluginUse) -> VariableUses {
    let mut uses = VariableUses::default();
    if kind == WordKind::Step
        && let Some(fields) = plugin_use.config.as_written().fields()
    {
        uses.writes = fields.into_keys().collect();
    }
    uses
}

/// What a plugin sees before the run: no variables and no response. What it logs becomes warnings.
#[derive(Default)]
struct InspectionContext {
    warnings: Mutex<Vec<Diagnostic>>,
}

impl PluginContext for InspectionContext {
    fn variables(&self) -> Variables {
        Variables::default()
    }

    fn response(&self, _field: &str) -> Option<Value> {
        None
    }

    fn log(&self, level: LogLevel, text: String) {
        if level != LogLevel::Debug {
            lock(&self.warnings).push(Diagnostic::warning(Code::PluginMessage, text));
        }
    }
}
