//! Downloading a plugin from a URL or an OCI registry, with a cache that is keyed by the file's hash.

use std::path::PathBuf;
use std::time::Duration;

use super::Artifact;
use crate::base::digest::sha256_hex;
use crate::base::{files, locations, web};

pub const MAX_DOWNLOAD_BYTES: usize = 256 << 20;
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(5 * 60);
/// How long connecting, or any one read, may take.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error("{cause}")]
    Network { cause: String },
    #[error("HTTP {0}")]
    Status(reqwest::StatusCode),
    #[error("it has more than {} MiB", MAX_DOWNLOAD_BYTES >> 20)]
    TooLarge,
    #[error("it took more than {}", humantime::format_duration(DOWNLOAD_TIMEOUT))]
    TooSlow,
}

/// The URL is left out, because it may hold a credential.
impl From<reqwest::Error> for DownloadError {
    fn from(error: reqwest::Error) -> Self {
        Self::Network { cause: web::root_cause(&error.without_url()) }
    }
}

/// Returns the file at `url`. If its hash is pinned and it was downloaded before, no network is needed.
///
/// A download with another hash is returned too, so the caller must check the pin.
pub async fn download(url: &str, pinned_sha256: Option<&str>) -> Result<Vec<u8>, DownloadError> {
    if let Some(wasm) = pinned_sha256.and_then(read_cached) {
        return Ok(wasm);
    }
    let transfer = async {
        if url.starts_with(web::OCI_SCHEME) {
            Artifact::at(url).await?.pull().await
        } else {
            fetch(url).await
        }
    };
    let wasm =
        tokio::time::timeout(DOWNLOAD_TIMEOUT, transfer).await.map_err(|_| DownloadError::TooSlow)??;
    let sha256 = sha256_hex(&wasm);
    if pinned_sha256.is_none_or(|pinned| pinned == sha256)
        && let Some(path) = cache_path(&sha256)
    {
        // If the cache cannot be written, the next run downloads the file again.
        files::write_atomically(&path, &[&wasm]).ok();
    }
    Ok(wasm)
}

pub fn cache_path(sha256: &str) -> Option<PathBuf> {
    Some(locations::cache()?.join("downloads").join(format!("{sha256}.wasm")))
}

/// A damaged file counts as missing.
fn read_cached(sha256: &str) -> Option<Vec<u8>> {
    let wasm = std::fs::read(cache_path(sha256)?).ok()?;
    if sha256_hex(&wasm) == sha256 { Some(wasm) } else { None }
}

async fn fetch(url: &str) -> Result<Vec<u8>, DownloadError> {
    let client = web::client().connect_timeout(IDLE_TIMEOUT).read_timeout(IDLE_TIMEOUT).build()?;
    let response = client.get(url).send().await?;
    if !response.status().is_success() {
        return Err(DownloadError::Status(response.status()));
    }
    web::body_within(response, MAX_DOWNLOAD_BYTES).await?.ok_or(DownloadError::TooLarge)
}
