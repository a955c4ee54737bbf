//! The steps `sleep`, `print` and `request`. Each takes its config and returns its output as JSON text.

use kit::{Result, context, decode, runner};
use serde_json::Value as Json;

use crate::config;

pub fn sleep(config: &str) -> Result<String> {
    let duration = config::duration(&decode::<String>(config)?)?;
    let milliseconds = duration.as_nanos().div_ceil(1_000_000);
    runner::sleep(milliseconds as u64);
    Ok("null".into())
}

pub fn print(config: &str) -> Result<String> {
    context::log("info", &config::strings(config)?.concat());
    Ok(config.to_owned())
}

pub fn request(config: &str) -> Result<String> {
    let config: Json = decode(config)?;
    let params = config.get("params").map_or_else(|| "{}".into(), Json::to_string);
    runner::request(config["method"].as_str().unwrap_or_default(), &params)
}

/// Rejects the methods that `request` may not send. The host rejects them too, but only during the run.
pub fn validate_request(config: &str) -> Result<()> {
    match decode::<Json>(config)?["method"].as_str() {
        Some("tools/call") => Err("`request` cannot call a tool; use a `tool:` step".into()),
        Some("initialize" | "server/discover") => Err("`request` cannot repeat the handshake".into()),
        Some(method) if method.starts_with("notifications/") => Err("a notification is no request".into()),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_no_tool_call_handshake_or_notification() {
        let validate = |method| validate_request(&format!(r#"{{"method": "{method}"}}"#));
        assert_eq!(validate("tools/list"), Ok(()));
        assert_eq!(validate("tools/call").unwrap_err(), "`request` cannot call a tool; use a `tool:` step");
        assert_eq!(validate("initialize").unwrap_err(), "`request` cannot repeat the handshake");
        assert_eq!(validate("server/discover").unwrap_err(), "`request` cannot repeat the handshake");
        assert_eq!(validate("notifications/cancelled").unwrap_err(), "a notification is no request");
    }
}
