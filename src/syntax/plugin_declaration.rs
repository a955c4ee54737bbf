use std::time::Duration;

use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};

/// One item under `plugins:`.
pub struct PluginDeclaration {
    pub span: Span,
    pub which: PluginReference,
    pub allow: Vec<Allowance>,
    pub timeout: Option<Duration>,
    pub memory_bytes: Option<usize>,
}

pub enum PluginReference {
    /// A path or a URL.
    Source { source: Spanned<String>, sha256: Option<Spanned<String>> },
    /// One that is installed or bundled.
    Name(Spanned<String>),
}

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

    /// The one spelling that a need and a grant are compared in.
    pub fn normal_form(self, item: &str) -> Result<String, Diagnostic> {
        match self {
            _ if item.trim().is_empty() => {
                Err(Diagnostic::error(Code::InvalidValue, format!("an item under `{}` is empty", self.key())))
            }
            Self::Env | Self::Secrets => Ok(item.to_owned()),
            Self::Read | Self::Write => {
                let parts: Vec<&str> = item.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
                let root = if item.starts_with('/') {
                    "/"
                } else if parts.is_empty() {
                    "."
                } else {
                    ""
                };
                Ok(format!("{root}{}", parts.join("/")))
            }
            Self::Http => match item.parse::<http::uri::Authority>() {
                Ok(host)
                    if !item.contains(['@', '*']) && (host.port_u16().is_some() || host.host() == item) =>
                {
                    Ok(item.to_lowercase())
                }
                _ => Err(Diagnostic::error(
                    Code::InvalidValue,
                    format!("`{item}` is not a host; write it as in `api.example.com` or `localhost:8080`"),
                )),
            },
        }
    }
}
