//! The colours of terminal output, and the formats of durations and counts.
//!
//! In a format string, `{BOLD}` turns a style on and `{BOLD:#}` turns it off.

use std::time::Duration;

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const RED: Style = AnsiColor::BrightRed.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
/// The bars to the left of a source snippet.
pub const GUTTER: Style = AnsiColor::BrightBlue.on_default().bold();

/// Such as "12 ms", "1.5 s" or "2 min 5 s".
pub fn format_duration(duration: Duration) -> String {
    match duration.as_millis() {
        0 => "<1 ms".to_owned(),
        millis @ 1..1000 => format!("{millis} ms"),
        1000..60_000 => format!("{:.1} s", duration.as_secs_f64()),
        _ => format!("{} min {} s", duration.as_secs() / 60, duration.as_secs() % 60),
    }
}

/// Such as "1 tool" and "2 tools".
pub fn pluralize(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_gets_the_unit_that_suits_its_size() {
        let texts = [0, 1, 999, 1000, 1540, 60_000, 125_900].map(Duration::from_millis).map(format_duration);
        assert_eq!(texts, ["<1 ms", "1 ms", "999 ms", "1.0 s", "1.5 s", "1 min 0 s", "2 min 5 s"]);
    }

    #[test]
    fn only_a_count_of_one_is_singular() {
        assert_eq!([0, 1, 2].map(|count| pluralize(count, "tool")), ["0 tools", "1 tool", "2 tools"]);
    }
}
