//! Grabs and maps of checks. Whether a plugin provides each name is for `check` to say.

use super::{Keys, Parser, each};
use crate::base::diagnostic::Spanned;
use crate::syntax::yaml::{MapEntry, Node, NodeContent};
use crate::syntax::{Assertion, CheckGroup, Grab, PluginUse, Selection, Setting, TemplatedValue};

/// The assertion that serves `when` and `until`.
const RULE: &str = "rule";

impl Parser<'_> {
    pub(super) fn expression(&mut self, entry: &MapEntry) -> Option<PluginUse> {
        Some(PluginUse::new(Spanned::new(RULE.to_owned(), &entry.key.span), self.text_form(entry)?))
    }

    pub(super) fn grab(&mut self, entry: &MapEntry) -> Grab {
        let stages = entry.value.one_or_many();
        if stages.is_empty() {
            self.mistake(&entry.span(), format!("`{}` selects nothing", *entry.key));
        }
        each(stages, |node| self.selection(&entry.key, node))
    }

    fn selection(&mut self, what: &str, node: &Node) -> Option<Selection> {
        let NodeContent::Map(entries) = &node.content else {
            let path = self.text(what, node)?;
            let name = Spanned::new(Selection::shorthand_selector(&path).to_owned(), &path.span);
            let selector = PluginUse::new(name, Spanned::new(TemplatedValue::text(&path), &path.span));
            return Some(Selection { selector, is_shorthand: true, default: None });
        };
        let mut keys = Keys::new(entries);
        let default = keys.take("default").map(|entry| entry.value.form());
        match keys.take_where(|_| true).as_slice() {
            [selector] => Some(Selection { selector: plugin_use(selector), is_shorthand: false, default }),
            [] => self.refuse(&node.span, "this grab names no selector, such as `path` or `regex`"),
            [first, second, ..] => self.refuse(
                &second.key.span,
                format!(
                    "a grab has one selector and maybe `default`, not both `{}` and `{}`; a list makes a pipeline",
                    *first.key, *second.key
                ),
            ),
        }
    }

    pub(super) fn checks(&mut self, entry: &MapEntry) -> Vec<CheckGroup> {
        let groups = entry.value.one_or_many();
        if groups.is_empty() {
            self.mistake(&entry.span(), format!("`{}` checks nothing", *entry.key));
        }
        each(groups, |node| self.check_group(&entry.key, node))
    }

    fn check_group(&mut self, what: &str, node: &Node) -> Option<CheckGroup> {
        let NodeContent::Map(entries) = &node.content else {
            return self.wrong_kind(what, "a map of checks, such as `{contains: text}`", node);
        };
        let mut keys = Keys::new(entries);
        let [grab, exists, message] = ["grab", "exists", "message"].map(|key| keys.take(key));
        let assertions = keys.take_where(|_| true);
        let group = CheckGroup {
            grab: grab.map(|entry| self.grab(entry)).unwrap_or_default(),
            exists: exists.and_then(|entry| Some(Spanned::new(self.setting(entry)?, &entry.span()))),
            assertions: each(&assertions, |entry| self.assertion(entry)),
            message: message.and_then(|entry| self.text_form(entry)),
        };
        let is_absent = matches!(group.exists.as_deref(), Some(Setting::Fixed(false)));
        match (exists, assertions.first()) {
            (None, None) => self.mistake(
                &node.span,
                format!("this `{what}` checks nothing; add an assertion such as `equals`"),
            ),
            (Some(exists), _) if grab.is_none() => {
                self.mistake(&exists.span(), "`exists` needs a `grab` beside it")
            }
            (Some(exists), _) if group.grab.last().is_some_and(|last| last.default.is_some()) => {
                self.mistake(
                    &exists.span(),
                    "`exists` checks nothing here, as a grab with `default` always matches",
                );
            }
            (_, Some(other)) if is_absent => {
                self.mistake(
                    &other.key.span,
                    format!("`exists: false` leaves nothing for `{}` to check", *other.key),
                );
            }
            _ => {}
        }
        Some(group)
    }

    fn assertion(&mut self, entry: &MapEntry) -> Option<Assertion> {
        let negated = *entry.key == "not";
        let entry = match negated.then(|| self.entries("not", &entry.value)) {
            None => entry,
            Some(Some([inner])) if ["grab", "exists", "message", "not"].contains(&inner.key.as_str()) => {
                return self.refuse(
                    &inner.key.span,
                    format!("`not` takes an assertion, and `{}` is not one", *inner.key),
                );
            }
            Some(Some([inner])) => inner,
            Some(Some(_)) => return self.refuse(&entry.span(), "`not` takes exactly one assertion"),
            Some(None) => return None,
        };
        if entry.value.is_blank() {
            return self.wrong_kind(&entry.key, "something to check against", &entry.value);
        }
        Some(Assertion { check: plugin_use(entry), negated })
    }
}

fn plugin_use(entry: &MapEntry) -> PluginUse {
    PluginUse::new(entry.key.clone(), entry.value.form())
}
