use kit::{Result, context, decode, runner};
use serde_json::Value as Json;

use crate::parse_duration;

pub fn sleep(config: &str) -> Result<String> {
    let duration = parse_duration(&decode::<String>(config)?)?;
    runner::sleep(duration.as_nanos().div_ceil(1_000_000) as u64);
    Ok("null".into())
}

pub fn print(config: &str) -> Result<String> {
    context::log("info", &crate::words(config)?.concat());
    Ok(config.to_owned())
}

pub fn request(config: &str) -> Result<String> {
    let config: Json = decode(config)?;
    let params = config.get("params").map_or_else(|| "{}".into(), Json::to_string);
    runner::request(config["method"].as_str().unwrap_or_default(), &params)
}

/// The host refuses these as well, but only once the run is under way.
pub fn refuse_tool_call(config: &str) -> Result<()> {
    match decode::<Json>(config)?["method"].as_str() {
        Some("tools/call") => Err("`request` cannot call a tool; use a `tool:` step".into()),
        Some("initialize" | "server/discover") => Err("`request` cannot repeat the handshake".into()),
        Some(method) if method.starts_with("notifications/") => Err("a notification is no request".into()),
        _ => Ok(()),
    }
}
