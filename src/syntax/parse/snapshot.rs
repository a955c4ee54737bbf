//! `result` and `snapshot`. Neither takes templates.

use super::Parser;
use crate::base::diagnostic::{Code, Diagnostic, Spanned};
use crate::base::value::ValueKind;
use crate::snapshot::{IgnoredPath, Mask};
use crate::syntax::SnapshotSettings;
use crate::syntax::yaml::{MapEntry, Node, NodeContent};

impl Parser<'_> {
    /// The text of each time that the step ran.
    pub(super) fn baseline(&mut self, entry: &MapEntry) -> Option<Spanned<Vec<String>>> {
        let NodeContent::List(items) = &entry.value.content else {
            return self.wrong_kind("result", "a list of `{type, text}`", &entry.value);
        };
        let texts = if items.first().is_some_and(|first| first.kind() == ValueKind::List) {
            items.iter().map(|blocks| self.recorded_text(blocks.one_or_many())).collect()
        } else {
            items.first().map(|_| self.recorded_text(items)).into_iter().collect()
        };
        Some(Spanned::new(texts, &entry.key.span))
    }

    fn recorded_text(&mut self, blocks: &[Node]) -> String {
        let text = |block: &Node| {
            let mut keys = self.keys("result", block)?;
            let [_, text] = ["type", "text"].map(|key| keys.take(key));
            keys.refuse_rest("a `result`", &[], self.diagnostics);
            self.text_of(text.filter(|text| !text.value.is_blank())?).map(|text| text.value)
        };
        blocks.iter().filter_map(text).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn snapshot(&mut self, entry: &MapEntry) -> Option<SnapshotSettings> {
        if entry.value.kind() == ValueKind::Boolean {
            return Some(SnapshotSettings {
                is_on: Some(self.flag(Some(entry))),
                ..SnapshotSettings::default()
            });
        }
        if entry.value.kind() != ValueKind::Map {
            return self.wrong_kind("snapshot", "`false`, or a map with `ignore` or `mask`", &entry.value);
        }
        let mut keys = self.keys("snapshot", &entry.value)?;
        let [ignore, mask] =
            ["ignore", "mask"].map(|key| keys.take(key).map(|entry| entry.value.one_or_many()));
        keys.refuse_rest("`snapshot`", &[], self.diagnostics);
        let path = |node: &Node| {
            let path = self.fixed_text("ignore", node)?;
            IgnoredPath::parse(&path).map_err(|error| self.mistake(&path.span, error.message)).ok()
        };
        let ignore = ignore.map(|nodes| nodes.iter().filter_map(path).collect());
        Some(SnapshotSettings {
            is_on: None,
            ignore,
            masks: mask.map(|nodes| nodes.iter().filter_map(|node| self.mask(node)).collect()),
        })
    }

    fn mask(&mut self, node: &Node) -> Option<Mask> {
        if let NodeContent::Map(entries) = &node.content {
            let [entry] = &**entries else {
                return self.refuse(&node.span, "a mask of your own is `{regex: PATTERN}`");
            };
            if *entry.key != "regex" {
                return self.refuse(&entry.key.span, "a mask of your own is `{regex: PATTERN}`");
            }
            let pattern = self.text_of(entry)?;
            return Mask::regex(&pattern).map_err(|error| self.mistake(&pattern.span, error.message)).ok();
        }
        let name = self.text("mask", node)?;
        Mask::named(&name).or_else(|| {
            let unknown =
                Diagnostic::error(Code::InvalidValue, format!("unknown mask `{}`", *name)).at(&name.span);
            self.diagnostics
                .push(unknown.suggest(&name, Mask::NAMES.into_iter().chain(["{regex: PATTERN}"])));
            None
        })
    }
}
