//! A load run's figures, as text and as JSON.

use serde_json::{Value as Json, json};

use super::stats::{LoadStats, Samples};
use super::threshold::{Threshold, ThresholdResult};
use crate::report::{BOLD, GREEN, RED, YELLOW, format_duration, one_line, pluralize, table};

pub(super) const HEADINGS: [&str; 9] =
    ["STEP", "COUNT", "PER S", "ERRORS", "p50", "p90", "p95", "p99", "MAX"];
const PERCENTILES: [(&str, f64); 5] =
    [("p50", 50.0), ("p90", 90.0), ("p95", 95.0), ("p99", 99.0), ("max", 100.0)];

pub struct LoadResults<'a> {
    pub title: String,
    pub users: usize,
    pub(super) stats: &'a LoadStats,
    pub(super) threshold_results: Vec<ThresholdResult>,
    pub(super) was_interrupted: bool,
}

impl<'a> LoadResults<'a> {
    pub fn new(
        title: String,
        users: usize,
        stats: &'a LoadStats,
        thresholds: &[Threshold],
        was_interrupted: bool,
    ) -> Self {
        Self {
            title,
            users,
            stats,
            threshold_results: Threshold::evaluate_all(thresholds, stats),
            was_interrupted,
        }
    }

    pub fn passed(&self) -> bool {
        !self.was_interrupted && self.threshold_results.iter().all(|result| result.ok)
    }

    pub(super) fn headline(&self) -> String {
        let iterations = pluralize(self.stats.iterations.count() as usize, "iteration");
        format!(
            "{iterations} by {} in {}",
            pluralize(self.users, "virtual user"),
            format_duration(self.stats.elapsed)
        )
    }

    pub(super) fn missed_rate_warning(&self) -> Option<String> {
        let missed = self.stats.missed;
        if missed == 0 {
            return None;
        }
        Some(format!(
            "The rate was not kept: {missed} more iterations were due, and no user was free. `--vus` adds users."
        ))
    }

    /// The cells under [`HEADINGS`], for each step and for the whole rondo.
    pub(super) fn rows(&self) -> impl Iterator<Item = [String; 9]> {
        let steps = self.stats.steps.values().map(|step| (step.name.as_str(), &step.samples));
        steps.chain([("whole rondo", &self.stats.iterations)]).map(|(name, samples)| {
            let [p50, p90, p95, p99, max] =
                PERCENTILES.map(|(_, percent)| format_millis(samples.percentile_ms(percent)));
            let rate = format!("{:.1}", self.stats.per_second(samples));
            [
                name.to_owned(),
                samples.count().to_string(),
                rate,
                samples.errors.to_string(),
                p50,
                p90,
                p95,
                p99,
                max,
            ]
        })
    }

    pub fn text(&self) -> String {
        let mut text = format!(
            "{BOLD}♪ {}{BOLD:#}: {}\n\n{}\n",
            one_line(&self.title),
            self.headline(),
            table(HEADINGS, self.rows())
        );
        for (message, count) in &self.stats.messages {
            text += &format!("{count} × {}\n", one_line(message));
        }
        if let Some(warning) = self.missed_rate_warning() {
            text += &format!("{YELLOW}!{YELLOW:#} {warning}\n");
        }
        for ThresholdResult { threshold, ok, actual } in &self.threshold_results {
            let mark = if *ok { format!("{GREEN}✓{GREEN:#}") } else { format!("{RED}✗{RED:#}") };
            text += &format!("{mark} {}: {}\n", one_line(threshold), one_line(actual));
        }
        text
    }

    pub fn json(&self) -> Json {
        let stats = self.stats;
        let seconds = stats.elapsed.as_secs_f64();
        let steps = stats.steps.iter().map(|(span, step)| {
            let mut entry = figures_json(&step.samples, seconds);
            entry["name"] = step.name.as_str().into();
            entry["file"] = span.file().into();
            entry["line"] = span.start.line.into();
            entry
        });
        let timeline = self.timeline().map(|interval| {
            let mut entry = figures_json(interval.samples, interval.seconds);
            entry["at_ms"] = (interval.start * 1000.0).round().into();
            entry
        });
        let failures =
            stats.messages.iter().map(|(message, count)| json!({ "message": message, "count": count }));
        json!({
            "ok": self.passed(),
            "vus": self.users,
            "duration_ms": stats.elapsed.as_millis() as u64,
            "missed": stats.missed,
            "iterations": figures_json(&stats.iterations, seconds),
            "steps": steps.collect::<Json>(),
            "thresholds": self.threshold_results,
            "failures": failures.collect::<Json>(),
            "timeline": timeline.collect::<Json>(),
        })
    }

    pub(super) fn timeline(&self) -> impl Iterator<Item = TimelineInterval<'_>> {
        let length = self.stats.interval_length.as_secs_f64();
        let end = self.stats.elapsed.as_secs_f64();
        self.stats.intervals.iter().enumerate().map(move |(index, samples)| {
            let start = index as f64 * length;
            TimelineInterval { start, seconds: length.min(end - start), samples }
        })
    }
}

/// The iterations that ended in one interval of the test.
pub(super) struct TimelineInterval<'a> {
    /// In seconds from the start of the test.
    pub start: f64,
    /// Its length. The last interval may be shorter than the others.
    pub seconds: f64,
    pub samples: &'a Samples,
}

fn figures_json(samples: &Samples, seconds: f64) -> Json {
    let throughput = samples.count() as f64 / seconds.max(1e-6);
    let mut figures = json!({ "count": samples.count(), "errors": samples.errors, "throughput": throughput });
    for (name, percentile) in PERCENTILES {
        figures[format!("{name}_ms")] = samples.percentile_ms(percentile).into();
    }
    figures
}

pub(super) fn format_millis(time: f64) -> String {
    match time {
        ..10.0 => format!("{time:.2} ms"),
        ..1000.0 => format!("{time:.1} ms"),
        _ => format!("{:.2} s", time / 1000.0),
    }
}
