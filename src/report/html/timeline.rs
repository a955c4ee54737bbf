//! One run in the HTML report: a row for each step, with a bar that shows when the step ran.

use std::fmt::Write;
use std::time::Duration;

use super::status_class;
use super::step::step_body;
use crate::report::markup::Escaped;
use crate::report::style::format_duration;
use crate::report::summary::plain_summary_line;
use crate::report::transcript::{RunRecord, StepRecord, StepVerdict};

// Time outside the steps gets an explanation only when it is large by both of these measures.
const NOTABLE_OVERHEAD: Duration = Duration::from_millis(50);
const NOTABLE_OVERHEAD_PERCENT: f64 = 10.0;

/// How a timeline looks when the page is opened.
#[derive(Clone, Copy)]
pub enum Expansion {
    Expanded,
    Collapsed,
}

pub fn timeline(run: &RunRecord, expansion: Expansion) -> String {
    let open = match expansion {
        Expansion::Expanded => " open",
        Expansion::Collapsed => "",
    };
    let mut html = format!(
        "<details class=\"card {}\"{open}><summary>{} <span class=\"faint\">{}</span></summary>\n",
        status_class(run.summary.status),
        Escaped(run.name.to_string()),
        Escaped(plain_summary_line(&run.summary)),
    );
    if let Some(description) = &run.description {
        writeln!(html, "<p class=\"faint\">{}</p>", Escaped(description)).ok();
    }
    for record in &run.steps {
        html += &step_row(record, run);
    }
    let time_in_steps: Duration = run.steps.iter().map(|record| record.duration).sum();
    let overhead = run.summary.duration.saturating_sub(time_in_steps);
    if overhead >= NOTABLE_OVERHEAD && percent_of_run(overhead, run) > NOTABLE_OVERHEAD_PERCENT {
        writeln!(
            html,
            "<p class=\"faint\">{} of this was outside the steps, such as for a server's start.</p>",
            format_duration(overhead)
        )
        .ok();
    }
    html + "</details>\n"
}

fn step_row(record: &StepRecord, run: &RunRecord) -> String {
    let (class, mark) = match record.verdict {
        StepVerdict::Passed => ("passed", "✓"),
        StepVerdict::Failed { handled: None, .. } => ("failed", "✗"),
        StepVerdict::Failed { handled: Some(_), .. } => ("handled", "!"),
        StepVerdict::Skipped { .. } => ("skipped", "–"),
    };
    let (bar, time) = match record.verdict {
        StepVerdict::Skipped { .. } => (String::new(), "skipped".to_owned()),
        _ => (time_bar(record, run), format_duration(record.duration)),
    };
    let action = match &record.step.action {
        Some(action) => format!(" <span class=\"faint\">{}</span>", Escaped(action)),
        None => String::new(),
    };
    format!(
        "<details class=\"step {class}\"><summary>\
         <span class=\"tone\" role=\"img\" aria-label=\"{class}\">{mark}</span><span>{}{action}</span>\
         <span class=\"track\">{bar}</span><span class=\"time\">{}</span></summary><div>{}</div></details>\n",
        Escaped(&record.step.name),
        Escaped(time),
        step_body(record),
    )
}

fn time_bar(record: &StepRecord, run: &RunRecord) -> String {
    let left = percent_of_run(record.started.duration_since(run.started).unwrap_or_default(), run);
    let width = percent_of_run(record.duration, run).min(100.0 - left);
    format!("<i style=\"left:{left:.2}%;width:{width:.2}%\"></i>")
}

fn percent_of_run(time: Duration, run: &RunRecord) -> f64 {
    // The lower limit prevents a division by zero.
    let run_seconds = run.summary.duration.as_secs_f64().max(1e-6);
    (time.as_secs_f64() * 100.0 / run_seconds).min(100.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::testing::sample_transcript;

    #[test]
    fn a_bar_shows_the_steps_share_of_the_run_and_never_overflows() {
        let mut run = sample_transcript().runs.remove(0);
        assert_eq!(time_bar(&run.steps[1], &run), r#"<i style="left:25.00%;width:25.00%"></i>"#);
        run.steps[1].duration = Duration::from_secs(1);
        assert_eq!(time_bar(&run.steps[1], &run), r#"<i style="left:25.00%;width:75.00%"></i>"#);
    }
}
