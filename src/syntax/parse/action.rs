//! The key that says what a step does, such as `tool` or `block`, and the keys that go with it.

use super::{MapReader, Parser, unless_blank};
use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::base::value::ValueKind;
use crate::syntax::yaml::MapEntry;
use crate::syntax::{Action, Block, Call, CallKind, MotifUse, OutputSource, PluginUse, TemplatedValue};

/// Each key that only some actions take, with those actions.
const ACTION_OPTIONS: [(&str, &[&str]); 5] = [
    ("args", &["tool", "prompt"]),
    ("from", &["tool", "resource", "prompt"]),
    ("with", &["motif"]),
    ("rescue", &["block"]),
    ("always", &["block"]),
];

const OUTPUT_SOURCES: [(&str, OutputSource); 3] =
    [("text", OutputSource::Text), ("structured", OutputSource::Structured), ("raw", OutputSource::Raw)];

impl Parser<'_> {
    pub(super) fn action(&mut self, keys: &mut MapReader, step_span: &Span) -> Option<Spanned<Action>> {
        let mut actions: Vec<&MapEntry> = core_actions().filter_map(|key| keys.take(key)).collect();
        actions.extend(keys.take_where(|key| self.step_kinds.contains(&key)));
        actions.sort_by_key(|entry| entry.key.span.start);
        let options = ACTION_OPTIONS.map(|(key, _)| keys.take(key));

        let Some((entry, extra_actions)) = actions.split_first() else {
            // An unknown key is most likely a misspelt action, and gets an error of its own.
            if keys.is_fully_read() {
                self.report_missing_action(step_span);
            }
            return None;
        };
        for extra in extra_actions {
            let message =
                format!("a step has one action, and this one has both `{}` and `{}`", *entry.key, *extra.key);
            let error = Diagnostic::error(Code::MisplacedKey, message).at(&extra.key.span);
            self.diagnostics.push(error.help("a new step starts with `- `"));
        }
        for ((key, owners), option) in ACTION_OPTIONS.iter().zip(options) {
            if let Some(option) = option
                && !actions.iter().any(|action| owners.contains(&action.key.as_str()))
            {
                let message =
                    format!("`{key}` goes with `{}`, not with `{}`", owners.join("` or `"), *entry.key);
                self.report(Code::MisplacedKey, &option.key.span, message);
            }
        }

        let [args, from, with, rescue, always] = options;
        let action = match CallKind::ALL.into_iter().find(|kind| kind.key() == *entry.key) {
            Some(kind) => Action::Call(self.call(kind, entry, args, from)?),
            None if *entry.key == "block" => Action::Block(Block {
                steps: self.steps(entry),
                rescue: rescue.map(|entry| self.steps(entry)).unwrap_or_default(),
                always: always.map(|entry| self.steps(entry)).unwrap_or_default(),
            }),
            None if *entry.key == "motif" => {
                let path = self.fixed_text("motif", &entry.value)?;
                let with = self.bindings(with);
                Action::Motif(MotifUse { rondo: self.motif(&path)?, path: path.value, with })
            }
            None => Action::Plugin(PluginUse::new(entry.key.clone(), entry.value.templated_value())),
        };
        Some(Spanned::new(action, &entry.span()))
    }

    fn report_missing_action(&mut self, step_span: &Span) {
        let mut known: Vec<&str> = core_actions().collect();
        // Every plugin word is also listed as `plugin.word`, which would only repeat it.
        known.extend(self.step_kinds.iter().filter(|kind| !kind.contains('.')));
        let error = Diagnostic::error(Code::MissingKey, "this step has no action").at(step_span);
        self.diagnostics.push(error.note("known", known.join(", ")));
    }

    fn call(
        &mut self,
        kind: CallKind,
        entry: &MapEntry,
        args: Option<&MapEntry>,
        from: Option<&MapEntry>,
    ) -> Option<Call> {
        let is_boolean = entry.value.kind() == ValueKind::Boolean;
        let target = match kind {
            CallKind::Tool | CallKind::Resource | CallKind::Prompt => self.templated_text(entry),
            _ if is_boolean && self.flag(Some(entry)) => {
                Some(Spanned::new(TemplatedValue::text(""), &entry.value.span))
            }
            CallKind::ListResources if !is_boolean => self.templated_text(entry),
            _ => self.reject(Code::InvalidValue, &entry.span(), format!("write `{}: true`", kind.key())),
        };
        let args = unless_blank(args).and_then(|args| self.collection(args, ValueKind::Map));
        let from = from.and_then(|from| self.output_source(kind, from));
        Some(Call { kind, target: target?, args, from })
    }

    fn output_source(&mut self, kind: CallKind, entry: &MapEntry) -> Option<OutputSource> {
        let word = self.text_of(entry)?;
        let Some((_, source)) = OUTPUT_SOURCES.into_iter().find(|(name, _)| *name == *word) else {
            let unknown = Diagnostic::error(Code::InvalidValue, format!("unknown source `{}`", *word));
            self.diagnostics
                .push(unknown.at(&word.span).suggest(&word, OUTPUT_SOURCES.map(|(name, _)| name)));
            return None;
        };
        if kind != CallKind::Tool && source != OutputSource::Raw {
            let message = format!("`from: {}` is for tools; `{}` takes `from: raw`", *word, kind.key());
            return self.reject(Code::InvalidValue, &word.span, message);
        }
        Some(source)
    }
}

/// The actions that need no plugin.
fn core_actions() -> impl Iterator<Item = &'static str> {
    CallKind::ALL.map(CallKind::key).into_iter().chain(["block", "motif"])
}
