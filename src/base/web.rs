//! What every HTTP client here has in common.

use reqwest::{Client, ClientBuilder, Url};

pub fn crypto_provider() -> rustls::crypto::CryptoProvider {
    #[allow(deprecated, reason = "the other provider is a large C library with a build system of its own")]
    rustls::crypto::ring::default_provider()
}

pub fn install_crypto_provider() {
    // It fails only where a provider is installed already.
    crypto_provider().install_default().ok();
}

pub fn client() -> ClientBuilder {
    install_crypto_provider();
    Client::builder().user_agent(concat!("ocarina/", env!("CARGO_PKG_VERSION")))
}

/// For requests to this origin and no other.
pub fn client_for(url: &Url) -> ClientBuilder {
    let needs_tls = url.scheme() == "https" || proxy_for(url).is_some_and(|proxy| proxy.starts_with("https"));
    // Reading the system's certificates takes longer than a whole local run.
    if needs_tls { client() } else { client().tls_certs_only([]) }
}

/// The proxy that the environment names for this URL, without its password.
pub fn proxy_for(url: &Url) -> Option<String> {
    let proxy =
        hyper_util::client::proxy::matcher::Matcher::from_env().intercept(&url.as_str().parse().ok()?)?;
    Some(proxy.uri().to_string())
}

pub fn is_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

/// The outer errors only say that a request was being sent, and repeat the URL with its secrets.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

/// The URL without the parts where credentials go.
pub fn address(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// `None` for a body of more than `limit` bytes, which is not read to its end.
pub async fn body_within(mut response: reqwest::Response, limit: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            return Ok(None);
        }
    }
    Ok(Some(body))
}
