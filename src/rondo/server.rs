use std::time::Duration;

use super::{Binding, CheckGroup, Form, Setting};
use crate::diagnostic::Spanned;

/// The key of a lone `server:`.
pub const DEFAULT_SERVER: &str = "default";

pub struct Server {
    pub key: Spanned<String>,
    /// The named server that the other fields are laid over.
    pub base: Option<Spanned<Form>>,
    pub command: Option<Spanned<Form>>,
    pub args: Option<Spanned<Form>>,
    pub env: Vec<Binding>,
    pub cwd: Option<Spanned<Form>>,
    pub url: Option<Spanned<Form>>,
    pub headers: Vec<Binding>,
    pub protocol: Option<Spanned<Form>>,
    pub startup_timeout: Option<Setting<Duration>>,
    /// A result is an error where all the checks of any one group hold.
    pub error_if: Vec<CheckGroup>,
}

impl Server {
    pub fn new(key: Spanned<String>) -> Self {
        Self {
            key,
            base: None,
            command: None,
            args: None,
            env: Vec::new(),
            cwd: None,
            url: None,
            headers: Vec::new(),
            protocol: None,
            startup_timeout: None,
            error_if: Vec::new(),
        }
    }

    /// How a sentence refers to the server with this key.
    pub fn called(key: &str) -> String {
        if key == DEFAULT_SERVER { "the server".to_owned() } else { format!("the server `{key}`") }
    }

    /// Everything that is expanded before the server starts.
    pub fn forms(&self) -> impl Iterator<Item = &Spanned<Form>> {
        let fields = [&self.base, &self.command, &self.args, &self.cwd, &self.url, &self.protocol];
        let entries = self.env.iter().chain(&self.headers).map(|entry| &entry.value);
        fields
            .into_iter()
            .flatten()
            .chain(entries)
            .chain(self.startup_timeout.iter().filter_map(Setting::form))
    }
}
