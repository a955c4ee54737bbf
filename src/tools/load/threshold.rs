//! `--threshold`: the rules that decide whether a load test passes.

use std::str::FromStr;

use serde::Serialize;

use super::results::format_millis;
use super::stats::LoadStats;
use crate::base::value::parse_duration;

#[derive(Clone)]
pub struct Threshold {
    /// The rule as it was written, such as `p95<500ms`.
    text: String,
    metric: Metric,
    operator: Operator,
    bound: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Metric {
    /// The latency at this percentile, in milliseconds.
    Percentile(f64),
    /// Failed iterations, in percent of all.
    ErrorPercent,
    ErrorCount,
    /// Iterations a second.
    Throughput,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    AtMost,
    AtLeast,
    Below,
    Above,
}

/// The longer symbols come first, because the shorter ones are part of them.
const OPERATORS: [(&str, Operator); 4] =
    [("<=", Operator::AtMost), (">=", Operator::AtLeast), ("<", Operator::Below), (">", Operator::Above)];

#[derive(Serialize)]
pub struct ThresholdResult {
    pub threshold: String,
    pub ok: bool,
    /// What was measured, in words.
    pub actual: String,
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        for (symbol, operator) in OPERATORS {
            if let Some((metric, bound)) = text.split_once(symbol) {
                let (metric, bound) = parse_metric_and_bound(metric.trim(), bound.trim())?;
                return Ok(Self { text: text.to_owned(), metric, operator, bound });
            }
        }
        Err("expected such as p95<500ms, errors<1% or throughput>100".into())
    }
}

fn parse_metric_and_bound(metric: &str, bound: &str) -> Result<(Metric, f64), String> {
    if let Some(percentile) = parse_percentile(metric) {
        let bound = parse_duration(bound).map_err(|error| error.to_string())?;
        return Ok((Metric::Percentile(percentile), bound.as_secs_f64() * 1000.0));
    }
    match (metric, bound.strip_suffix('%')) {
        ("errors", Some(percent)) => match parse_number(percent)? {
            percent @ ..=100.0 => Ok((Metric::ErrorPercent, percent)),
            _ => Err("a share is at most 100%".into()),
        },
        ("errors", None) => match parse_number(bound) {
            Ok(count) if count.fract() == 0.0 => Ok((Metric::ErrorCount, count)),
            _ => Err("`errors` takes a count, or a share such as 1%".into()),
        },
        ("throughput", _) => Ok((Metric::Throughput, parse_number(bound.trim_end_matches("/s"))?)),
        _ => Err(format!(
            "`{metric}` is none of p50, p90, p95, p99 (or another percentile), max, errors and throughput"
        )),
    }
}

fn parse_percentile(metric: &str) -> Option<f64> {
    if metric == "max" {
        return Some(100.0);
    }
    metric.strip_prefix('p')?.parse().ok().filter(|percentile| 0.0 < *percentile && *percentile <= 100.0)
}

fn parse_number(text: &str) -> Result<f64, String> {
    match text.trim().parse::<f64>() {
        Ok(number) if number.is_finite() && number >= 0.0 => Ok(number),
        _ => Err(format!("`{text}` is not a number")),
    }
}

impl Threshold {
    /// Unless a threshold says how many errors are allowed, one is added that allows none.
    pub fn evaluate_all(thresholds: &[Self], stats: &LoadStats) -> Vec<ThresholdResult> {
        let mut results: Vec<_> = thresholds.iter().map(|threshold| threshold.evaluate(stats)).collect();
        if !thresholds
            .iter()
            .any(|threshold| matches!(threshold.metric, Metric::ErrorPercent | Metric::ErrorCount))
        {
            let no_errors = Self {
                text: "no errors".to_owned(),
                metric: Metric::ErrorCount,
                operator: Operator::AtMost,
                bound: 0.0,
            };
            results.push(no_errors.evaluate(stats));
        }
        results
    }

    /// With nothing to measure, every threshold fails.
    fn evaluate(&self, stats: &LoadStats) -> ThresholdResult {
        let (ok, actual) = if stats.steps.is_empty() {
            (false, "no step ran".to_owned())
        } else if stats.iterations.count() > 0
            && let Some((value, description)) = self.measure(stats)
        {
            (self.allows(value), description)
        } else {
            (false, "no call or no iteration was finished".to_owned())
        };
        ThresholdResult { threshold: self.text.clone(), ok, actual }
    }

    fn allows(&self, value: f64) -> bool {
        match self.operator {
            Operator::Below => value < self.bound,
            Operator::AtMost => value <= self.bound,
            Operator::Above => value > self.bound,
            Operator::AtLeast => value >= self.bound,
        }
    }

    /// The metric's value, and a description of it.
    fn measure(&self, stats: &LoadStats) -> Option<(f64, String)> {
        let all = stats.iterations.count();
        let failed = stats.iterations.errors;
        let failed_percent = failed as f64 * 100.0 / all as f64;
        let errors = format!("{failed} of {all} iterations failed ({failed_percent:.2}%)");
        match self.metric {
            Metric::ErrorPercent => Some((failed_percent, errors)),
            Metric::ErrorCount => Some((failed as f64, errors)),
            Metric::Throughput => {
                let throughput = stats.per_second(&stats.iterations);
                Some((throughput, format!("{throughput:.1} iterations a second")))
            }
            Metric::Percentile(percentile) => self.worst_latency(stats, percentile),
        }
    }

    /// A latency threshold is for each call. Other steps count only in a rondo that has no call.
    fn worst_latency(&self, stats: &LoadStats, percentile: f64) -> Option<(f64, String)> {
        let has_calls = stats.has_calls || stats.steps.values().any(|step| step.is_call);
        let steps = stats.steps.values().filter(|step| step.is_call || !has_calls);
        let latencies = steps.map(|step| (step.samples.percentile_ms(percentile), &step.name));
        let (latency, name) = latencies.max_by(|(left, _), (right, _)| match self.operator {
            Operator::Below | Operator::AtMost => left.total_cmp(right),
            Operator::Above | Operator::AtLeast => right.total_cmp(left),
        })?;
        Some((latency, format!("{} in {name}", format_millis(latency))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_a_metric_an_operator_and_a_bound() {
        let parsed =
            |text: &str| text.parse().map(|rule: Threshold| (rule.metric, rule.operator, rule.bound));
        assert_eq!(parsed("p99.9 <= 1.5s"), Ok((Metric::Percentile(99.9), Operator::AtMost, 1500.0)));
        assert_eq!(parsed("max<20ms"), Ok((Metric::Percentile(100.0), Operator::Below, 20.0)));
        assert_eq!(parsed("errors<0.5%"), Ok((Metric::ErrorPercent, Operator::Below, 0.5)));
        assert_eq!(parsed("errors<=3"), Ok((Metric::ErrorCount, Operator::AtMost, 3.0)));
        assert_eq!(parsed("throughput>=100/s"), Ok((Metric::Throughput, Operator::AtLeast, 100.0)));
        for text in ["p95", "p0<1s", "p101<1s", "errors<0.5", "errors<101%", "throughput>-1", "speed>1"] {
            assert!(parsed(text).is_err(), "{text}");
        }
    }
}
