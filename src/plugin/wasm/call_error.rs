//! The error for a call into a plugin that does not succeed.

use wasmtime::Trap;
use wasmtime_wasi::I32Exit;

use super::limits::{MAX_MESSAGE_CHARS, MAX_RESULT_BYTES};
use crate::base::diagnostic::{Code, Diagnostic, Span};
use crate::base::value::shorten;
use crate::plugin::{Plugin, PluginLocation, grants};

#[derive(Debug, thiserror::Error)]
#[error("{diagnostic}")]
pub struct CallError {
    pub diagnostic: Diagnostic,
    pub kind: CallErrorKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallErrorKind {
    /// The input was rejected with an ordinary error.
    Rejected,
    /// The plugin trapped, passed a limit or broke the contract.
    Crashed,
}

impl CallError {
    /// For an error that the plugin itself returned.
    pub(super) fn rejected(plugin: &Plugin, message: &str) -> Self {
        let diagnostic = Diagnostic::error(Code::PluginMessage, shorten(message, MAX_MESSAGE_CHARS));
        Self { diagnostic: note_grants(diagnostic, plugin), kind: CallErrorKind::Rejected }
    }

    pub(super) fn crashed(plugin: &Plugin, error: &wasmtime::Error) -> Self {
        let message = format!("the plugin `{}` failed: {}", plugin.manifest.name, describe_crash(error));
        let mut diagnostic = Diagnostic::error(Code::PluginFailed, message);
        // A plugin often panics because an environment variable that it expects is not granted.
        if error.downcast_ref() == Some(&Trap::UnreachableCodeReached) {
            diagnostic = note_grants(diagnostic, plugin);
        }
        Self { diagnostic, kind: CallErrorKind::Crashed }
    }

    pub(super) fn with_optional_note(self, label: &'static str, text: Option<String>) -> Self {
        match text {
            Some(text) => Self { diagnostic: self.diagnostic.note(label, text), ..self },
            None => self,
        }
    }

    pub fn at(self, span: &Span) -> Diagnostic {
        self.diagnostic.at(span)
    }
}

impl From<CallError> for Diagnostic {
    fn from(error: CallError) -> Self {
        error.diagnostic
    }
}

/// Adds a note on what the plugin is granted. A bundled plugin gets none, as its errors are about the rondo.
fn note_grants(diagnostic: Diagnostic, plugin: &Plugin) -> Diagnostic {
    if plugin.origin.location == PluginLocation::Bundled {
        return diagnostic;
    }
    diagnostic.note("from", grants::messages::summary(&plugin.manifest, &plugin.grants))
}

/// Puts an error from wasmtime in words for the user, with "it" meaning the plugin.
pub fn describe_crash(error: &wasmtime::Error) -> String {
    match error.downcast_ref::<Trap>() {
        Some(Trap::UnreachableCodeReached) => "it panicked or aborted".to_owned(),
        Some(Trap::StackOverflow) => "it overflowed its stack".to_owned(),
        Some(Trap::MemoryOutOfBounds) => {
            "it reached outside its memory, through a bad pointer or by overflowing its stack".to_owned()
        }
        _ if error.is::<I32Exit>() => "it exited".to_owned(),
        _ => {
            let message = format!("{error:#}");
            // The type of this error is private to wasmtime, so only its text identifies it.
            if message.contains("too much data") {
                format!("its result is too large; the limit is {} MiB", MAX_RESULT_BYTES >> 20)
            } else {
                message
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::WordKind;
    use crate::plugin::testing::plugin_with_words;

    const GRANTS_NOTE: &str = "the plugin `demo`, which is granted no files, environment variables or hosts";

    fn demo() -> Plugin {
        plugin_with_words("demo", &[(WordKind::Step, "work")])
    }

    #[test]
    fn a_returned_error_notes_the_grants_unless_the_plugin_is_bundled() {
        let mut plugin = demo();
        let plain = Diagnostic::error(Code::PluginMessage, "no such city");
        assert_eq!(
            CallError::rejected(&plugin, "no such city").diagnostic,
            plain.clone().note("from", GRANTS_NOTE)
        );
        plugin.origin.location = PluginLocation::Bundled;
        assert_eq!(CallError::rejected(&plugin, "no such city").diagnostic, plain);
    }

    #[test]
    fn a_panic_notes_the_grants_and_another_trap_does_not() {
        let crash = |trap: Trap| CallError::crashed(&demo(), &trap.into()).diagnostic;
        let failed =
            |cause| Diagnostic::error(Code::PluginFailed, format!("the plugin `demo` failed: {cause}"));
        assert_eq!(
            crash(Trap::UnreachableCodeReached),
            failed("it panicked or aborted").note("from", GRANTS_NOTE)
        );
        assert_eq!(crash(Trap::StackOverflow), failed("it overflowed its stack"));
    }

    #[test]
    fn an_exit_is_described_without_its_status() {
        assert_eq!(describe_crash(&I32Exit(3).into()), "it exited");
    }
}
