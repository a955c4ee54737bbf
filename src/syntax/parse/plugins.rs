//! The list under `plugins:`.

use std::time::Duration;

use super::Parser;
use crate::base::diagnostic::{Code, Spanned};
use crate::base::value::{ValueKind, parse_duration};
use crate::base::web::is_download_address;
use crate::syntax::yaml::{MapEntry, Node, NodeContent};
use crate::syntax::{Access, Allowance, PluginDeclaration, PluginReference};

const BYTES_PER_UNIT: [(&str, u64); 6] = [
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
    ("KB", 1_000),
    ("MB", 1_000_000),
    ("GB", 1_000_000_000),
];

impl Parser<'_> {
    /// Plugins are loaded before any variable has a value, so nothing here takes a template.
    pub(super) fn plugins(&mut self, entry: &MapEntry) -> Vec<PluginDeclaration> {
        match &entry.value.content {
            NodeContent::List(entries) => entries.iter().filter_map(|node| self.plugin(node)).collect(),
            _ => self.reject_kind("plugins", "a list", &entry.value).unwrap_or_default(),
        }
    }

    fn plugin(&mut self, node: &Node) -> Option<PluginDeclaration> {
        let span = node.span.clone();
        if let NodeContent::Scalar { .. } = node.content {
            let source = self.fixed_text("plugins", node)?;
            return Some(PluginDeclaration {
                span,
                reference: self.source(source, None)?,
                allow: Vec::new(),
                timeout: None,
                memory_bytes: None,
            });
        }
        let mut keys = self.map_reader("plugins", node)?;
        let source_or_name = keys.take_one_of(&["source", "name"], self.diagnostics);
        let sha256 = keys.take("sha256");
        let allow = keys.take("allow").map(|entry| self.allow(entry)).unwrap_or_default();
        let timeout: Option<Duration> = keys.take("timeout").and_then(|entry| {
            self.parse_text(entry, |text| parse_duration(text).map_err(|error| error.to_string()))
        });
        let memory_bytes = keys.take("memory").and_then(|entry| self.parse_text(entry, parse_size));
        keys.report_unknown_keys("a plugin", &[], self.diagnostics);

        let Some(entry) = source_or_name else {
            let message = "a plugin needs `source`, or `name` for one that is installed";
            return self.reject(Code::MissingKey, &span, message);
        };
        let text = self.fixed_text(&entry.key, &entry.value)?;
        let reference = if *entry.key == "source" {
            self.source(text, sha256)?
        } else if let Some(sha256) = sha256 {
            return self.reject(
                Code::MisplacedKey,
                &sha256.key.span,
                "`sha256` goes with `source`, not with `name`",
            );
        } else {
            PluginReference::Name(text)
        };
        Some(PluginDeclaration { span, reference, allow, timeout, memory_bytes })
    }

    fn source(&mut self, source: Spanned<String>, sha256: Option<&MapEntry>) -> Option<PluginReference> {
        let sha256 = match sha256 {
            Some(entry) => Some(Spanned::new(self.parse_text(entry, parse_sha256)?, &entry.value.span)),
            None if is_download_address(&source) => {
                return self.reject(
                    Code::MissingKey,
                    &source.span,
                    "a plugin from a URL needs its `sha256`, which `ocarina plugin info URL` shows",
                );
            }
            None => None,
        };
        Some(PluginReference::Source { source, sha256 })
    }

    fn allow(&mut self, entry: &MapEntry) -> Vec<Allowance> {
        let Some(mut keys) = self.map_reader("allow", &entry.value) else { return Vec::new() };
        let mut allow = Vec::new();
        for access in Access::ALL {
            let Some(entry) = keys.take(access.key()) else { continue };
            let nodes = entry.value.one_or_many();
            let items = nodes.iter().filter_map(|node| self.allowed_item(access, node)).collect();
            allow.push(Allowance { access, items });
        }
        keys.report_unknown_keys("`allow`", &[], self.diagnostics);
        allow
    }

    fn allowed_item(&mut self, access: Access, node: &Node) -> Option<Spanned<String>> {
        if access == Access::Secrets && node.templated_value().fixed().is_some_and(|value| value.is_true()) {
            return Some(Spanned::new(Access::EVERY_SECRET.to_owned(), &node.span));
        }
        if node.kind() == ValueKind::Boolean {
            let message = format!("`{}` takes a list of what is granted", access.key());
            return self.reject(Code::InvalidValue, &node.span, message);
        }
        let text = self.fixed_text(access.key(), node)?;
        let item = self.ok_or_report(access.normal_form(&text), &node.span)?;
        Some(Spanned::new(item, &node.span))
    }

    fn parse_text<T>(&mut self, entry: &MapEntry, parse: fn(&str) -> Result<T, String>) -> Option<T> {
        let text = self.fixed_text(&entry.key, &entry.value)?;
        match parse(&text) {
            Ok(value) => Some(value),
            Err(message) => self.reject(Code::InvalidValue, &text.span, message),
        }
    }
}

fn parse_size(text: &str) -> Result<usize, String> {
    let with_unit = |(unit, bytes): (&str, u64)| {
        let number: f64 = text.strip_suffix(unit)?.trim_end().parse().ok().filter(|number| *number > 0.0)?;
        Some((number * bytes as f64) as usize)
    };
    let size = BYTES_PER_UNIT.into_iter().find_map(with_unit);
    size.ok_or_else(|| format!("`{text}` is not a size; write a number and a unit, as in 64MiB or 2GiB"))
}

fn parse_sha256(text: &str) -> Result<String, String> {
    let is_digest = text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_digest { Ok(text.to_lowercase()) } else { Err("a `sha256` has 64 hexadecimal digits".into()) }
}
