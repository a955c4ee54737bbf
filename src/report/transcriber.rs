//! Collects a run's events in a [`Transcript`].

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::stderr::server_warning;
use super::step_texts::StepTexts;
use super::transcript::{
    InlineImage, RunRecord, ServerStart, StepDetails, StepRecord, StepVerdict, Transcript,
};
use super::{Console, Report};
use crate::base::diagnostic::Diagnostic;
use crate::base::sync::lock;
use crate::base::value::{Value, shorten};
use crate::engine::{Event, EventSink, FailureHandling, RunSummary, StepExecution, StepOutcome, StepReport};
use crate::mcp::{ServerActivity, content_blocks};
use crate::plugin::LogLevel;

// These three limits keep an HTML report small enough to open, however large the replies and the suite are.
const MAX_TEXT_CHARACTERS: usize = 20_000;
const MAX_IMAGE_BYTES: usize = 4 << 20;
const MAX_TOTAL_DETAIL_BYTES: usize = 32 << 20;

/// JSON up to this length is easy enough to read on one line.
const MAX_ONE_LINE_JSON_BYTES: usize = 80;

/// A diagnostic is dropped if it equals one of this many before it.
const DUPLICATE_WINDOW: usize = 100;

pub struct Transcriber {
    transcript: Arc<Mutex<Transcript>>,
    /// How many more bytes of [`StepDetails`] may be kept. `None` if no details are wanted.
    detail_bytes_left: Option<usize>,
    logs: StepTexts,
}

impl Report for Transcriber {
    fn on_event(&mut self, event: &Event, _: &Console) {
        self.add(event);
    }
}

impl Transcriber {
    /// A sink that prints nothing, and masks nothing.
    pub fn into_sink(self) -> EventSink {
        let transcriber = Mutex::new(self);
        Arc::new(move |event| lock(&transcriber).add(event))
    }

    fn add(&mut self, event: &Event) {
        match event {
            Event::Diagnostic(diagnostic) => self.add_diagnostic(diagnostic),
            Event::Server { key, activity: ServerActivity::Warning(warning) } => {
                self.add_diagnostic(&server_warning(key, warning));
            }
            Event::RunStarted { name, description, file, attempt, .. } => self.begin_run(RunRecord {
                name: (*name).clone(),
                description: description.map(str::to_owned),
                file: file.display().to_string(),
                started: SystemTime::now(),
                steps: Vec::new(),
                summary: RunSummary::default(),
                attempt: *attempt,
                earlier_failures: Vec::new(),
                returned: None,
            }),
            Event::ServerStarted { key, duration } => {
                let mut transcript = lock(&self.transcript);
                let file = transcript.runs.last().map(|run| run.file.clone()).unwrap_or_default();
                transcript.server_starts.push(ServerStart {
                    key: (*key).to_owned(),
                    file,
                    duration: *duration,
                });
            }
            Event::Log { path, level: LogLevel::Info | LogLevel::Warn, text }
                if self.detail_bytes_left.is_some() =>
            {
                let log = self.logs.of(path);
                if log.len() < MAX_TEXT_CHARACTERS {
                    log.push_str(&shorten(text, MAX_TEXT_CHARACTERS));
                    log.push('\n');
                }
            }
            Event::Returned(value) => {
                if let Some(run) = lock(&self.transcript).runs.last_mut() {
                    run.returned = Some((*value).clone());
                }
            }
            Event::StepFinished(report) => {
                let record = self.step_record(report);
                if let Some(run) = lock(&self.transcript).runs.last_mut() {
                    run.steps.push(record);
                }
            }
            Event::FailuresHandled { steps, how, .. } => self.mark_handled(steps, *how),
            Event::RunFinished(summary) => {
                if let Some(run) = lock(&self.transcript).runs.last_mut() {
                    run.summary = (*summary).clone();
                }
            }
            _ => {}
        }
    }

    pub fn new(transcript: &Arc<Mutex<Transcript>>) -> Self {
        Self { transcript: transcript.clone(), detail_bytes_left: None, logs: StepTexts::default() }
    }

    /// Also keeps what each step sent, received and logged.
    pub fn with_details(transcript: &Arc<Mutex<Transcript>>) -> Self {
        Self { detail_bytes_left: Some(MAX_TOTAL_DETAIL_BYTES), ..Self::new(transcript) }
    }

    /// A later attempt takes the place of the run before it, and keeps that run's failures.
    fn begin_run(&mut self, mut run: RunRecord) {
        self.logs.take_all();
        let mut transcript = lock(&self.transcript);
        if let Some(earlier) = transcript.runs.pop_if(|_| run.attempt > 1) {
            run.earlier_failures = earlier.earlier_failures;
            run.earlier_failures
                .extend(earlier.steps.into_iter().filter(|step| !step.unhandled_errors().is_empty()));
        }
        // Under `--protocol all` a server starts before its first run does.
        for start in transcript.server_starts.iter_mut().rev().take_while(|start| start.file.is_empty()) {
            start.file.clone_from(&run.file);
        }
        transcript.runs.push(run);
    }

    fn add_diagnostic(&self, diagnostic: &Diagnostic) {
        let mut transcript = lock(&self.transcript);
        let list = if diagnostic.is_error() { &mut transcript.diagnostics } else { &mut transcript.warnings };
        let is_duplicate = list.iter().rev().take(DUPLICATE_WINDOW).any(|earlier| earlier == diagnostic);
        if !is_duplicate {
            list.push(diagnostic.clone());
        }
    }

    fn mark_handled(&self, step_ids: &[usize], how: FailureHandling) {
        let mut transcript = lock(&self.transcript);
        let Some(run) = transcript.runs.last_mut() else { return };
        for id in step_ids {
            if let StepVerdict::Failed { handled, .. } = &mut run.steps[*id].verdict {
                *handled = Some(how);
            }
        }
    }

    fn step_record(&mut self, report: &StepReport) -> StepRecord {
        let verdict = match &report.outcome {
            StepOutcome::Passed { .. } => StepVerdict::Passed,
            StepOutcome::Failed { diagnostics, handled, .. } => StepVerdict::Failed {
                diagnostics: diagnostics.iter().map(with_short_notes).collect(),
                handled: *handled,
            },
            StepOutcome::Skipped(reason) => StepVerdict::Skipped { reason: reason.to_string() },
        };
        let execution = &report.execution;
        let log = self.logs.take_up_to(&report.path);
        let details = self.details(execution, &verdict, log);
        StepRecord {
            step: report.step.clone(),
            verdict,
            started: execution.finished_at.unwrap_or_else(SystemTime::now) - execution.duration,
            duration: execution.duration,
            attempts: execution.attempts,
            details,
        }
    }

    /// Once the size limit is reached, only failed steps get details, and those have no images.
    fn details(
        &mut self,
        execution: &StepExecution,
        verdict: &StepVerdict,
        log: String,
    ) -> Option<Box<StepDetails>> {
        let bytes_left = self.detail_bytes_left?;
        if bytes_left == 0 && !matches!(verdict, StepVerdict::Failed { .. }) {
            return None;
        }
        let images = match &execution.result {
            Some(result) if bytes_left > 0 => images_in(result),
            _ => Vec::new(),
        };
        let sent = execution.sent.as_ref().map(display_text);
        let received = execution.received.as_ref().map(display_text);

        let text_bytes = sent.as_ref().map_or(0, String::len) + received.as_ref().map_or(0, String::len);
        let image_bytes: usize = images.iter().map(|image| image.base64.len()).sum();
        self.detail_bytes_left = Some(bytes_left.saturating_sub(text_bytes + image_bytes));
        Some(Box::new(StepDetails { sent, received, log, images }))
    }
}

fn with_short_notes(diagnostic: &Diagnostic) -> Diagnostic {
    let mut diagnostic = diagnostic.clone();
    for note in &mut diagnostic.notes {
        note.text = shorten(&note.text, MAX_TEXT_CHARACTERS).into_owned();
    }
    diagnostic
}

/// A value's text for a person to read. A long line of JSON is indented, and other long text is shortened.
fn display_text(value: &Value) -> String {
    let text = value.text();
    let needs_indenting = text.len() > MAX_ONE_LINE_JSON_BYTES
        && text.len() < MAX_TEXT_CHARACTERS
        && text.starts_with(['{', '['])
        && !text.contains('\n');
    if needs_indenting && let Ok(json) = serde_json::from_str::<serde_json::Value>(&text) {
        return format!("{json:#}");
    }
    shorten(&text, MAX_TEXT_CHARACTERS).into_owned()
}

fn images_in(result: &Value) -> Vec<InlineImage> {
    content_blocks(result).iter().filter_map(as_image).collect()
}

fn as_image(block: &Value) -> Option<InlineImage> {
    let media_type = block.get_string("mimeType")?;
    if !media_type.starts_with("image/") {
        return None;
    }
    let base64 = block.get_string("data").or_else(|| block.get_string("blob"))?;
    if base64.len() > MAX_IMAGE_BYTES {
        return None;
    }
    Some(InlineImage { media_type, base64 })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::diagnostic::Code;

    #[test]
    fn only_a_long_line_of_json_is_indented() {
        assert_eq!(display_text(&r#"{"a":1}"#.into()), r#"{"a":1}"#);
        let long = "x".repeat(80);
        assert_eq!(display_text(&Value::string(format!(r#"["{long}"]"#))), format!("[\n  \"{long}\"\n]"));
        assert_eq!(display_text(&Value::string(format!("[{long}"))), format!("[{long}"));
    }

    #[test]
    fn images_are_found_in_tool_results_and_prompts() {
        let result = json!({
            "content": [{ "mimeType": "image/png", "data": "AA" }, { "mimeType": "audio/wav", "data": "BB" }],
            "messages": [{ "content": { "resource": { "mimeType": "image/gif", "blob": "CC" } } }],
        });
        let image = |media_type: &str, base64: &str| InlineImage {
            media_type: media_type.into(),
            base64: base64.into(),
        };
        assert_eq!(images_in(&result.into()), [image("image/png", "AA"), image("image/gif", "CC")]);
    }

    #[test]
    fn past_the_size_limit_only_failed_steps_keep_their_details() {
        let mut transcriber = Transcriber { detail_bytes_left: Some(3), ..Transcriber::new(&Arc::default()) };
        let execution = StepExecution { received: Some("four".into()), ..StepExecution::default() };
        let failed = StepVerdict::Failed { diagnostics: Vec::new(), handled: None };
        assert!(transcriber.details(&execution, &StepVerdict::Passed, String::new()).is_some());
        assert!(transcriber.details(&execution, &StepVerdict::Passed, String::new()).is_none());
        assert_eq!(
            transcriber.details(&execution, &failed, String::new()).unwrap().received.as_deref(),
            Some("four")
        );
    }

    #[test]
    fn a_repeated_warning_is_kept_once() {
        let transcript = Arc::default();
        let transcriber = Transcriber::new(&transcript);
        let warning = Diagnostic::warning(Code::UnusedVariable, "unused");
        transcriber.add_diagnostic(&warning);
        transcriber.add_diagnostic(&warning);
        assert_eq!(lock(&transcript).warnings, [warning]);
        assert_eq!(lock(&transcript).diagnostics, []);
    }
}
