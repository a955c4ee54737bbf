//! What happened in a suite, kept for the reports that are written at its end.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::{Console, Report};
use crate::base::diagnostic::Diagnostic;
use crate::base::secrets;
use crate::base::sync::lock;
use crate::base::value::{Value, shorten};
use crate::engine::{Coverage, Event, FailureHandling, RunSummary, StepInfo, StepOutcome, StepReport};
use crate::plugin::LogLevel;

/// A page is to stay small enough to open, however large the replies and the suite.
const MOST_CHARACTERS: usize = 20_000;
const MOST_IMAGE_BYTES: usize = 4 << 20;
const MOST_DETAIL_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Transcript {
    pub runs: Vec<Run>,
    /// Errors that belong to no step, such as those that refuse a rondo.
    pub diagnostics: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub coverage: Option<Coverage>,
    pub summary: RunSummary,
}

/// One rondo, or one of its data rows.
pub struct Run {
    pub title: String,
    pub description: Option<String>,
    pub file: String,
    pub row: Option<String>,
    pub started: SystemTime,
    pub steps: Vec<StepRecord>,
    pub summary: RunSummary,
}

pub struct StepRecord {
    pub step: StepInfo,
    pub verdict: Verdict,
    pub started: SystemTime,
    pub duration: Duration,
    pub attempts: u32,
    pub details: Option<Box<Details>>,
}

pub enum Verdict {
    Passed,
    Failed(Vec<Diagnostic>, Option<FailureHandling>),
    Skipped(String),
}

#[derive(Default)]
pub struct Details {
    pub sent: Option<String>,
    pub received: Option<String>,
    pub log: String,
    /// The media type and the base64 of each.
    pub images: Vec<(String, String)>,
}

impl Run {
    pub fn name(&self) -> String {
        self.labelled(&self.title)
    }

    /// A name with the row after it, if there is one.
    pub fn labelled(&self, name: &str) -> String {
        self.row.as_ref().map_or_else(|| name.to_owned(), |row| format!("{name} [{row}]"))
    }
}

impl StepRecord {
    /// Empty unless it failed and nothing handled that.
    pub fn standing_failures(&self) -> &[Diagnostic] {
        match &self.verdict {
            Verdict::Failed(diagnostics, None) => diagnostics,
            _ => &[],
        }
    }

    /// Why it failed or was skipped.
    pub fn message(&self) -> String {
        match &self.verdict {
            Verdict::Passed => String::new(),
            Verdict::Failed(diagnostics, _) => {
                diagnostics.iter().map(with_notes).collect::<Vec<_>>().join("\n")
            }
            Verdict::Skipped(reason) => reason.clone(),
        }
    }
}

impl Transcript {
    pub fn append(&mut self, mut other: Self) {
        self.runs.append(&mut other.runs);
        self.diagnostics.append(&mut other.diagnostics);
        self.warnings.append(&mut other.warnings);
    }

    /// A later step may have made a secret of what an earlier one gave.
    pub fn mask_again(&mut self) {
        let mask = |text: &mut String| *text = secrets::mask(text).into_owned();
        for record in self.runs.iter_mut().flat_map(|run| &mut run.steps).filter(|_| secrets::any()) {
            mask(&mut record.step.name);
            if let Verdict::Failed(diagnostics, _) = &mut record.verdict {
                *diagnostics = diagnostics.iter().map(Diagnostic::masked).collect();
            }
            if let Some(Details { sent, received, log, .. }) = record.details.as_deref_mut() {
                sent.iter_mut().chain(received).chain([log]).for_each(mask);
            }
        }
    }

    pub fn failures(&self) -> impl Iterator<Item = (&Run, &StepRecord)> {
        let steps = self.runs.iter().flat_map(|run| run.steps.iter().map(move |step| (run, step)));
        steps.filter(|(_, step)| !step.standing_failures().is_empty())
    }
}

/// A reader of such a report may see no other, so the notes come too.
pub fn with_notes(diagnostic: &Diagnostic) -> String {
    const MOST_NOTE_CHARACTERS: usize = 2000;
    let notes = diagnostic
        .notes
        .iter()
        .map(|note| format!("\n{}: {}", note.label, shorten(&note.text, MOST_NOTE_CHARACTERS)));
    std::iter::once(diagnostic.message.clone()).chain(notes).collect()
}

pub struct Transcriber {
    transcript: Arc<Mutex<Transcript>>,
    /// How much more of what passing steps sent and received is kept. `None` keeps none of any step.
    detail_bytes_left: Option<usize>,
    log: String,
}

impl Transcriber {
    pub fn with_details(transcript: &Arc<Mutex<Transcript>>) -> Self {
        Self { detail_bytes_left: Some(MOST_DETAIL_BYTES), ..Self::new(transcript) }
    }

    pub fn new(transcript: &Arc<Mutex<Transcript>>) -> Self {
        Self { transcript: transcript.clone(), detail_bytes_left: None, log: String::new() }
    }

    fn record(&mut self, StepReport { step, outcome, execution, .. }: &StepReport) -> StepRecord {
        let brief = |diagnostic: &Diagnostic| {
            let mut brief = diagnostic.clone();
            brief
                .notes
                .iter_mut()
                .for_each(|note| note.text = shorten(&note.text, MOST_CHARACTERS).into_owned());
            brief
        };
        let verdict = match outcome {
            StepOutcome::Passed { .. } => Verdict::Passed,
            StepOutcome::Failed { diagnostics, handled, .. } => {
                Verdict::Failed(diagnostics.iter().map(brief).collect(), *handled)
            }
            StepOutcome::Skipped(reason) => Verdict::Skipped(reason.to_string()),
        };
        let log = std::mem::take(&mut self.log);
        let details = self
            .detail_bytes_left
            .as_mut()
            .filter(|left| **left > 0 || matches!(verdict, Verdict::Failed(..)))
            .map(|left| {
                let images = execution.result.as_ref().filter(|_| *left > 0).map(images).unwrap_or_default();
                let [sent, received] =
                    [&execution.sent, &execution.received].map(|value| value.as_ref().map(readable));
                let texts = sent.iter().chain(&received).chain(images.iter().map(|(_, data)| data));
                *left = left.saturating_sub(texts.map(String::len).sum());
                Box::new(Details { sent, received, log, images })
            });
        let started = SystemTime::now() - execution.duration;
        StepRecord {
            step: step.clone(),
            verdict,
            started,
            duration: execution.duration,
            attempts: execution.attempts,
            details,
        }
    }
}

impl Report for Transcriber {
    fn on_event(&mut self, event: &Event, _: &Console) {
        let shared = self.transcript.clone();
        let transcript = &mut *lock(&shared);
        match (event, transcript.runs.last_mut()) {
            (Event::Diagnostic(diagnostic), _) => {
                let list = if diagnostic.is_error() {
                    &mut transcript.diagnostics
                } else {
                    &mut transcript.warnings
                };
                list.extend(
                    (!list.iter().rev().take(100).any(|known| known == *diagnostic))
                        .then(|| (*diagnostic).clone()),
                );
            }
            (Event::RunStarted { title, description, file, row, .. }, _) => transcript.runs.push(Run {
                title: (*title).to_owned(),
                description: description.map(str::to_owned),
                file: file.display().to_string(),
                row: row.map(str::to_owned),
                started: SystemTime::now(),
                steps: Vec::new(),
                summary: RunSummary::default(),
            }),
            (Event::Log(LogLevel::Info | LogLevel::Warn, text), _) if self.log.len() < MOST_CHARACTERS => {
                self.log.extend([&shorten(text, MOST_CHARACTERS), "\n"]);
            }
            (Event::StepFinished(report), Some(run)) => run.steps.push(self.record(report)),
            (Event::FailuresHandled { steps, how }, Some(run)) => {
                for id in *steps {
                    if let Verdict::Failed(_, handled) = &mut run.steps[*id].verdict {
                        *handled = Some(*how);
                    }
                }
            }
            (Event::RunFinished(summary), Some(run)) => run.summary = (*summary).clone(),
            _ => {}
        }
    }
}

/// JSON that came on one line is spread over several.
fn readable(value: &Value) -> String {
    let text = value.text();
    let is_dense = text.len() > 80
        && text.len() < MOST_CHARACTERS
        && text.starts_with(['{', '['])
        && !text.contains('\n');
    let spread = is_dense.then(|| serde_json::from_str::<serde_json::Value>(&text).ok()).flatten();
    spread.map_or_else(|| shorten(&text, MOST_CHARACTERS).into_owned(), |tree| format!("{tree:#}"))
}

/// Those of a tool's content, a resource's contents or a prompt's messages.
fn images(result: &Value) -> Vec<(String, String)> {
    let image = |block: Value| {
        let block = block.get("content").unwrap_or(block);
        let block = block.get("resource").unwrap_or(block);
        let media_type =
            block.get_string("mimeType").filter(|media_type| media_type.starts_with("image/"))?;
        let data = block
            .get_string("data")
            .or_else(|| block.get_string("blob"))
            .filter(|data| data.len() <= MOST_IMAGE_BYTES)?;
        Some((media_type, data))
    };
    let blocks =
        ["content", "contents", "messages"].into_iter().filter_map(|key| result.get(key)?.elements());
    blocks.flatten().filter_map(image).collect()
}
