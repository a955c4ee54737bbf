use kit::{Result, Verdict, response};
use serde_json::Value as Json;

use crate::parse_duration;

fn fact(field: &str) -> Result<Json> {
    response(field)?.ok_or_else(|| "there is no response to check here".into())
}

pub fn is_error(wanted: bool) -> Result<Verdict> {
    let name = |is_error| if is_error { "an error" } else { "a success" };
    let actual = fact("is_error")? == true;
    Ok(Verdict::new(actual == wanted, name(wanted)).got(name(actual)))
}

pub fn error_code(wanted: f64) -> Result<Verdict> {
    let code = response("error")?.and_then(|error| error["code"].as_f64());
    let actual = match code {
        Some(code) => code.to_string(),
        None if fact("is_error")? == true => "an error result, which has no code".into(),
        None => "a success".into(),
    };
    Ok(Verdict::new(code == Some(wanted), format!("the error code {wanted}")).got(actual))
}

pub fn max_duration(limit: &str) -> Result<Verdict> {
    let took = fact("duration_ms")?.as_f64().ok_or("the duration is not a number")?;
    let passed = took <= parse_duration(limit)?.as_secs_f64() * 1000.0;
    Ok(Verdict::new(passed, format!("an answer within {limit}")).got(format!("one after {took} ms")))
}
