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
    pub(super) verdicts: Vec<ThresholdResult>,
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
        Self { title, users, stats, verdicts: Threshold::judge_all(thresholds, stats), was_interrupted }
    }

    pub fn passed(&self) -> bool {
        !self.was_interrupted && self.verdicts.iter().all(|verdict| verdict.ok)
    }

    pub(super) fn outline(&self) -> String {
        let iterations = pluralize(self.stats.iterations.count() as usize, "iteration");
        format!(
            "{iterations} by {} in {}",
            pluralize(self.users, "virtual user"),
            format_duration(self.stats.elapsed)
        )
    }

    pub(super) fn missed(&self) -> Option<String> {
        let missed = self.stats.missed;
        (missed > 0).then(|| format!("The rate was not kept: {missed} more iterations were due, and no user was free. `--vus` adds users."))
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = [String; 9]> {
        let steps = self.stats.steps.values().map(|step| (step.name.as_str(), &step.tally));
        steps.chain([("whole rondo", &self.stats.iterations)]).map(|(name, tally)| {
            let [p50, p90, p95, p99, max] = PERCENTILES.map(|(_, percent)| millis(tally.percentile(percent)));
            let rate = format!("{:.1}", self.stats.per_second(tally));
            [
                name.to_owned(),
                tally.count().to_string(),
                rate,
                tally.errors.to_string(),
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
            self.outline(),
            table(HEADINGS, self.rows())
        );
        text.extend(
            self.stats.messages.iter().map(|(message, count)| format!("{count} × {}\n", one_line(message))),
        );
        text.extend(self.missed().map(|missed| format!("{YELLOW}!{YELLOW:#} {missed}\n")));
        for ThresholdResult { threshold, ok, actual } in &self.verdicts {
            let mark = if *ok { format!("{GREEN}✓{GREEN:#}") } else { format!("{RED}✗{RED:#}") };
            text += &format!("{mark} {}: {}\n", one_line(threshold), one_line(actual));
        }
        text
    }

    pub fn json(&self) -> Json {
        let stats = self.stats;
        let figures = |tally: &Samples, seconds: f64| {
            let mut figures = json!({ "count": tally.count(), "errors": tally.errors, "throughput": tally.count() as f64 / seconds.max(1e-6) });
            PERCENTILES.iter().for_each(|(name, percent)| {
                figures[format!("{name}_ms")] = tally.percentile(*percent).into()
            });
            figures
        };
        let steps = stats.steps.iter().map(|(span, step)| {
            let mut entry = figures(&step.tally, stats.elapsed.as_secs_f64());
            (entry["name"], entry["file"], entry["line"]) =
                (step.name.as_str().into(), span.file().into(), span.start.line.into());
            entry
        });
        let timeline = self.slices().map(|(start, seconds, tally)| {
            let mut entry = figures(tally, seconds);
            entry["at_ms"] = (start * 1000.0).round().into();
            entry
        });
        json!({
            "ok": self.passed(),
            "vus": self.users,
            "duration_ms": stats.elapsed.as_millis() as u64,
            "missed": stats.missed,
            "iterations": figures(&stats.iterations, stats.elapsed.as_secs_f64()),
            "steps": steps.collect::<Json>(),
            "thresholds": self.verdicts,
            "failures": stats.messages.iter().map(|(message, count)| json!({ "message": message, "count": count })).collect::<Json>(),
            "timeline": timeline.collect::<Json>(),
        })
    }

    /// The start and the length of each in seconds. The last may have been cut short.
    pub(super) fn slices(&self) -> impl Iterator<Item = (f64, f64, &Samples)> {
        let (length, end) = (self.stats.slice.as_secs_f64(), self.stats.elapsed.as_secs_f64());
        self.stats.slices.iter().enumerate().map(move |(index, tally)| {
            (index as f64 * length, length.min(end - index as f64 * length), tally)
        })
    }
}

pub(super) fn millis(time: f64) -> String {
    match time {
        ..10.0 => format!("{time:.2} ms"),
        ..1000.0 => format!("{time:.1} ms"),
        _ => format!("{:.2} s", time / 1000.0),
    }
}
