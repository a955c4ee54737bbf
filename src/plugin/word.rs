//! A word that a rondo can write, bound to the plugin that provides it.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::config::ConfigSchema;
use super::manifest::ManifestEntry;
use super::{Plugin, SubjectForm};
use crate::base::diagnostic::Diagnostic;
use crate::base::value::Value;

/// One selector, assertion or step kind. It dereferences to its entry in the plugin's manifest.
///
/// A clone is cheap. Two words are equal when they are the same entry of the same registry.
#[derive(Clone)]
pub struct PluginWord(Arc<WordBinding>);

struct WordBinding {
    plugin: Arc<Plugin>,
    /// The plugin's position in its registry, by which a sandbox finds its instance.
    plugin_index: usize,
    /// The word's position in the manifest's `provides`.
    entry_index: usize,
    schema: ConfigSchema,
    /// See [`PluginWord::filter_config`].
    filter_config: OnceLock<Option<Value>>,
}

impl PluginWord {
    /// The text and the JSON that the plugin gets of a subject. A form that it does not read is empty.
    pub fn subject_forms<'v>(&self, subject: &'v Value) -> (Cow<'v, str>, Cow<'v, str>) {
        match self.subject {
            Some(SubjectForm::Text) => (subject.text(), "".into()),
            Some(SubjectForm::Json) => ("".into(), subject.json()),
            Some(SubjectForm::Sent) => ("".into(), subject.as_sent().json().into_owned().into()),
            None => (subject.text(), subject.json()),
        }
    }

    pub(super) fn new(plugin: Arc<Plugin>, plugin_index: usize, entry_index: usize) -> Self {
        Self(Arc::new(WordBinding {
            plugin,
            plugin_index,
            entry_index,
            schema: ConfigSchema::default(),
            filter_config: OnceLock::new(),
        }))
    }

    pub fn plugin(&self) -> &Plugin {
        &self.0.plugin
    }

    pub fn plugin_name(&self) -> &str {
        &self.plugin().manifest.name
    }

    pub(super) fn plugin_index(&self) -> usize {
        self.0.plugin_index
    }

    pub(super) fn schema(&self) -> &ConfigSchema {
        &self.0.schema
    }

    /// The error that stops a rondo which uses this word, if the plugin lacks a grant that it needs.
    pub fn missing_grant(&self) -> Option<&Diagnostic> {
        self.plugin().grants.error.as_ref()
    }

    /// The prepared empty config, which a selector gets as a template's filter. It is `None` if the
    /// word needs a config.
    pub(super) fn filter_config(&self) -> Option<&Value> {
        self.0.filter_config.get_or_init(|| self.prepare(&Value::NULL).ok()).as_ref()
    }
}

impl Deref for PluginWord {
    type Target = ManifestEntry;

    fn deref(&self) -> &ManifestEntry {
        &self.plugin().manifest.provides[self.0.entry_index]
    }
}

impl PartialEq for PluginWord {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for PluginWord {}

impl Hash for PluginWord {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Arc::as_ptr(&self.0).hash(hasher);
    }
}
