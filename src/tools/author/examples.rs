//! A manifest's examples, run as tests.

use std::collections::VecDeque;

use async_trait::async_trait;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::{Value, Variables};
use crate::plugin::{CallError, Example, LogLevel, PluginContext, PluginWord, Runner, Sandbox, WordKind};

/// The example goes the way of a rondo's config: fitted, checked, inspected and then used.
pub async fn try_example(
    sandbox: &Sandbox,
    provision: &PluginWord,
    example: &Example,
    on_log: &(dyn Fn(LogLevel, &str) + Sync),
) -> Result<(), Diagnostic> {
    let mut rehearsal = Rehearsal {
        variables: example.variables.iter().map(|(name, json)| (name.clone(), value(json))).collect(),
        replies: example.replies.iter().map(|json| value(json)).collect(),
        example,
        on_log,
    };
    let outcome = perform(sandbox, provision, &mut rehearsal).await;
    let wanted =
        example.result.as_deref().map(value).or((provision.kind == WordKind::Step).then_some(Value::NULL));
    let shown = |result: &Option<Value>| result.as_ref().map_or_else(|| "no match".to_owned(), Value::brief);
    let outcome = match outcome {
        // A crash is never the error that an example expects.
        Err(CallError { diagnostic, is_fault: true }) => return Err(diagnostic),
        outcome => outcome.map_err(Diagnostic::from),
    };
    match (outcome, &example.error) {
        (_, Some(part)) if part.is_empty() => Err(Diagnostic::error(
            Code::PluginFailed,
            "the example's `error` is empty, so any error would do",
        )),
        (Err(error), Some(part)) if error.message.contains(part) => Ok(()),
        (Err(error), Some(part)) => Err(Diagnostic {
            message: format!("expected an error with {part:?}, got: {}", error.message),
            ..error
        }),
        (Err(error), None) => Err(error),
        (Ok(result), Some(part)) => Err(Diagnostic::error(
            Code::PluginFailed,
            format!("expected an error with {part:?}, got {}", shown(&result)),
        )),
        (Ok(_), None) if provision.kind == WordKind::Assertion && wanted.is_none() => {
            Err(Diagnostic::error(Code::PluginFailed, "the example has no `result`"))
        }
        (Ok(result), None) if result.as_ref().map(comparable) == wanted.as_ref().map(comparable) => Ok(()),
        (Ok(result), None) => Err(Diagnostic::error(
            Code::PluginFailed,
            format!("expected {}, got {}", shown(&wanted), shown(&result)),
        )),
    }
}

async fn perform(
    sandbox: &Sandbox,
    provision: &PluginWord,
    rehearsal: &mut Rehearsal<'_>,
) -> Result<Option<Value>, CallError> {
    let example = rehearsal.example;
    let config = provision
        .prepare(&example.config.as_deref().map_or(Value::NULL, value))
        .map_err(|diagnostic| CallError { diagnostic, is_fault: false })?;
    let subject = example.subject.as_deref().map_or(Value::NULL, value).into_output();
    sandbox.inspect(provision, &config, rehearsal).await?;
    match provision.kind {
        WordKind::Assertion => {
            Ok(Some(Json::Bool(sandbox.check(provision, &config, &subject, rehearsal).await?.passed).into()))
        }
        WordKind::Selector => sandbox.select(provision, &config, &subject, rehearsal).await,
        WordKind::Step => sandbox.run(provision, &config, rehearsal).await.map(Some),
    }
}

fn value(json: &RawValue) -> Value {
    Value::parse(json.get()).unwrap_or(Value::NULL)
}

/// Languages disagree on whether a whole double is written `2` or `2.0`.
fn comparable(value: &Value) -> Json {
    fn settle(json: &mut Json) {
        match json {
            Json::Array(elements) => elements.iter_mut().for_each(settle),
            Json::Object(fields) => fields.values_mut().for_each(settle),
            Json::Number(number) => {
                if let Some(real) =
                    number.as_f64().filter(|real| number.is_f64() && *real == (*real as i64) as f64)
                {
                    *json = (real as i64).into();
                }
            }
            _ => {}
        }
    }
    let mut json = value.to_tree().unwrap_or_else(|_| value.json().into());
    settle(&mut json);
    json
}

/// Stands in for the engine, with what the example supplies.
struct Rehearsal<'a> {
    example: &'a Example,
    variables: Variables,
    replies: VecDeque<Value>,
    on_log: &'a (dyn Fn(LogLevel, &str) + Sync),
}

impl Rehearsal<'_> {
    fn next_reply(&mut self) -> Result<Value, String> {
        self.replies
            .pop_front()
            .ok_or_else(|| "an example has no server, and this one has no more `replies`".to_owned())
    }
}

impl PluginContext for Rehearsal<'_> {
    fn variables(&self) -> Variables {
        self.variables.clone()
    }

    fn response(&self, field: &str) -> Option<Value> {
        self.example.response.get(field).map(|fact| value(fact))
    }

    fn log(&self, level: LogLevel, text: String) {
        (self.on_log)(level, &text);
    }
}

#[async_trait]
impl Runner for Rehearsal<'_> {
    async fn call_tool(&mut self, _: &str, _: Value) -> Result<Value, String> {
        self.next_reply().map(Value::into_output)
    }

    async fn request(&mut self, _: &str, _: Value) -> Result<Value, String> {
        self.next_reply()
    }

    fn set_variable(&mut self, name: &str, value: Value) -> Result<(), String> {
        self.variables.insert(name.to_owned(), value);
        Ok(())
    }
}
