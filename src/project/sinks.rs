//! Where the events of each file of a suite go, and how their transcripts are put together.

use std::sync::{Arc, Mutex};

use super::PlayOptions;
use crate::base::sync::lock;
use crate::engine::{EventSink, RunName};
use crate::mcp::CassetteUpdate;
use crate::report::{
    self, CassetteDestination, CassetteWriter, Console, Report, TextReport, Transcriber, Transcript,
};

pub struct ReportSinks<'a> {
    options: &'a PlayOptions,
    needs_transcript: bool,
    pub cassette: Option<Arc<Mutex<CassetteUpdate>>>,
    /// Those of the sinks that were added since the last [`Self::collect`].
    open_transcripts: Vec<(SinkOwner, Arc<Mutex<Transcript>>)>,
    collected: Transcript,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SinkOwner {
    Suite,
    Project,
    Rondo,
}

impl<'a> ReportSinks<'a> {
    pub fn new(options: &'a PlayOptions, exports_traces: bool) -> Self {
        Self {
            options,
            needs_transcript: options.reports.needs_transcript() || exports_traces,
            cassette: None,
            open_transcripts: Vec::new(),
            collected: Transcript::default(),
        }
    }

    pub fn add(&mut self, owner: SinkOwner, console: &Arc<Console>, text: TextReport) -> EventSink {
        let plan = &self.options.reports;
        let transcript = Arc::default();
        let mut reports: Vec<Box<dyn Report>> = Vec::new();
        if plan.shows_text() {
            reports.push(Box::new(text));
        }
        if plan.needs_details() {
            reports.push(Box::new(Transcriber::with_details(&transcript)));
        } else if self.needs_transcript {
            reports.push(Box::new(Transcriber::new(&transcript)));
        }
        if let Some(cassette) = &self.cassette {
            reports.push(Box::new(CassetteWriter::new(CassetteDestination::Update(cassette.clone()))));
        }
        self.open_transcripts.push((owner, transcript));
        report::event_sink(console, self.options.output, reports)
    }

    /// Gathers what the sinks have so far, in the order of the files. Only a project's `setup` comes before its rondos.
    pub fn collect(&mut self) {
        let mut last_runs = Vec::new();
        for (owner, transcript) in &self.open_transcripts {
            let mut transcript = std::mem::take(&mut *lock(transcript));
            if *owner == SinkOwner::Project {
                last_runs.extend(
                    transcript.runs.extract_if(.., |run| run.name.part.as_deref() != Some(RunName::SETUP)),
                );
            }
            self.collected.append(transcript);
        }
        self.collected.runs.append(&mut last_runs);
        self.open_transcripts.retain(|(owner, _)| *owner == SinkOwner::Suite);
    }

    pub fn into_transcript(mut self) -> Transcript {
        self.collect();
        self.collected
    }
}
