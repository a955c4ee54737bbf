use std::time::Duration;

use super::Parser;
use crate::base::diagnostic::Spanned;
use crate::base::value::parse_duration;
use crate::base::web::is_url;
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
            _ => self.wrong_kind("plugins", "a list", &entry.value).unwrap_or_default(),
        }
    }

    fn plugin(&mut self, node: &Node) -> Option<PluginDeclaration> {
        let span = node.span.clone();
        if let NodeContent::Scalar { .. } = node.content {
            let source = self.fixed_text("plugins", node)?;
            return Some(PluginDeclaration {
                span,
                which: self.source(source, None)?,
                allow: Vec::new(),
                timeout: None,
                memory_bytes: None,
            });
        }
        let mut keys = self.keys("plugins", node)?;
        let (which, sha256) = (keys.take_one_of(&["source", "name"], self.diagnostics), keys.take("sha256"));
        let allow = keys.take("allow").map(|entry| self.allow(entry)).unwrap_or_default();
        let timeout: Option<Duration> = keys.take("timeout").and_then(|entry| {
            self.parsed(entry, |text| parse_duration(text).map_err(|error| error.to_string()))
        });
        let memory_bytes = keys.take("memory").and_then(|entry| self.parsed(entry, parse_size));
        keys.refuse_rest("a plugin", &[], self.diagnostics);

        let which = which
            .or_else(|| self.refuse(&span, "a plugin needs `source`, or `name` for one that is installed"))?;
        let text = self.fixed_text(&which.key, &which.value)?;
        let which = match (which.key.as_str(), sha256) {
            ("source", _) => self.source(text, sha256)?,
            (_, None) => PluginReference::Name(text),
            (_, Some(sha256)) => {
                return self.refuse(&sha256.key.span, "`sha256` goes with `source`, not with `name`");
            }
        };
        Some(PluginDeclaration { span, which, allow, timeout, memory_bytes })
    }

    fn source(&mut self, source: Spanned<String>, sha256: Option<&MapEntry>) -> Option<PluginReference> {
        let sha256 = match sha256 {
            Some(entry) => Some(Spanned::new(self.parsed(entry, parse_sha256)?, &entry.value.span)),
            None if is_url(&source) => {
                return self.refuse(
                    &source.span,
                    "a plugin from a URL needs its `sha256`, which `ocarina plugin info URL` shows",
                );
            }
            None => None,
        };
        Some(PluginReference::Source { source, sha256 })
    }

    fn allow(&mut self, entry: &MapEntry) -> Vec<Allowance> {
        let Some(mut keys) = self.keys("allow", &entry.value) else { return Vec::new() };
        let mut allow = Vec::new();
        for access in Access::ALL {
            let Some(entry) = keys.take(access.key()) else { continue };
            let item = |node: &Node| {
                if access == Access::Secrets && node.form().fixed().is_some_and(|value| value.is_true()) {
                    return Some(Spanned::new(Access::EVERY_SECRET.to_owned(), &node.span));
                }
                if node.kind() == crate::base::value::ValueKind::Boolean {
                    return self
                        .refuse(&node.span, format!("`{}` takes a list of what is granted", access.key()));
                }
                let text = self.fixed_text(access.key(), node)?;
                let normal = access
                    .normal_form(&text)
                    .map_err(|error| self.mistake(&node.span, error.message))
                    .ok()?;
                Some(Spanned::new(normal, &node.span))
            };
            allow.push(Allowance {
                access,
                items: entry.value.one_or_many().iter().filter_map(item).collect(),
            });
        }
        keys.refuse_rest("`allow`", &[], self.diagnostics);
        allow
    }

    fn parsed<T>(&mut self, entry: &MapEntry, parse: fn(&str) -> Result<T, String>) -> Option<T> {
        let text = self.fixed_text(&entry.key, &entry.value)?;
        parse(&text).map_err(|message| self.mistake(&text.span, message)).ok()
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
