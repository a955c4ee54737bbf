//! Setting up HTTP clients, and describing URLs and request errors without their secrets.

use std::error::Error;
use std::net::IpAddr;

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{Client, ClientBuilder, Response, Url};

pub const USER_AGENT: &str = concat!("ocarina/", env!("CARGO_PKG_VERSION"));
pub const OCI_SCHEME: &str = "oci://";

pub fn crypto_provider() -> rustls::crypto::CryptoProvider {
    #[allow(deprecated, reason = "the other provider is a large C library with a build system of its own")]
    rustls::crypto::ring::default_provider()
}

pub fn install_crypto_provider() {
    // This fails only if a provider is already installed.
    crypto_provider().install_default().ok();
}

/// Starts a client that may be used for any URL.
pub fn client() -> ClientBuilder {
    install_crypto_provider();
    Client::builder().user_agent(USER_AGENT)
}

/// Starts a client that is used only for the origin of `url`.
pub fn client_for(url: &Url) -> ClientBuilder {
    let needs_tls = url.scheme() == "https" || proxy_for(url).is_some_and(|proxy| proxy.starts_with("https"));
    // Reading the system's certificates takes longer than a whole local run, so it is skipped if possible.
    if needs_tls { client() } else { client().tls_certs_only([]) }
}

/// The proxy that the environment names for this URL, without its password.
pub fn proxy_for(url: &Url) -> Option<String> {
    let uri = url.as_str().parse().ok()?;
    let proxy = Matcher::from_env().intercept(&uri)?;
    Some(proxy.uri().to_string())
}

pub fn is_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

/// Whether a plugin's `source` is a URL or names a registry, and so is no file.
pub fn is_download_address(text: &str) -> bool {
    is_url(text) || text.starts_with(OCI_SCHEME)
}

/// `host` is as in a URL, where an IPv6 address has brackets.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

/// The message of the innermost error.
///
/// The outer errors only say that a request was being sent, and they repeat the URL with its secrets.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let mut innermost = error;
    while let Some(source) = innermost.source() {
        innermost = source;
    }
    innermost.to_string()
}

/// The URL without its user, password, query and fragment, any of which may hold a credential.
pub fn address(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// Reads the body, or stops and returns `None` as soon as it is longer than `max_bytes`.
pub async fn body_within(mut response: Response, max_bytes: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > max_bytes {
            return Ok(None);
        }
    }
    Ok(Some(body))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_has_no_credentials() {
        let url = Url::parse("https://ann:hunter2@example.com:8443/mcp?token=abc#top").unwrap();
        assert_eq!(address(&url), "https://example.com:8443/mcp");
    }

    #[test]
    fn the_root_cause_is_the_innermost_error() {
        let error = anyhow::anyhow!("connection refused").context("connecting").context("sending a request");
        assert_eq!(root_cause(error.as_ref()), "connection refused");
    }
}
