//! Secrets are masked here, once, on an event's way in to every report.

use super::{Console, Report};
use crate::diagnostic::Diagnostic;
use crate::engine::{Effort, Event, Identity, Outcome, Skip, StepReport};
use crate::mcp::{Activity, Direction};
use crate::secrets::{self, mask};
use crate::value::Value;

pub struct Gate {
    reports: Vec<Box<dyn Report>>,
    /// While a step runs whose output is to become a secret, what its server says has to wait.
    /// A frame has a direction, and a line of stderr has none.
    held: Option<Vec<(String, Option<Direction>, String)>>,
}

impl Gate {
    pub fn new(reports: Vec<Box<dyn Report>>) -> Self {
        Self { reports, held: None }
    }

    pub fn read(&mut self, event: &Event, console: &Console) {
        match (event, &mut self.held) {
            (Event::StepStarted { sets_secret: true, .. }, None) => self.held = Some(Vec::new()),
            (Event::Server { key, activity: Activity::Frame(direction, frame) }, Some(held)) => {
                return held.push(((*key).to_owned(), Some(*direction), (*frame).to_owned()));
            }
            (Event::Server { key, activity: Activity::Stderr(line) }, Some(held)) => {
                return held.push(((*key).to_owned(), None, (*line).to_owned()));
            }
            (Event::StepFinished(_) | Event::Ended(_), held @ Some(_)) => {
                for (key, direction, text) in held.take().unwrap_or_default() {
                    let activity = &direction
                        .map_or(Activity::Stderr(&text), |direction| Activity::Frame(direction, &text));
                    self.read(&Event::Server { key: &key, activity }, console);
                }
            }
            _ => {}
        }
        let mut pass = |event: &Event| self.reports.iter_mut().for_each(|report| report.read(event, console));
        match *event {
            _ if !secrets::any() => pass(event),
            Event::Diagnostic(diagnostic) => pass(&Event::Diagnostic(&diagnostic.masked())),
            Event::Playing { title, description, file, row, built_in } => {
                let (description, row) = (description.map(mask), row.map(mask));
                pass(&Event::Playing {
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
                    Activity::Frame(direction, frame) => {
                        pass(Activity::Frame(*direction, &masked_frame(frame)))
                    }
                    Activity::Stderr(line) => pass(Activity::Stderr(&mask(line))),
                    Activity::Progress(progress) => pass(Activity::Progress(&mask(progress))),
                    Activity::Warning(warning) => pass(Activity::Warning(mask(warning).into_owned())),
                }
            }
            Event::StepFinished(report) => pass(&Event::StepFinished(&masked_report(report))),
            Event::Compiling(_) | Event::Waiting(_) | Event::Handled { .. } | Event::Ended(_) => pass(event),
        }
    }
}

/// A message stays one that can be read, with its id and its method.
fn masked_frame(frame: &str) -> String {
    match Value::fields_in(&frame.into()).filter(|_| secrets::are_in(frame)) {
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
    let StepReport { id, step, outcome, effort } = report;
    let outcome = match outcome {
        Outcome::Passed { output } => Outcome::Passed { output: value(output) },
        Outcome::Failed { diagnostics, handled, is_unreachable } => Outcome::Failed {
            diagnostics: diagnostics.iter().map(Diagnostic::masked).collect(),
            handled: *handled,
            is_unreachable: *is_unreachable,
        },
        Outcome::Skipped(Skip::When(expression)) => {
            Outcome::Skipped(Skip::When(mask(expression).into_owned()))
        }
        Outcome::Skipped(Skip::DryRun(plan)) => Outcome::Skipped(Skip::DryRun(mask(plan).into_owned())),
        Outcome::Skipped(reason) => Outcome::Skipped(reason.clone()),
    };
    let step = Identity {
        name: mask(&step.name).into_owned(),
        action: text(&step.action),
        server: step.server.clone(),
        tool: text(&step.tool),
        resource: text(&step.resource),
        span: step.span.clone(),
    };
    let effort = Effort {
        sent: value(&effort.sent),
        received: value(&effort.received),
        result: value(&effort.result),
        ..*effort
    };
    StepReport { id: *id, step, outcome, effort }
}
