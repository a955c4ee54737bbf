//! HTML reports. Each is a single file with no scripts, and its content security policy lets it fetch nothing.
//!
//! [`html_page`] is the frame that all of them share. Start at `suite`, which lays out the report of
//! `ocarina play`. It uses `timeline` for each run, and `step` for what a step shows when it is opened.

mod step;
mod suite;
mod timeline;

pub use self::suite::html_report;
use super::markup::Escaped;
use crate::engine::RunStatus;

/// Wraps `body`, which must already be HTML, in a complete page with the style sheet.
pub fn html_page(title: &str, body: &str) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n\
         <title>{}</title>\n<style>\n{}</style>\n<body>\n{body}</body>\n</html>\n",
        Escaped(title),
        include_str!("style.css"),
    )
}

/// The CSS class that gives an element the colour of a run's status.
fn status_class(status: RunStatus) -> &'static str {
    if status == RunStatus::Passed { "passed" } else { "failed" }
}
