use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::Revision;

/// A server, with everything about it worked out.
#[derive(Clone)]
pub struct Target {
    pub endpoint: Endpoint,
    pub pinned: Option<Revision>,
    pub startup_timeout: Duration,
}

#[derive(Clone)]
pub enum Endpoint {
    Stdio(Launch),
    Http(Web),
}

#[derive(Clone, Default)]
pub struct Launch {
    pub command: PathBuf,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Web {
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
}

impl Target {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, pinned: None, startup_timeout: Duration::from_secs(120) }
    }
}

impl Endpoint {
    /// What is done to such a server, for saying that it cannot be.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Stdio(_) => "start",
            Self::Http(_) => "reach",
        }
    }
}

impl Web {
    pub fn new(url: &str) -> Result<Self, String> {
        match Url::parse(url) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => {
                Ok(Self { url, headers: HeaderMap::new() })
            }
            _ => Err(format!("`{url}` is not a URL that starts with http:// or https://")),
        }
    }

    pub fn with_headers_of(self, other: Self) -> Self {
        Self { headers: other.headers, ..self }
    }

    /// The error leaves the value out, as it may well be a secret.
    pub fn set_header(&mut self, name: &str, value: &str) -> Result<(), String> {
        let header =
            HeaderName::try_from(name).map_err(|_| format!("`{name}` cannot be the name of a header"))?;
        let value = HeaderValue::try_from(value).map_err(|_| {
            format!("the header `{name}` has a line break or another control character in it")
        })?;
        self.headers.insert(header, value);
        Ok(())
    }

    pub(super) fn address(&self) -> String {
        crate::web::address(&self.url)
    }
}
