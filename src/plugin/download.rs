use std::time::Duration;

use super::code::sha256;
use crate::base::web;
use crate::base::{files, folders};

const LARGEST: usize = 256 << 20;
const PATIENCE: Duration = Duration::from_secs(5 * 60);
const SILENCE: Duration = Duration::from_secs(30);

/// With a pin, a file that has been fetched before needs no network. The caller checks the pin.
pub async fn download(url: &str, pin: Option<&str>) -> Result<Vec<u8>, String> {
    let kept = |sha256: &str| Some(folders::cache()?.join("downloads").join(format!("{sha256}.wasm")));
    if let Some(wasm) = pin.and_then(|pin| std::fs::read(kept(pin)?).ok().filter(|wasm| sha256(wasm) == pin))
    {
        return Ok(wasm);
    }
    let wasm = fetch(url).await.map_err(|cause| format!("the download failed: {cause}"))?;
    let found = sha256(&wasm);
    if let Some(path) = kept(&found).filter(|_| pin.is_none_or(|pin| pin == found)) {
        files::write_atomically(&path, &[&wasm]).ok();
    }
    Ok(wasm)
}

async fn fetch(url: &str) -> Result<Vec<u8>, String> {
    let cause = |error: reqwest::Error| web::root_cause(&error.without_url());
    let client = web::client()
        .timeout(PATIENCE)
        .connect_timeout(SILENCE)
        .read_timeout(SILENCE)
        .build()
        .map_err(cause)?;
    let response = client.get(url).send().await.map_err(cause)?;
    if !response.status().is_success() {
        return Err(format!("HTTP {}", response.status()));
    }
    let wasm = web::body_within(response, LARGEST).await.map_err(cause)?;
    wasm.ok_or_else(|| format!("it has more than {} MiB", LARGEST >> 20))
}
