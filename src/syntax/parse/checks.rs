//! `grab`, `expect` and expressions. Whether a plugin provides each word is checked later, in `analysis`.

use super::{MapReader, Parser, parse_each};
use crate::base::diagnostic::{Code, Spanned};
use crate::syntax::yaml::{MapEntry, Node, NodeContent};
use crate::syntax::{Assertion, CheckGroup, Grab, PluginUse, Selection, Setting, TemplatedValue};

/// The assertion that evaluates the expressions of `when` and `until`.
const EXPRESSION_ASSERTION: &str = "rule";

impl Parser<'_> {
    pub(super) fn expression(&mut self, entry: &MapEntry) -> Option<PluginUse> {
        Some(PluginUse::new(
            Spanned::new(EXPRESSION_ASSERTION.to_owned(), &entry.key.span),
            self.templated_text(entry)?,
        ))
    }

    pub(super) fn grab(&mut self, entry: &MapEntry) -> Grab {
        let stages = entry.value.one_or_many();
        if stages.is_empty() {
            self.report(Code::InvalidValue, &entry.span(), format!("`{}` selects nothing", *entry.key));
        }
        parse_each(stages, |node| self.selection(&entry.key, node))
    }

    fn selection(&mut self, key: &str, node: &Node) -> Option<Selection> {
        let NodeContent::Map(entries) = &node.content else {
            let path = self.text(key, node)?;
            let name = Spanned::new(Selection::shorthand_selector(&path).to_owned(), &path.span);
            let selector = PluginUse::new(name, Spanned::new(TemplatedValue::text(&path), &path.span));
            return Some(Selection { selector, is_shorthand: true, default: None });
        };
        let mut keys = MapReader::new(entries);
        let default = keys.take("default").map(|entry| entry.value.templated_value());
        match keys.take_rest().as_slice() {
            [selector] => Some(Selection { selector: plugin_use(selector), is_shorthand: false, default }),
            [] => self.reject(
                Code::MissingKey,
                &node.span,
                "this grab names no selector, such as `path` or `regex`",
            ),
            [first, second, ..] => {
                let both = format!("`{}` and `{}`", *first.key, *second.key);
                let message = format!(
                    "a grab has one selector and maybe `default`, not both {both}; a list makes a pipeline"
                );
                self.reject(Code::MisplacedKey, &second.key.span, message)
            }
        }
    }

    pub(super) fn checks(&mut self, entry: &MapEntry) -> Vec<CheckGroup> {
        let groups = entry.value.one_or_many();
        if groups.is_empty() {
            self.report(Code::InvalidValue, &entry.span(), format!("`{}` checks nothing", *entry.key));
        }
        parse_each(groups, |node| self.check_group(&entry.key, node))
    }

    fn check_group(&mut self, key: &str, node: &Node) -> Option<CheckGroup> {
        let NodeContent::Map(entries) = &node.content else {
            return self.reject_kind(key, "a map of checks, such as `{contains: text}`", node);
        };
        let mut keys = MapReader::new(entries);
        let [grab, exists, message] = ["grab", "exists", "message"].map(|key| keys.take(key));
        let assertions = keys.take_rest();
        let group = CheckGroup {
            grab: grab.map(|entry| self.grab(entry)).unwrap_or_default(),
            exists: exists.and_then(|entry| Some(Spanned::new(self.setting(entry)?, &entry.span()))),
            assertions: parse_each(&assertions, |entry| self.assertion(entry)),
            message: message.and_then(|entry| self.templated_text(entry)),
        };
        let must_be_absent = matches!(group.exists.as_deref(), Some(Setting::Fixed(false)));
        let has_default = group.grab.last().is_some_and(|last| last.default.is_some());
        match (exists, assertions.first()) {
            (None, None) => {
                let message = format!("this `{key}` checks nothing; add an assertion such as `equals`");
                self.report(Code::MissingKey, &node.span, message);
            }
            (Some(exists), _) if grab.is_none() => {
                self.report(Code::MissingKey, &exists.span(), "`exists` needs a `grab` beside it");
            }
            (Some(exists), _) if has_default => {
                let message = "`exists` checks nothing here, as a grab with `default` always matches";
                self.report(Code::MisplacedKey, &exists.span(), message);
            }
            (_, Some(assertion)) if must_be_absent => {
                let message = format!("`exists: false` leaves nothing for `{}` to check", *assertion.key);
                self.report(Code::MisplacedKey, &assertion.key.span, message);
            }
            _ => {}
        }
        Some(group)
    }

    fn assertion(&mut self, entry: &MapEntry) -> Option<Assertion> {
        let negated = *entry.key == "not";
        let entry = if negated { self.entry_under_not(entry)? } else { entry };
        if entry.value.is_blank() {
            return self.reject_kind(&entry.key, "something to check against", &entry.value);
        }
        Some(Assertion { check: plugin_use(entry), negated })
    }

    fn entry_under_not<'n>(&mut self, not: &'n MapEntry) -> Option<&'n MapEntry> {
        let [inner] = self.entries("not", &not.value)? else {
            return self.reject(Code::InvalidValue, &not.span(), "`not` takes exactly one assertion");
        };
        if ["grab", "exists", "message", "not"].contains(&inner.key.as_str()) {
            let message = format!("`not` takes an assertion, and `{}` is not one", *inner.key);
            return self.reject(Code::MisplacedKey, &inner.key.span, message);
        }
        Some(inner)
    }
}

fn plugin_use(entry: &MapEntry) -> PluginUse {
    PluginUse::new(entry.key.clone(), entry.value.templated_value())
}
