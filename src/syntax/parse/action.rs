use super::{Keys, Parser};
use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::base::value::ValueKind;
use crate::syntax::yaml::MapEntry;
use crate::syntax::{Action, Block, Call, CallKind, MotifUse, OutputSource, PluginUse, TemplatedValue};

/// Keys that go with certain actions only.
const COMPANIONS: [(&str, &[&str]); 5] = [
    ("args", &["tool", "prompt"]),
    ("from", &["tool", "resource", "prompt"]),
    ("with", &["motif"]),
    ("rescue", &["block"]),
    ("always", &["block"]),
];

const OUTPUT_SOURCES: [(&str, OutputSource); 3] =
    [("text", OutputSource::Text), ("structured", OutputSource::Structured), ("raw", OutputSource::Raw)];

impl Parser<'_> {
    pub(super) fn action(&mut self, keys: &mut Keys, step: &Span) -> Option<Spanned<Action>> {
        let core = CallKind::ALL.map(CallKind::key).into_iter().chain(["block", "motif"]);
        let mut actions: Vec<&MapEntry> = core.clone().filter_map(|key| keys.take(key)).collect();
        actions.extend(keys.take_where(|key| self.step_kinds.contains(&key)));
        actions.sort_by_key(|entry| entry.key.span.start);
        let companions = COMPANIONS.map(|(key, _)| keys.take(key));

        let Some((entry, others)) = actions.split_first() else {
            // An unknown key is most likely the action, misspelt, and gets an error of its own.
            if keys.is_used_up() {
                let known: Vec<&str> =
                    core.chain(self.step_kinds.iter().copied().filter(|kind| !kind.contains('.'))).collect();
                self.diagnostics.push(
                    Diagnostic::error(Code::InvalidValue, "this step has no action")
                        .at(step)
                        .note("known", known.join(", ")),
                );
            }
            return None;
        };
        for other in others {
            let message =
                format!("a step has one action, and this one has both `{}` and `{}`", *entry.key, *other.key);
            self.diagnostics.push(
                Diagnostic::error(Code::InvalidValue, message)
                    .at(&other.key.span)
                    .help("a new step starts with `- `"),
            );
        }
        for ((key, owners), companion) in COMPANIONS.iter().zip(companions) {
            if let Some(companion) =
                companion.filter(|_| !actions.iter().any(|action| owners.contains(&action.key.as_str())))
            {
                self.mistake(
                    &companion.key.span,
                    format!("`{key}` goes with `{}`, not with `{}`", owners.join("` or `"), *entry.key),
                );
            }
        }

        let [args, from, with, rescue, always] = companions;
        let action = match CallKind::ALL.into_iter().find(|kind| kind.key() == *entry.key) {
            Some(kind) => Action::Call(self.call(kind, entry, args, from)?),
            None if *entry.key == "block" => {
                let [steps, rescue, always] = [Some(*entry), rescue, always]
                    .map(|part| part.map(|part| self.steps(part)).unwrap_or_default());
                Action::Block(Block { steps, rescue, always })
            }
            None if *entry.key == "motif" => {
                let (path, with) = (self.fixed_text("motif", &entry.value)?, self.bindings(with));
                Action::Motif(MotifUse { rondo: self.motif(&path)?, path: path.value, with })
            }
            None => Action::Plugin(PluginUse::new(entry.key.clone(), entry.value.form())),
        };
        Some(Spanned::new(action, &entry.span()))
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
            CallKind::Tool | CallKind::Resource | CallKind::Prompt => self.text_form(entry),
            _ if is_boolean && self.flag(Some(entry)) => {
                Some(Spanned::new(TemplatedValue::text(""), &entry.value.span))
            }
            CallKind::ListResources if !is_boolean => self.text_form(entry),
            _ => self.refuse(&entry.span(), format!("write `{}: true`", kind.key())),
        };
        let args =
            args.filter(|args| !args.value.is_blank()).and_then(|args| self.collection(args, ValueKind::Map));
        let from = from.and_then(|from| self.output_source(kind, from));
        Some(Call { kind, target: target?, args, from })
    }

    fn output_source(&mut self, kind: CallKind, entry: &MapEntry) -> Option<OutputSource> {
        let word = self.text_of(entry)?;
        match OUTPUT_SOURCES.into_iter().find(|(name, _)| *name == *word) {
            Some((_, source)) if kind == CallKind::Tool || source == OutputSource::Raw => Some(source),
            Some(_) => self.refuse(
                &word.span,
                format!("`from: {}` is for tools; `{}` takes `from: raw`", *word, kind.key()),
            ),
            None => {
                let unknown = Diagnostic::error(Code::InvalidValue, format!("unknown source `{}`", *word))
                    .at(&word.span);
                self.diagnostics.push(unknown.suggest(&word, OUTPUT_SOURCES.map(|(name, _)| name)));
                None
            }
        }
    }
}
