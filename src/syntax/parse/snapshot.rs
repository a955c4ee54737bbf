//! `result` and `snapshot`. Neither takes templates.

use super::{Parser, unless_blank};
use crate::base::diagnostic::{Code, Diagnostic, Spanned};
use crate::base::value::ValueKind;
use crate::snapshot::{IgnoredPath, Mask};
use crate::syntax::yaml::{MapEntry, Node, NodeContent};
use crate::syntax::{SnapshotSettings, SnapshotStore};

const STORES: [(&str, SnapshotStore); 2] = [("inline", SnapshotStore::Inline), ("file", SnapshotStore::File)];

impl Parser<'_> {
    /// Parses `result`: one recorded text for each time that the step ran.
    pub(super) fn baseline(&mut self, entry: &MapEntry) -> Option<Spanned<Vec<String>>> {
        let NodeContent::List(items) = &entry.value.content else {
            return self.reject_kind("result", "a list of `{type, text}`", &entry.value);
        };
        let texts = if items.first().is_some_and(|first| first.kind() == ValueKind::List) {
            items.iter().map(|blocks| self.recorded_text(blocks.one_or_many())).collect()
        } else if items.is_empty() {
            Vec::new()
        } else {
            vec![self.recorded_text(items)]
        };
        Some(Spanned::new(texts, &entry.key.span))
    }

    fn recorded_text(&mut self, blocks: &[Node]) -> String {
        let text = |block: &Node| {
            let mut keys = self.map_reader("result", block)?;
            let [_, text] = ["type", "text"].map(|key| keys.take(key));
            keys.report_unknown_keys("a `result`", &[], self.diagnostics);
            self.text_of(unless_blank(text)?).map(|text| text.value)
        };
        blocks.iter().filter_map(text).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn step_snapshot(&mut self, entry: &MapEntry) -> Option<SnapshotSettings> {
        let settings = self.snapshot(entry)?;
        if settings.store.is_some() {
            let message = "`store` is for a whole file; it goes under the `snapshot` at the top";
            return self.reject(Code::MisplacedKey, &entry.span(), message);
        }
        Some(settings)
    }

    pub(super) fn snapshot(&mut self, entry: &MapEntry) -> Option<SnapshotSettings> {
        if entry.value.kind() == ValueKind::Boolean {
            return Some(SnapshotSettings {
                is_on: Some(self.flag(Some(entry))),
                ..SnapshotSettings::default()
            });
        }
        if entry.value.kind() != ValueKind::Map {
            return self.reject_kind(
                "snapshot",
                "`false`, or a map with `ignore`, `mask` or `store`",
                &entry.value,
            );
        }
        let mut keys = self.map_reader("snapshot", &entry.value)?;
        let [ignore, mask] =
            ["ignore", "mask"].map(|key| keys.take(key).map(|entry| entry.value.one_or_many()));
        let store = keys.take("store").and_then(|entry| self.choice(entry, "store", &STORES));
        keys.report_unknown_keys("`snapshot`", &[], self.diagnostics);
        let path = |node: &Node| {
            let path = self.fixed_text("ignore", node)?;
            self.ok_or_report(IgnoredPath::parse(&path), &path.span)
        };
        let ignore = ignore.map(|nodes| nodes.iter().filter_map(path).collect());
        Some(SnapshotSettings {
            is_on: None,
            store,
            ignore,
            masks: mask.map(|nodes| nodes.iter().filter_map(|node| self.mask(node)).collect()),
        })
    }

    fn mask(&mut self, node: &Node) -> Option<Mask> {
        if let NodeContent::Map(entries) = &node.content {
            let [entry] = &**entries else {
                return self.reject(
                    Code::InvalidValue,
                    &node.span,
                    "a mask of your own is `{regex: PATTERN}`",
                );
            };
            if *entry.key != "regex" {
                return self.reject(
                    Code::InvalidValue,
                    &entry.key.span,
                    "a mask of your own is `{regex: PATTERN}`",
                );
            }
            let pattern = self.text_of(entry)?;
            return self.ok_or_report(Mask::regex(&pattern), &pattern.span);
        }
        let name = self.text("mask", node)?;
        let mask = Mask::named(&name);
        if mask.is_none() {
            let unknown = Diagnostic::error(Code::InvalidValue, format!("unknown mask `{}`", *name));
            let known = Mask::NAMES.into_iter().chain(["{regex: PATTERN}"]);
            self.diagnostics.push(unknown.at(&name.span).suggest(&name, known));
        }
        mask
    }
}
