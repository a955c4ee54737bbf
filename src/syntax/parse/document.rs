use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::Parser;
use crate::base::diagnostic::{Code, Diagnostic, Source, Span};
use crate::syntax::yaml::{self, MapEntry, Node, NodeContent};
use crate::syntax::{CallKind, MAX_RONDO_BYTES, PluginDeclaration, Rondo};

/// A rondo file as YAML. It is read in two goes, because its plugins say which words are step kinds.
pub struct Document {
    pub(super) source: Arc<Source>,
    pub(super) span: Span,
    pub(super) entries: Rc<[MapEntry]>,
}

impl Document {
    pub fn load(path: &Path, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        Self::read(path, diagnostics).map_err(|mistake| diagnostics.push(mistake)).ok()
    }

    /// The error is a mistake that leaves nothing to go on with.
    pub(super) fn read(path: &Path, diagnostics: &mut Vec<Diagnostic>) -> Result<Self, Diagnostic> {
        let source = Source::read_within(path, MAX_RONDO_BYTES)?;
        let root = yaml::load(&source, diagnostics)?;
        match &root.content {
            NodeContent::Map(entries) => {
                Ok(Self { source, span: root.span.clone(), entries: entries.clone() })
            }
            _ => Err(Diagnostic::error(
                Code::InvalidValue,
                format!("a rondo is a map with its steps under `rondo:`, not {}", root.kind()),
            )
            .at(&root.span)),
        }
    }

    pub fn folder(&self) -> &Path {
        self.source.folder()
    }

    /// Whether it is some other program's YAML, such as a Compose file.
    pub fn is_foreign(&self) -> bool {
        let main_keys = ["rondo", "tasks", "steps", "server", "servers", "keys", "params"];
        !self.entries.iter().any(|entry| main_keys.contains(&entry.key.as_str()))
    }

    /// Whether a file that is no rondo is a list of data, and not one of steps that lacks its `rondo:`.
    pub fn is_data_list(path: &Path) -> bool {
        let is_step = |node: &Node| matches!(&node.content, NodeContent::Map(entries) if entries.iter().any(|entry| CallKind::ALL.map(CallKind::key).contains(&entry.key.as_str())));
        let root = Source::read_within(path, MAX_RONDO_BYTES)
            .and_then(|source| yaml::load(&source, &mut Vec::new()));
        root.is_ok_and(
            |root| matches!(&root.content, NodeContent::List(elements) if !elements.iter().any(is_step)),
        )
    }

    pub fn plugins(&self, diagnostics: &mut Vec<Diagnostic>) -> Vec<PluginDeclaration> {
        let entry = self.entries.iter().find(|entry| *entry.key == "plugins" && !entry.value.is_blank());
        entry.map(|entry| parser(&[], diagnostics).plugins(entry)).unwrap_or_default()
    }

    /// The rondo, and the paths of all motifs that it names. `step_kinds` are the words that name an action beside the core's
    /// own. A file with mistakes still gives a tree where it can, so that later checks can add
    /// theirs to the same list.
    pub fn into_rondo(
        self,
        step_kinds: &[&str],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> (Option<Rondo>, Vec<PathBuf>) {
        let mut parser = parser(step_kinds, diagnostics);
        (parser.file(self), parser.motifs.into_keys().collect())
    }
}

fn parser<'a>(step_kinds: &'a [&'a str], diagnostics: &'a mut Vec<Diagnostic>) -> Parser<'a> {
    Parser { step_kinds, diagnostics, motifs: HashMap::new(), open_files: Vec::new() }
}
