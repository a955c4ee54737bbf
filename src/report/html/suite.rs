//! The failures first, and then a timeline of each run.

use std::fmt::Write;

use super::html_page;
use crate::base::diagnostic::Diagnostic;
use crate::engine::{Coverage, CoverageLevel, RunStatus};
use crate::report::coverage::coverage_line;
use crate::report::markup::Escaped;
use crate::report::snippet::marked_line;
use crate::report::style::format_duration;
use crate::report::text::plain_summary_line;
use crate::report::transcript::{Details, Run, StepRecord, Transcript, Verdict};

pub fn html_report(transcript: &Transcript) -> String {
    let summary = &transcript.summary;
    let verdict = match summary.status {
        RunStatus::Passed => "Passed",
        RunStatus::Failed | RunStatus::Unreachable => "Failed",
        RunStatus::Invalid => "Refused",
        RunStatus::Interrupted => "Interrupted",
    };
    let started =
        transcript.runs.first().map(|run| format!(" · {}", humantime::format_rfc3339_seconds(run.started)));
    let mut body = format!(
        "<header class=\"{}\"><h1>♪ <span class=\"tone\">{verdict}</span></h1><p>{}<span class=\"faint\">{}</span></p></header>\n",
        tone(summary.status),
        Escaped(plain_summary_line(summary)),
        started.unwrap_or_default(),
    );
    let mut section = |heading: &str, content: String| {
        if !content.is_empty() {
            writeln!(body, "<h2>{heading}</h2>\n{content}").ok();
        }
    };
    let card = |tone: &str, diagnostic| {
        format!("<div class=\"card {tone}\">{}</div>\n", explanation(diagnostic, false))
    };
    let failure = |(run, record): (&Run, &StepRecord)| {
        let (name, of, inside) = (Escaped(&record.step.name), Escaped(run.name()), inside(record));
        format!(
            "<details class=\"card failed\" open><summary>{name} <span class=\"faint\">in {of}</span></summary>{inside}</details>\n"
        )
    };
    section(
        "Failures",
        transcript
            .diagnostics
            .iter()
            .map(|mistake| card("failed", mistake))
            .chain(transcript.failures().map(failure))
            .collect(),
    );
    section("Warnings", transcript.warnings.iter().map(|warning| card("handled", warning)).collect());
    let mut runs: Vec<&Run> = transcript.runs.iter().collect();
    runs.sort_by_key(|run| run.summary.status == RunStatus::Passed);
    section("Timeline", runs.iter().map(|run| timeline(run, runs.len() <= 3)).collect());
    section("Coverage", transcript.coverage.iter().map(coverage).collect());
    html_page(&format!("{verdict} · Ocarina"), &body)
}

fn tone(status: RunStatus) -> &'static str {
    if status == RunStatus::Passed { "passed" } else { "failed" }
}

fn timeline(run: &Run, is_one_of_few: bool) -> String {
    let open = if is_one_of_few || run.summary.status != RunStatus::Passed { " open" } else { "" };
    let mut html = format!(
        "<details class=\"card {}\"{open}><summary>{} <span class=\"faint\">{}</span></summary>\n",
        tone(run.summary.status),
        Escaped(run.name()),
        Escaped(plain_summary_line(&run.summary)),
    );
    html.extend(run.description.iter().map(|text| format!("<p class=\"faint\">{}</p>\n", Escaped(text))));
    let percent = |time: std::time::Duration| {
        (time.as_secs_f64() * 100.0 / run.summary.duration.as_secs_f64().max(1e-6)).min(100.0)
    };
    for record in &run.steps {
        let (tone, mark) = match record.verdict {
            Verdict::Passed => ("passed", "✓"),
            Verdict::Failed(_, None) => ("failed", "✗"),
            Verdict::Failed(_, Some(_)) => ("handled", "!"),
            Verdict::Skipped(_) => ("skipped", "–"),
        };
        let start = percent(record.started.duration_since(run.started).unwrap_or_default());
        let (bar, time) = match record.verdict {
            Verdict::Skipped(_) => (String::new(), "skipped".to_owned()),
            _ => (
                format!(
                    "<i style=\"left:{start:.2}%;width:{:.2}%\"></i>",
                    percent(record.duration).min(100.0 - start)
                ),
                format_duration(record.duration),
            ),
        };
        let action = record
            .step
            .action
            .as_ref()
            .map(|action| format!(" <span class=\"faint\">{}</span>", Escaped(action)));
        writeln!(
            html,
            "<details class=\"step {tone}\"><summary><span class=\"tone\" role=\"img\" aria-label=\"{tone}\">{mark}</span><span>{}{}</span>\
             <span class=\"track\">{bar}</span><span class=\"time\">{}</span></summary><div>{}</div></details>",
            Escaped(&record.step.name),
            action.unwrap_or_default(),
            Escaped(time),
            inside(record),
        )
        .ok();
    }
    let in_steps: std::time::Duration = run.steps.iter().map(|record| record.duration).sum();
    let starting = run.summary.duration.saturating_sub(in_steps);
    if percent(starting) > 10.0 && starting.as_millis() >= 50 {
        writeln!(
            html,
            "<p class=\"faint\">{} of this was outside the steps, such as for a server's start.</p>",
            format_duration(starting)
        )
        .ok();
    }
    html + "</details>\n"
}

fn inside(record: &StepRecord) -> String {
    let has_details = record.details.as_ref().is_some_and(|details| details.received.is_some());
    let mut html = match &record.verdict {
        Verdict::Passed => format!("<p class=\"faint\">{}</p>", Escaped(record.step.span.location())),
        Verdict::Skipped(reason) => format!("<p>{}</p>", Escaped(reason)),
        Verdict::Failed(diagnostics, handled) => {
            let handled = handled.map(|how| format!("<p class=\"faint\">This failure was {how}.</p>"));
            handled
                .into_iter()
                .chain(diagnostics.iter().map(|failure| explanation(failure, has_details)))
                .collect()
        }
    };
    if record.attempts > 1 {
        write!(html, "<p class=\"faint\">{} attempts</p>", record.attempts).ok();
    }
    let Some(Details { sent, received, log, images }) = record.details.as_deref().filter(|_| has_details)
    else {
        return html;
    };
    for (heading, text) in [
        ("sent", sent.as_ref()),
        ("received", received.as_ref()),
        ("log", Some(log).filter(|log| !log.is_empty())),
    ] {
        html.extend(text.map(|text| format!("<h4>{heading}</h4><pre>{}</pre>", Escaped(text))));
    }
    for (media_type, data) in images {
        write!(
            html,
            "<h4>image</h4><img alt=\"An image from the server\" src=\"data:{};base64,{}\">",
            Escaped(media_type),
            Escaped(data)
        )
        .ok();
    }
    html
}

/// With `has_details`, what was sent and received is shown after it.
fn explanation(diagnostic: &Diagnostic, has_details: bool) -> String {
    let mut html = format!("<p class=\"tone\">{}</p>", Escaped(&diagnostic.message));
    if let Some([before, marked, after]) = marked_line(&diagnostic.span) {
        let (place, before) = (Escaped(diagnostic.span.location()), Escaped(before.trim_start()));
        write!(
            html,
            "<p class=\"faint\">{place}</p><pre>{before}<mark>{}</mark>{}</pre>",
            Escaped(marked),
            Escaped(after)
        )
        .ok();
    }
    for note in
        diagnostic.notes.iter().filter(|note| !(has_details && matches!(note.label, "sent" | "received")))
    {
        let line = |line: &str| match line.chars().next() {
            Some('+') => format!("<span class=\"added\">{}</span>", Escaped(line)),
            Some('-') => format!("<span class=\"removed\">{}</span>", Escaped(line)),
            _ => format!("<span>{}</span>", Escaped(line)),
        };
        let text = match note.text.split_once('\n') {
            Some((legend, lines)) if note.label == "diff" => format!(
                "<span class=\"faint\">{}</span>{}",
                Escaped(legend),
                lines.lines().map(line).collect::<String>()
            ),
            _ => Escaped(&note.text).to_string(),
        };
        write!(html, "<h4>{}</h4><pre>{text}</pre>", note.label).ok();
    }
    html
}

fn coverage(coverage: &Coverage) -> String {
    let tool = |(name, covered): (&String, &CoverageLevel)| {
        let (tone, mark) = match covered {
            CoverageLevel::Checked => ("checked", "✓"),
            CoverageLevel::Called => ("called", "·"),
            CoverageLevel::Uncalled => ("uncalled", "–"),
        };
        format!(
            "<span class=\"tool {tone}\" title=\"{tone}\"><span class=\"tone\">{mark}</span> {}</span>",
            Escaped(name)
        )
    };
    let server = |(server, tools): (&String, &crate::engine::CoveredTools)| {
        format!(
            "<div class=\"card\"><p>{}</p>{}<p class=\"faint\">✓ called by a step with checks &emsp; · only called &emsp; – not called</p></div>\n",
            Escaped(coverage_line(server, tools)),
            tools.0.iter().map(tool).collect::<String>()
        )
    };
    coverage.iter().map(server).collect()
}
