//! What a rondo says about a plugin: where it is, and what it may access.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::base::files;

/// One item under `plugins:`.
#[derive(Clone)]
pub struct PluginDeclaration {
    pub span: Span,
    pub reference: PluginReference,
    pub allow: Vec<Allowance>,
    pub timeout: Option<Duration>,
    pub memory_bytes: Option<usize>,
}

#[derive(Clone)]
pub enum PluginReference {
    /// A path or a URL.
    Source { source: Spanned<String>, sha256: Option<Spanned<String>> },
    /// The name of an installed or bundled plugin.
    Name(Spanned<String>),
}

/// One key under `allow:`, with its items.
#[derive(Clone)]
pub struct Allowance {
    pub access: Access,
    pub items: Vec<Spanned<String>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Env,
    Read,
    Write,
    Http,
    Secrets,
}

impl PluginDeclaration {
    /// The folder that its paths start at.
    pub fn folder(&self) -> &Path {
        self.span.source.as_ref().map_or(Path::new(""), |source| source.folder())
    }

    /// The plugin's file, if it has a `source`.
    pub fn file(&self) -> Option<PathBuf> {
        let PluginReference::Source { source, .. } = &self.reference else { return None };
        Some(self.folder().join(source.as_str()))
    }

    /// Adds a project's declarations, except of the plugins that the rondo declares itself.
    pub fn inherit(own: &mut Vec<Self>, of_project: &[Self]) {
        for declaration in of_project {
            if !own.iter().any(|other| other.is_of_same_plugin(declaration)) {
                own.push(declaration.clone());
            }
        }
    }

    fn is_of_same_plugin(&self, other: &Self) -> bool {
        let canonical_file = |declaration: &Self| declaration.file().map(|file| files::canonical(&file));
        match (&self.reference, &other.reference) {
            (PluginReference::Name(own), PluginReference::Name(others)) => own.value == others.value,
            (PluginReference::Source { source: own, .. }, PluginReference::Source { source: others, .. })
                if own.contains("://") =>
            {
                own.value == others.value
            }
            _ => canonical_file(self) == canonical_file(other),
        }
    }
}

impl Access {
    pub const ALL: [Self; 5] = [Self::Env, Self::Read, Self::Write, Self::Http, Self::Secrets];
    /// What `secrets: true` grants.
    pub const EVERY_SECRET: &str = "*";

    pub fn key(self) -> &'static str {
        match self {
            Self::Env => "env",
            Self::Read => "read",
            Self::Write => "write",
            Self::Http => "http",
            Self::Secrets => "secrets",
        }
    }

    /// Normalises a path or a host, so that what a plugin needs can be compared with what is granted.
    pub fn normal_form(self, item: &str) -> Result<String, Diagnostic> {
        if item.trim().is_empty() {
            return Err(Diagnostic::error(
                Code::InvalidValue,
                format!("an item under `{}` is empty", self.key()),
            ));
        }
        match self {
            Self::Env | Self::Secrets => Ok(item.to_owned()),
            Self::Read | Self::Write => Ok(normal_path(item)),
            Self::Http if is_host(item) => Ok(item.to_lowercase()),
            Self::Http => Err(Diagnostic::error(
                Code::InvalidValue,
                format!("`{item}` is not a host; write it as in `api.example.com` or `localhost:8080`"),
            )),
        }
    }
}

fn normal_path(path: &str) -> String {
    let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if path.starts_with('/') {
        format!("/{}", parts.join("/"))
    } else if parts.is_empty() {
        ".".to_owned()
    } else {
        parts.join("/")
    }
}

/// Whether the text is a host with an optional port, and with no user name or wildcard.
fn is_host(text: &str) -> bool {
    let Ok(authority) = text.parse::<http::uri::Authority>() else { return false };
    !text.contains(['@', '*']) && (authority.port_u16().is_some() || authority.host() == text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_that_name_the_same_folder_have_one_form() {
        for (written, normal) in [("./a//b/", "a/b"), ("./", "."), ("/a/./b", "/a/b"), ("/", "/")] {
            assert_eq!(Access::Read.normal_form(written).unwrap(), normal);
        }
    }

    #[test]
    fn a_host_is_lowercased_and_anything_more_is_rejected() {
        assert_eq!(Access::Http.normal_form("API.example.com:80").unwrap(), "api.example.com:80");
        for item in ["https://example.com", "*.example.com", "me@example.com", "example.com:port", " "] {
            assert!(Access::Http.normal_form(item).is_err(), "{item}");
        }
    }
}
