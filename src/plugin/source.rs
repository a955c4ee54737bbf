//! The file or URL that a plugin is read from.

use std::fmt;
use std::path::{Path, PathBuf};

use reqwest::Url;

use crate::base::web;

#[derive(Clone)]
pub enum PluginSource {
    File(PathBuf),
    /// It starts with `http://`, `https://` or `oci://`.
    Url(String),
}

impl PluginSource {
    /// Reads `text` as a URL, or else as a path that starts from `base_folder`.
    pub fn new(text: &str, base_folder: &Path) -> Self {
        if web::is_download_address(text) {
            Self::Url(text.to_owned())
        } else {
            Self::File(base_folder.join(text))
        }
    }

    /// Whether the source as it is shown lacks a part that a download needs.
    pub fn has_hidden_parts(&self) -> bool {
        let Self::Url(text) = self else { return false };
        Url::parse(text).is_ok_and(|url| url.authority().contains('@') || url.query().is_some())
    }
}

/// A URL is shown without the parts that may hold a credential.
impl fmt::Display for PluginSource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Url(text) => match Url::parse(text) {
                Ok(url) if text.starts_with(web::OCI_SCHEME) => {
                    let host = url.authority().rsplit('@').next().unwrap_or_default();
                    write!(formatter, "{}{host}{}", web::OCI_SCHEME, url.path())
                }
                Ok(url) => formatter.write_str(&web::address(&url)),
                Err(_) => formatter.write_str(text),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_starts_from_the_base_folder() {
        let source = PluginSource::new("a.wasm", Path::new("suite"));
        assert!(matches!(source, PluginSource::File(path) if path == Path::new("suite").join("a.wasm")));
    }

    #[test]
    fn a_url_is_shown_without_its_password_and_query() {
        let source = PluginSource::new("https://me:pass@example.com/a.wasm?token=1", Path::new("suite"));
        assert_eq!(source.to_string(), "https://example.com/a.wasm");
        let source = PluginSource::new("oci://me:pass@example.com:5000/team/a:1", Path::new("suite"));
        assert_eq!(source.to_string(), "oci://example.com:5000/team/a:1");
    }
}
