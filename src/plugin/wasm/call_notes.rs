//! What a plugin printed and what it was denied during one call, and how the user hears of it.

use super::CallError;
use super::instance::PluginInstance;
use crate::plugin::grants::messages::denial;
use crate::plugin::{LogLevel, Manifest, PluginContext};
use crate::syntax::Access;

/// Each field is a text for the user.
pub struct CallNotes {
    printed: Option<String>,
    denied_host: Option<String>,
    denied_path: Option<String>,
    denied_secret: Option<String>,
}

impl CallNotes {
    /// Takes the notes out of the instance, so that its next call starts with none.
    pub fn take(instance: &mut PluginInstance, manifest: &Manifest) -> Self {
        let data = instance.store.data_mut();
        Self {
            printed: instance.output.take(),
            denied_host: data.outbound.denied.take().map(|host| denial(manifest, Access::Http, &host)),
            denied_path: data.root_folder.denied.take().map(|(access, path)| denial(manifest, access, &path)),
            denied_secret: data
                .secret_access
                .denied
                .take()
                .map(|name| denial(manifest, Access::Secrets, &name)),
        }
    }

    /// For a call that failed.
    pub fn attach_to(self, error: CallError) -> CallError {
        error
            .with_optional_note("denied", self.denied_host)
            .with_optional_note("denied", self.denied_path)
            .with_optional_note("denied", self.denied_secret)
            .with_optional_note("printed", self.printed)
    }

    /// For a call that succeeded.
    pub fn log(self, context: &dyn PluginContext) {
        let entries = [
            (LogLevel::Debug, self.printed),
            // Language runtimes look for files of their own, so a denied path is no cause for a warning.
            (LogLevel::Debug, self.denied_path),
            (LogLevel::Warn, self.denied_host),
            (LogLevel::Warn, self.denied_secret),
        ];
        for (level, text) in entries {
            if let Some(text) = text {
                context.log(level, text);
            }
        }
    }
}
