//! The assertions on how a call went, whatever its output: `is_error`, `replies`, `error_code` and `max_duration`.

use kit::{Result, Verdict, response_field};
use serde_json::Value as Json;

use crate::config;

pub fn is_error(expected: bool) -> Result<Verdict> {
    let describe = |is_error| if is_error { "an error" } else { "a success" };
    let actual = call_failed()?;
    Ok(Verdict::new(actual == expected, describe(expected)).with_actual(describe(actual)))
}

/// A call that got no reply has failed its step before any check, so this has only to allow an error.
pub fn replies() -> Result<Verdict> {
    call_failed()?;
    Ok(Verdict::new(true, "a reply"))
}

pub fn error_code(expected: f64) -> Result<Verdict> {
    let code = response_field("error")?.and_then(|error| error["code"].as_f64());
    let actual = if let Some(code) = code {
        code.to_string()
    } else if call_failed()? {
        "an error result, which has no code".into()
    } else {
        "a success".into()
    };
    Ok(Verdict::new(code == Some(expected), format!("the error code {expected}")).with_actual(actual))
}

pub fn max_duration(limit: &str) -> Result<Verdict> {
    let duration_ms = required_field("duration_ms")?.as_f64().ok_or("the duration is not a number")?;
    let limit_ms = config::duration(limit)?.as_secs_f64() * 1000.0;
    Ok(Verdict::new(duration_ms <= limit_ms, format!("an answer within {limit}"))
        .with_actual(format!("one after {duration_ms} ms")))
}

fn call_failed() -> Result<bool> {
    Ok(required_field("is_error")? == Json::Bool(true))
}

/// Gets a field that every response has.
fn required_field(name: &str) -> Result<Json> {
    response_field(name)?.ok_or_else(|| "there is no response to check here".into())
}
