//! Binds each selector, assertion and step kind in a rondo to the plugin that provides it.

use std::collections::BTreeMap;

use crate::base::diagnostic::Diagnostic;
use crate::base::value::Value;
use crate::plugin::{PluginWord, Registry, WordKind};
use crate::syntax::{Action, CheckGroup, Grab, PluginUse, PluginUseId, Step};

/// One use of a plugin word.
pub struct BoundWord {
    pub word: PluginWord,
    pub config: BoundConfig,
}

/// A config that has been fitted to its word's schema and validated, as far as that is possible before a run.
pub enum BoundConfig {
    /// There is nothing to expand, so the plugin gets this value every time.
    Final(Value),
    /// The config has templates, which this value still holds as text.
    Templated(Value),
    /// The config is wrong whatever its templates expand to.
    Invalid(Box<Diagnostic>),
}

/// The bindings of every plugin use in a program. All uses of one motif share its bindings.
pub(super) struct BoundWords {
    by_use: BTreeMap<PluginUseId, Result<BoundWord, Box<Diagnostic>>>,
    is_strict: bool,
}

impl BoundWords {
    pub fn new(is_strict: bool) -> Self {
        Self { by_use: BTreeMap::new(), is_strict }
    }

    pub fn get(&self, plugin_use: &PluginUse) -> Result<&BoundWord, Diagnostic> {
        match self.by_use.get(&plugin_use.id).expect("lowering binds every plugin use of the program") {
            Ok(bound) => Ok(bound),
            Err(unknown_word) => Err(Diagnostic::clone(unknown_word)),
        }
    }

    /// Binds the words of one step, without those of the steps inside it.
    pub fn bind_step(&mut self, step: &Step, registry: &Registry) {
        if let Some(condition) = &step.when {
            self.bind(WordKind::Assertion, condition, registry);
        }
        if let Action::Plugin(plugin_use) = &step.action {
            self.bind(WordKind::Step, plugin_use, registry);
        }
        if let Action::Call(call) = &step.action
            && let Some(pages) = &call.pages
        {
            for grab in [&pages.next].into_iter().chain(&pages.items) {
                self.bind_grab(grab, registry);
            }
        }
        for answer in &step.answers {
            self.bind_checks(&answer.expect, registry);
        }
        self.bind_checks(step.until(), registry);
        self.bind_grab(&step.grab, registry);
        for echo in &step.echo {
            self.bind_grab(&echo.grab, registry);
        }
        self.bind_checks(&step.expect, registry);
    }

    /// A stricter `error_if` would match fewer errors, and so let more runs pass.
    pub fn bind_error_if(&mut self, groups: &[CheckGroup], registry: &Registry) {
        let is_strict = std::mem::take(&mut self.is_strict);
        self.bind_checks(groups, registry);
        self.is_strict = is_strict;
    }

    fn bind_checks(&mut self, groups: &[CheckGroup], registry: &Registry) {
        for group in groups {
            self.bind_grab(&group.grab, registry);
            for assertion in &group.assertions {
                self.bind(WordKind::Assertion, &assertion.check, registry);
            }
        }
    }

    fn bind_grab(&mut self, grab: &Grab, registry: &Registry) {
        for selection in grab {
            self.bind(WordKind::Selector, &selection.selector, registry);
        }
    }

    fn bind(&mut self, kind: WordKind, plugin_use: &PluginUse, registry: &Registry) {
        self.by_use.entry(plugin_use.id).or_insert_with(|| {
            let mut word = registry.find(kind, &plugin_use.name)?;
            if self.is_strict {
                word = registry.strict_form_of(word);
            }
            Ok(BoundWord { config: bind_config(&word, plugin_use), word })
        });
    }
}

impl BoundWord {
    /// Whether the config's templates are expanded. A `literal` word gets them as they are written.
    pub fn expands_config(&self, plugin_use: &PluginUse) -> bool {
        expands_config(&self.word, plugin_use)
    }
}

fn expands_config(word: &PluginWord, plugin_use: &PluginUse) -> bool {
    !word.literal && plugin_use.config.fixed().is_none()
}

fn bind_config(word: &PluginWord, plugin_use: &PluginUse) -> BoundConfig {
    let written = plugin_use.config.as_written();
    let config = if expands_config(word, plugin_use) {
        word.prepare_unexpanded(&written).map(BoundConfig::Templated)
    } else {
        word.prepare(&written).map(BoundConfig::Final)
    };
    config.unwrap_or_else(|error| BoundConfig::Invalid(Box::new(error)))
}
