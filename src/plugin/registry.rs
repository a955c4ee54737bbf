use std::collections::HashMap;
use std::ops::Deref;

use super::config::ConfigSchema;
use super::manifest::{ManifestEntry, WordKind};
use super::{Plugin, bundled};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Value;

/// Which plugin serves which word.
pub struct Registry {
    plugins: Vec<(Plugin, Vec<ConfigSchema>)>,
    /// For each kind, from `name` and `plugin.name` to the plugin and its entry.
    words: [HashMap<String, (usize, usize)>; 3],
}

/// One selector, assertion or step kind.
#[derive(Clone, Copy)]
pub struct PluginWord<'a> {
    pub plugin: &'a Plugin,
    pub(super) plugin_index: usize,
    pub(super) schema: &'a ConfigSchema,
    entry: &'a ManifestEntry,
}

impl Deref for PluginWord<'_> {
    type Target = ManifestEntry;

    fn deref(&self) -> &ManifestEntry {
        self.entry
    }
}

impl PluginWord<'_> {
    /// Why a rondo that uses this cannot start.
    pub fn missing_grant(&self) -> Option<&Diagnostic> {
        self.plugin.grants.shortfall.as_ref()
    }
}

impl Registry {
    pub fn bundled() -> Self {
        Self::of(bundled::plugins())
    }

    /// An earlier plugin takes a name from a later one.
    pub fn of(plugins: impl IntoIterator<Item = Plugin>) -> Self {
        let mut registry = Self { plugins: Vec::new(), words: Default::default() };
        for (plugin_index, plugin) in plugins.into_iter().enumerate() {
            for (entry_index, entry) in plugin.manifest.provides.iter().enumerate() {
                for word in [entry.name.clone(), format!("{}.{}", plugin.manifest.name, entry.name)] {
                    registry.words[entry.kind as usize].entry(word).or_insert((plugin_index, entry_index));
                }
            }
            let schemas = plugin.manifest.provides.iter().map(|_| ConfigSchema::default()).collect();
            registry.plugins.push((plugin, schemas));
        }
        registry
    }

    pub fn into_plugins(self) -> impl Iterator<Item = Plugin> {
        self.plugins.into_iter().map(|(plugin, _)| plugin)
    }

    /// For a new plugin's name, since `plugin test NAME` would find the bundled one.
    pub fn refuse_bundled_name(name: &str) -> anyhow::Result<()> {
        anyhow::ensure!(
            bundled::plugins().all(|plugin| plugin.manifest.name != name),
            "a bundled plugin has the name `{name}`"
        );
        Ok(())
    }

    /// The earliest place first.
    pub fn plugins(&self) -> impl Iterator<Item = &Plugin> {
        self.plugins.iter().map(|(plugin, _)| plugin)
    }

    /// Everything that any plugin provides, overridden or not.
    pub fn provisions(&self) -> impl Iterator<Item = PluginWord<'_>> {
        let plugins = self.plugins.iter().enumerate();
        plugins.flat_map(move |(plugin, (_, schemas))| {
            (0..schemas.len()).map(move |entry| self.provision((plugin, entry)))
        })
    }

    /// The plain words first, then the qualified ones.
    pub fn words(&self, kind: WordKind) -> Vec<&str> {
        let mut words: Vec<&str> = self.words[kind as usize].keys().map(String::as_str).collect();
        words.sort_by_key(|word| (word.contains('.'), *word));
        words
    }

    /// A selector as a template uses it, with the config that stands for none.
    pub fn filter(&self, word: &str) -> Result<(PluginWord<'_>, Value), Diagnostic> {
        let as_filter = |word: &str| {
            let selector = self.find(WordKind::Selector, word).ok()?;
            Some((selector, selector.prepare(&Value::NULL).ok()?))
        };
        as_filter(word).ok_or_else(|| match self.find(WordKind::Selector, word) {
            Ok(_) => Diagnostic::error(
                Code::UnknownPluginWord,
                format!("`{word}` needs a config, so it works in `grab` and not in a template"),
            ),
            Err(_) => {
                let filters = self
                    .words(WordKind::Selector)
                    .into_iter()
                    .filter(|word| !word.contains('.') && as_filter(word).is_some());
                Diagnostic::error(Code::UnknownPluginWord, format!("unknown selector `{word}`"))
                    .suggest(word, filters)
            }
        })
    }

    pub fn find(&self, kind: WordKind, word: &str) -> Result<PluginWord<'_>, Diagnostic> {
        self.words[kind as usize].get(word).map(|indices| self.provision(*indices)).ok_or_else(|| {
            let mut valid = self.words(kind);
            valid.retain(|known| known.contains('.') == word.contains('.'));
            kind.core_words().for_each(|core| valid.push(core));
            Diagnostic::error(Code::UnknownPluginWord, format!("unknown {kind} `{word}`"))
                .suggest(word, valid)
        })
    }

    fn provision(&self, (plugin_index, entry_index): (usize, usize)) -> PluginWord<'_> {
        let (plugin, schemas) = &self.plugins[plugin_index];
        PluginWord {
            plugin,
            plugin_index,
            schema: &schemas[entry_index],
            entry: &plugin.manifest.provides[entry_index],
        }
    }
}
