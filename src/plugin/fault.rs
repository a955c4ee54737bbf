//! What the user is told when a call into a plugin does not end well.

use wasmtime::Trap;
use wasmtime_wasi::I32Exit;

use super::sandbox::{LARGEST_RESULT, LONGEST_MESSAGE};
use super::{Plugin, PluginLocation};
use crate::base::diagnostic::{Code, Diagnostic, Span};
use crate::base::value::shorten;

pub struct CallError {
    pub diagnostic: Diagnostic,
    /// The plugin broke, and did not give an error of its own.
    pub is_fault: bool,
}

impl CallError {
    pub(super) fn refusal(plugin: &Plugin, message: &str) -> Self {
        Self {
            diagnostic: Diagnostic::error(Code::InvalidPlugin, shorten(message, LONGEST_MESSAGE)),
            is_fault: false,
        }
        .with_grants(plugin)
    }

    pub(super) fn fault(plugin: &Plugin, error: &wasmtime::Error) -> Self {
        let message = format!("the plugin `{}` failed: {}", plugin.manifest.name, cause(error));
        let fault = Self { diagnostic: Diagnostic::error(Code::InvalidPlugin, message), is_fault: true };
        // That is how a variable that is not there ends in a plugin that does not expect it.
        if error.downcast_ref() == Some(&Trap::UnreachableCodeReached) {
            fault.with_grants(plugin)
        } else {
            fault
        }
    }

    /// The errors of bundled plugins are about the rondo, and need no more.
    fn with_grants(self, plugin: &Plugin) -> Self {
        self.noting(
            "from",
            (plugin.origin.place != PluginLocation::Bundled)
                .then(|| plugin.grants.reminder(&plugin.manifest.name)),
        )
    }

    pub(super) fn noting(self, label: &'static str, text: Option<String>) -> Self {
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

pub fn cause(error: &wasmtime::Error) -> String {
    match (error.downcast_ref::<Trap>(), format!("{error:#}")) {
        (Some(Trap::UnreachableCodeReached), _) => "it panicked or aborted".to_owned(),
        (Some(Trap::StackOverflow), _) => "it overflowed its stack".to_owned(),
        (Some(Trap::MemoryOutOfBounds), _) => {
            "it reached outside its memory, through a bad pointer or by overflowing its stack".to_owned()
        }
        _ if error.is::<I32Exit>() => "it exited".to_owned(),
        // wasmtime keeps this error's type to itself.
        (_, cause) if cause.contains("too much data") => {
            format!("its result is too large; the limit is {} MiB", LARGEST_RESULT >> 20)
        }
        (_, cause) => cause,
    }
}
