//! The HTML report of a suite: the failures first, then the warnings, a timeline of each run, and the coverage.

use std::fmt::Write;

use super::step::{DetailNotes, diagnostic_html, step_body};
use super::timeline::{Expansion, timeline};
use super::{html_page, status_class};
use crate::base::diagnostic::Diagnostic;
use crate::engine::{CoverageLevel, CoveredTools, RunStatus};
use crate::report::coverage::coverage_line;
use crate::report::markup::Escaped;
use crate::report::summary::{plain_summary_line, server_start_line};
use crate::report::transcript::{RunRecord, StepRecord, Transcript};

/// With more runs than this, those that passed start collapsed.
const MAX_EXPANDED_RUNS: usize = 3;

pub fn html_report(transcript: &Transcript) -> String {
    let headline = match transcript.summary.status {
        RunStatus::Passed => "Passed",
        RunStatus::Failed | RunStatus::Unreachable => "Failed",
        RunStatus::Invalid => "Refused",
        RunStatus::Interrupted => "Interrupted",
    };
    let mut body = header(headline, transcript);
    for (heading, content) in [
        ("Failures", failures(transcript)),
        ("Flaky", step_cards("handled", transcript.flaky_failures())),
        ("Warnings", warnings(transcript)),
        ("Timeline", timelines(transcript)),
        ("Servers", server_starts(transcript)),
        ("Coverage", coverage(transcript)),
    ] {
        if !content.is_empty() {
            writeln!(body, "<h2>{heading}</h2>\n{content}").ok();
        }
    }
    html_page(&format!("{headline} · Ocarina"), &body)
}

fn header(headline: &str, transcript: &Transcript) -> String {
    let class = status_class(transcript.summary.status);
    let summary = Escaped(plain_summary_line(&transcript.summary));
    let started = match transcript.runs.first() {
        Some(run) => format!(" · {}", humantime::format_rfc3339_seconds(run.started)),
        None => String::new(),
    };
    format!(
        "<header class=\"{class}\"><h1>♪ <span class=\"tone\">{headline}</span></h1>\
         <p>{summary}<span class=\"faint\">{started}</span></p></header>\n"
    )
}

fn failures(transcript: &Transcript) -> String {
    let mut html = String::new();
    for error in &transcript.diagnostics {
        html += &diagnostic_card("failed", error);
    }
    html + &step_cards("failed", transcript.failures())
}

fn step_cards<'a>(class: &str, steps: impl Iterator<Item = (&'a RunRecord, &'a StepRecord)>) -> String {
    let mut html = String::new();
    for (run, record) in steps {
        writeln!(
            html,
            "<details class=\"card {class}\" open><summary>{} <span class=\"faint\">in {}</span></summary>{}</details>",
            Escaped(&record.step.name),
            Escaped(run.name.to_string()),
            step_body(record),
        )
        .ok();
    }
    html
}

fn warnings(transcript: &Transcript) -> String {
    // Warnings have the same colour as handled failures.
    transcript.warnings.iter().map(|warning| diagnostic_card("handled", warning)).collect()
}

fn diagnostic_card(class: &str, diagnostic: &Diagnostic) -> String {
    format!("<div class=\"card {class}\">{}</div>\n", diagnostic_html(diagnostic, DetailNotes::Show))
}

fn timelines(transcript: &Transcript) -> String {
    let mut html = String::new();
    for run in transcript.runs_with_failed_first() {
        let expansion =
            if transcript.runs.len() > MAX_EXPANDED_RUNS && run.summary.status == RunStatus::Passed {
                Expansion::Collapsed
            } else {
                Expansion::Expanded
            };
        html += &timeline(run, expansion);
    }
    html
}

fn server_starts(transcript: &Transcript) -> String {
    let mut html = String::new();
    for start in &transcript.server_starts {
        let line = Escaped(server_start_line(&start.key, start.duration));
        writeln!(html, "<p>{line} <span class=\"faint\">for {}</span></p>", Escaped(&start.file)).ok();
    }
    html
}

fn coverage(transcript: &Transcript) -> String {
    let Some(coverage) = &transcript.coverage else { return String::new() };
    coverage.iter().map(|(server, tools)| coverage_card(server, tools)).collect()
}

fn coverage_card(server: &str, tools: &CoveredTools) -> String {
    let mut html = format!("<div class=\"card\"><p>{}</p>", Escaped(coverage_line(server, tools)));
    for (name, level) in &tools.0 {
        let (class, mark) = match level {
            CoverageLevel::Checked => ("checked", "✓"),
            CoverageLevel::Called => ("called", "·"),
            CoverageLevel::Uncalled => ("uncalled", "–"),
        };
        write!(
            html,
            "<span class=\"tool {class}\" title=\"{class}\"><span class=\"tone\">{mark}</span> {}</span>",
            Escaped(name)
        )
        .ok();
    }
    html + "<p class=\"faint\">✓ called by a step with checks &emsp; · only called &emsp; – not called</p></div>\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::testing::sample_transcript;

    #[test]
    fn empty_sections_are_left_out() {
        let page = html_report(&sample_transcript());
        let headings: Vec<&str> = page.lines().filter(|line| line.starts_with("<h2>")).collect();
        assert_eq!(headings, ["<h2>Failures</h2>", "<h2>Timeline</h2>"]);
    }

    #[test]
    fn a_steps_name_is_escaped_in_the_failures_and_in_the_timeline() {
        let page = html_report(&sample_transcript());
        assert_eq!(page.matches("count &lt;all&gt;").count(), 2);
        assert_eq!(page.matches("<all>").count(), 0);
    }
}
