//! Secrets are masked here, once, on an event's way in to every report.

use super::{Console, Report};
use crate::base::diagnostic::Diagnostic;
use crate::base::secrets::{self, mask};
use crate::base::value::Value;
use crate::engine::{Event, SkipReason, StepExecution, StepInfo, StepOutcome, StepReport};
use crate::mcp::{Direction, ServerActivity};

pub struct SecretFilter {
    reports: Vec<Box<dyn Report>>,
    /// While a step runs whose output is to become a secret, what its server says has to wait.
    /// A frame has a direction, and a line of stderr has none.
    held: Option<Vec<(String, Option<Direction>, String)>>,
}

impl SecretFilter {
    pub fn new(reports: Vec<Box<dyn Report>>) -> Self {
        Self { reports, held: None }
    }

    pub fn on_event(&mut self, event: &Event, console: &Console) {
        match (event, &mut self.held) {
            (Event::StepStarted { sets_secret: true, .. }, None) => self.held = Some(Vec::new()),
            (Event::Server { key, activity: ServerActivity::Frame(direction, frame) }, Some(held)) => {
                return held.push(((*key).to_owned(), Some(*direction), (*frame).to_owned()));
            }
            (Event::Server { key, activity: ServerActivity::Stderr(line) }, Some(held)) => {
                return held.push(((*key).to_owned(), None, (*line).to_owned()));
            }
            (Event::StepFinished(_) | Event::RunFinished(_), held @ Some(_)) => {
                for (key, direction, text) in held.take().unwrap_or_default() {
                    let activity = &direction.map_or(ServerActivity::Stderr(&text), |direction| {
                        ServerActivity::Frame(direction, &text)
                    });
                    self.on_event(&Event::Server { key: &key, activity }, console);
                }
            }
            _ => {}
        }
        let mut pass =
            |event: &Event| self.reports.iter_mut().for_each(|report| report.on_event(event, console));
        match *event {
            _ if !secrets::any() => pass(event),
            Event::Diagnostic(diagnostic) => pass(&Event::Diagnostic(&diagnostic.masked())),
            Event::RunStarted { title, description, file, row, built_in } => {
                let (description, row) = (description.map(mask), row.map(mask));
                pass(&Event::RunStarted {
                    title: &mask(title),
                    description: description.as_deref(),
                    file,
                    row: row.as_deref(),
                    built_in,
                });
            }
            Event::StepStarted { name, sets_secret } => {
                pass(&Event::StepStarted { name: &mask(name), sets_secret })
            }
            Event::Retrying { attempt, delay, because } => {
                pass(&Event::Retrying { attempt, delay, because: &mask(because) })
            }
            Event::Log(level, text) => pass(&Event::Log(level, &mask(text))),
            Event::Server { key, activity } => {
                let mut pass = |activity| pass(&Event::Server { key, activity: &activity });
                match activity {
                    ServerActivity::Frame(direction, frame) => {
                        pass(ServerActivity::Frame(*direction, &masked_frame(frame)))
                    }
                    ServerActivity::Stderr(line) => pass(ServerActivity::Stderr(&mask(line))),
                    ServerActivity::Progress(progress) => pass(ServerActivity::Progress(&mask(progress))),
                    ServerActivity::Warning(warning) => {
                        pass(ServerActivity::Warning(mask(warning).into_owned()))
                    }
                }
            }
            Event::StepFinished(report) => pass(&Event::StepFinished(&masked_report(report))),
            Event::Compiling(_)
            | Event::Waiting(_)
            | Event::FailuresHandled { .. }
            | Event::RunFinished(_) => pass(event),
        }
    }
}

/// A message stays one that can be read, with its id and its method.
fn masked_frame(frame: &str) -> String {
    match Value::fields_in(&frame.into()).filter(|_| secrets::appear_in(frame)) {
        Some(mut fields) => {
            let payloads =
                fields.iter_mut().filter(|(key, _)| !matches!(key.as_str(), "jsonrpc" | "id" | "method"));
            payloads.for_each(|(_, value)| *value = value.masked());
            Value::from(fields).json().into_owned()
        }
        None => mask(frame).into_owned(),
    }
}

fn masked_report(report: &StepReport) -> StepReport {
    let text = |text: &Option<String>| text.as_deref().map(|text| mask(text).into_owned());
    let value = |value: &Option<Value>| value.as_ref().map(Value::masked);
    let StepReport { id, step, outcome, execution } = report;
    let outcome = match outcome {
        StepOutcome::Passed { output } => StepOutcome::Passed { output: value(output) },
        StepOutcome::Failed { diagnostics, handled, is_unreachable } => StepOutcome::Failed {
            diagnostics: diagnostics.iter().map(Diagnostic::masked).collect(),
            handled: *handled,
            is_unreachable: *is_unreachable,
        },
        StepOutcome::Skipped(SkipReason::When(expression)) => {
            StepOutcome::Skipped(SkipReason::When(mask(expression).into_owned()))
        }
        StepOutcome::Skipped(SkipReason::DryRun(plan)) => {
            StepOutcome::Skipped(SkipReason::DryRun(mask(plan).into_owned()))
        }
        StepOutcome::Skipped(reason) => StepOutcome::Skipped(reason.clone()),
    };
    let step = StepInfo {
        name: mask(&step.name).into_owned(),
        action: text(&step.action),
        server: step.server.clone(),
        tool: text(&step.tool),
        resource: text(&step.resource),
        span: step.span.clone(),
    };
    let execution = StepExecution {
        sent: value(&execution.sent),
        received: value(&execution.received),
        result: value(&execution.result),
        ..*execution
    };
    StepReport { id: *id, step, outcome, execution }
}
