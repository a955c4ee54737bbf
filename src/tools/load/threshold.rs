use std::str::FromStr;

use serde::Serialize;

use super::stats::LoadStats;
use crate::base::value::parse_duration;

#[derive(Clone)]
pub struct Threshold {
    text: String,
    metric: Metric,
    operator: &'static str,
    bound: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Metric {
    /// In milliseconds.
    Percentile(f64),
    /// Failed iterations, in percent of all.
    ErrorShare,
    ErrorCount,
    /// Iterations a second.
    Throughput,
}

#[derive(Serialize)]
pub struct ThresholdResult {
    pub threshold: String,
    pub ok: bool,
    pub actual: String,
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let split = |operator| {
            text.split_once(operator).map(|(metric, bound)| (metric.trim(), operator, bound.trim()))
        };
        let (metric, operator, bound) = ["<=", ">=", "<", ">"]
            .into_iter()
            .find_map(split)
            .ok_or("expected such as p95<500ms, errors<1% or throughput>100")?;
        let number = |text: &str| {
            text.trim()
                .parse()
                .ok()
                .filter(|number: &f64| number.is_finite() && *number >= 0.0)
                .ok_or(format!("`{text}` is not a number"))
        };
        let percentile = metric
            .strip_prefix('p')
            .and_then(|percent| percent.parse().ok())
            .filter(|percent| 0.0 < *percent && *percent <= 100.0);
        let (metric, bound) = match (metric, percentile.or((metric == "max").then_some(100.0))) {
            (_, Some(percent)) => (
                Metric::Percentile(percent),
                parse_duration(bound).map_err(|error| error.to_string())?.as_secs_f64() * 1000.0,
            ),
            ("errors", _) => match bound.strip_suffix('%') {
                Some(percent) if number(percent)? > 100.0 => return Err("a share is at most 100%".into()),
                Some(percent) => (Metric::ErrorShare, number(percent)?),
                None => (
                    Metric::ErrorCount,
                    number(bound)
                        .ok()
                        .filter(|count| count.fract() == 0.0)
                        .ok_or("`errors` takes a count, or a share such as 1%")?,
                ),
            },
            ("throughput", _) => (Metric::Throughput, number(bound.trim_end_matches("/s"))?),
            _ => {
                return Err(format!(
                    "`{metric}` is none of p50, p90, p95, p99 (or another percentile), max, errors and throughput"
                ));
            }
        };
        Ok(Self { text: text.to_owned(), metric, operator, bound })
    }
}

impl Threshold {
    /// Unless one says how many errors will do, none will.
    pub fn judge_all(thresholds: &[Self], stats: &LoadStats) -> Vec<ThresholdResult> {
        let allows_errors = thresholds
            .iter()
            .any(|threshold| matches!(threshold.metric, Metric::ErrorShare | Metric::ErrorCount));
        let none =
            Self { text: "no errors".to_owned(), metric: Metric::ErrorCount, operator: "<=", bound: 0.0 };
        thresholds
            .iter()
            .chain((!allows_errors).then_some(&none))
            .map(|threshold| threshold.judge(stats))
            .collect()
    }

    fn holds(&self, value: f64) -> bool {
        match self.operator {
            "<" => value < self.bound,
            "<=" => value <= self.bound,
            ">" => value > self.bound,
            _ => value >= self.bound,
        }
    }

    fn judge(&self, stats: &LoadStats) -> ThresholdResult {
        let (all, failed) = (stats.iterations.count(), stats.iterations.errors);
        let share = failed as f64 * 100.0 / all.max(1) as f64;
        let errors = format!("{failed} of {all} iterations failed ({share:.2}%)");
        let throughput = stats.per_second(&stats.iterations);
        let measured = match self.metric {
            Metric::ErrorShare => Some((share, errors)),
            Metric::ErrorCount => Some((failed as f64, errors)),
            Metric::Throughput => Some((throughput, format!("{throughput:.1} iterations a second"))),
            Metric::Percentile(percent) => {
                let has_calls = stats.has_calls || stats.steps.values().any(|step| step.is_call);
                let times = stats
                    .steps
                    .values()
                    .filter(|step| step.is_call || !has_calls)
                    .map(|step| (step.tally.percentile(percent), &step.name));
                let worst = times.max_by(|left, right| {
                    if self.operator.starts_with('<') {
                        left.0.total_cmp(&right.0)
                    } else {
                        right.0.total_cmp(&left.0)
                    }
                });
                worst.map(|(time, name)| (time, format!("{} in {name}", super::results::millis(time))))
            }
        };
        match measured.filter(|_| all > 0 && !stats.steps.is_empty()) {
            Some((value, actual)) => {
                ThresholdResult { threshold: self.text.clone(), ok: self.holds(value), actual }
            }
            None => ThresholdResult {
                threshold: self.text.clone(),
                ok: false,
                actual: if stats.steps.is_empty() {
                    "no step ran"
                } else {
                    "no call or no iteration was finished"
                }
                .to_owned(),
            },
        }
    }
}
