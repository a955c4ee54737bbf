//! What a step shows in the HTML report when it is opened: its errors, and what it sent and received.

use std::fmt::Write;

use crate::base::diagnostic::{Diagnostic, Note};
use crate::report::markup::Escaped;
use crate::report::snippet::MarkedLine;
use crate::report::transcript::{StepDetails, StepRecord, StepVerdict};

/// What to do with a diagnostic's `sent` and `received` notes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DetailNotes {
    Show,
    /// The step's details follow, and they show the same.
    Omit,
}

pub fn step_body(record: &StepRecord) -> String {
    let details = record.details.as_deref().filter(|details| details.received.is_some());
    let mut html = String::new();
    match &record.verdict {
        StepVerdict::Passed => {
            write!(html, "<p class=\"faint\">{}</p>", Escaped(record.step.span.location())).ok();
        }
        StepVerdict::Skipped { reason } => {
            write!(html, "<p>{}</p>", Escaped(reason)).ok();
        }
        StepVerdict::Failed { diagnostics, handled } => {
            if let Some(how) = handled {
                write!(html, "<p class=\"faint\">This failure was {how}.</p>").ok();
            }
            let detail_notes = if details.is_some() { DetailNotes::Omit } else { DetailNotes::Show };
            for diagnostic in diagnostics {
                html += &diagnostic_html(diagnostic, detail_notes);
            }
        }
    }
    if record.attempts > 1 {
        write!(html, "<p class=\"faint\">{} attempts</p>", record.attempts).ok();
    }
    if let Some(details) = details {
        html += &details_html(details);
    }
    html
}

fn details_html(details: &StepDetails) -> String {
    let mut html = String::new();
    if let Some(sent) = &details.sent {
        html += &text_block("sent", sent);
    }
    if let Some(received) = &details.received {
        html += &text_block("received", received);
    }
    if !details.log.is_empty() {
        html += &text_block("log", &details.log);
    }
    for image in &details.images {
        write!(
            html,
            "<h4>image</h4><img alt=\"An image from the server\" src=\"data:{};base64,{}\">",
            Escaped(&image.media_type),
            Escaped(&image.base64)
        )
        .ok();
    }
    html
}

/// The message, the source line and the notes.
pub fn diagnostic_html(diagnostic: &Diagnostic, detail_notes: DetailNotes) -> String {
    let mut html = format!("<p class=\"tone\">{}</p>", Escaped(&diagnostic.message));
    if let Some(line) = MarkedLine::of(&diagnostic.span) {
        write!(
            html,
            "<p class=\"faint\">{}</p><pre>{}<mark>{}</mark>{}</pre>",
            Escaped(diagnostic.span.location()),
            Escaped(line.before.trim_start()),
            Escaped(&line.marked),
            Escaped(&line.after)
        )
        .ok();
    }
    for note in &diagnostic.notes {
        if detail_notes == DetailNotes::Show || !matches!(note.label, "sent" | "received") {
            html += &note_html(note);
        }
    }
    html
}

fn note_html(note: &Note) -> String {
    match note.text.split_once('\n') {
        Some((legend, diff)) if note.label == "diff" => diff_block(legend, diff),
        _ => text_block(note.label, &note.text),
    }
}

fn text_block(heading: &str, text: &str) -> String {
    format!("<h4>{heading}</h4><pre>{}</pre>", Escaped(text))
}

/// A diff with its added and removed lines in colour. The `legend` says what `+` and `-` stand for.
fn diff_block(legend: &str, diff: &str) -> String {
    let mut html = format!("<h4>diff</h4><pre><span class=\"faint\">{}</span>", Escaped(legend));
    for line in diff.lines() {
        let class = match line.chars().next() {
            Some('+') => " class=\"added\"",
            Some('-') => " class=\"removed\"",
            _ => "",
        };
        write!(html, "<span{class}>{}</span>", Escaped(line)).ok();
    }
    html + "</pre>"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::testing::sample_transcript;
    use crate::report::transcript::InlineImage;

    #[test]
    fn the_lines_of_a_diff_are_coloured_but_its_legend_is_not() {
        assert_eq!(
            note_html(&Note { label: "diff", text: "- old, + new\n-<a>\n+b\n c".to_owned() }),
            "<h4>diff</h4><pre><span class=\"faint\">- old, + new</span><span class=\"removed\">-&lt;a&gt;</span>\
             <span class=\"added\">+b</span><span> c</span></pre>"
        );
    }

    #[test]
    fn details_replace_the_received_note_and_are_escaped() {
        let mut record = sample_transcript().runs[0].steps.remove(2);
        let error = "<p class=\"tone\">expected 2</p><p class=\"faint\">tasks.yaml:3:3</p>\
                     <pre>- <mark>tool</mark>: count</pre>";
        assert_eq!(step_body(&record), format!("{error}<h4>received</h4><pre>3</pre>"));

        record.details = Some(Box::new(StepDetails {
            sent: None,
            received: Some("<b>".to_owned()),
            log: String::new(),
            images: vec![InlineImage { media_type: "image/\"".to_owned(), base64: "AA".to_owned() }],
        }));
        assert_eq!(
            step_body(&record),
            format!(
                "{error}<h4>received</h4><pre>&lt;b&gt;</pre>\
                 <h4>image</h4><img alt=\"An image from the server\" src=\"data:image/&quot;;base64,AA\">"
            )
        );
    }
}
