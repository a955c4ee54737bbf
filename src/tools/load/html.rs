//! A load test's results as one HTML page, with charts in inline SVG.

use super::results::{HEADINGS, LoadResults, TimelineInterval};
use crate::report::{Escaped, html_page};

/// The size of a chart without its labels, in SVG units.
const CHART_WIDTH: f64 = 900.0;
const CHART_HEIGHT: f64 = 200.0;

/// One line of a chart.
struct Series {
    name: &'static str,
    /// The name of a CSS variable of the page.
    colour: &'static str,
    /// Pairs of a time in seconds and a value.
    points: Vec<(f64, f64)>,
}

pub fn html_report(results: &LoadResults) -> String {
    let (class, verdict) = if results.passed() {
        ("passed", "Passed")
    } else if results.was_interrupted {
        ("failed", "Interrupted")
    } else {
        ("failed", "Failed")
    };
    let mut body = format!(
        "<header class=\"{class}\"><h1>♪ <span class=\"tone\">{verdict}</span></h1><p>{}: {}</p></header>\n",
        Escaped(&results.title),
        Escaped(results.headline())
    );
    for result in &results.threshold_results {
        let (class, mark) = if result.ok { ("passed", "✓") } else { ("failed", "✗") };
        body += &format!(
            "<p class=\"card {class}\"><span class=\"tone\">{mark} {}</span> {}</p>\n",
            Escaped(&result.threshold),
            Escaped(&result.actual)
        );
    }
    if let Some(warning) = results.missed_rate_warning() {
        body += &format!("<p class=\"card handled\">{}</p>\n", Escaped(warning));
    }
    if !results.stats.messages.is_empty() {
        body += "<h2>Failures</h2>\n";
    }
    for (message, count) in &results.stats.messages {
        body += &format!("<p class=\"card failed\">{count} × {}</p>\n", Escaped(message));
    }
    body += &steps_table(results);
    body += &charts(results);
    html_page(&format!("{verdict} · Ocarina load"), &body)
}

fn steps_table(results: &LoadResults) -> String {
    let row = |tag: &str, cells: [String; 9]| {
        let cells = cells.map(|cell| format!("<{tag}>{}</{tag}>", Escaped(cell)));
        format!("<tr>{}</tr>\n", cells.concat())
    };
    let headings = row("th", HEADINGS.map(str::to_owned));
    let rows: String = results.rows().map(|cells| row("td", cells)).collect();
    format!("<h2>Steps</h2>\n<div class=\"card\"><table>\n{headings}{rows}</table></div>\n")
}

fn charts(results: &LoadResults) -> String {
    // A short last interval has too few iterations to say anything.
    let half_length = results.stats.interval_length.as_secs_f64() / 2.0;
    let intervals: Vec<TimelineInterval> = results
        .timeline()
        .filter(|interval| interval.start == 0.0 || interval.seconds > half_length)
        .collect();
    let middle = |interval: &TimelineInterval| interval.start + interval.seconds / 2.0;

    let latency = |name, colour, percentile| {
        let measured = intervals.iter().filter(|interval| interval.samples.count() > 0);
        let points = measured.map(|interval| (middle(interval), interval.samples.percentile_ms(percentile)));
        Series { name, colour, points: points.collect() }
    };
    let throughput = |name, colour, count: fn(&TimelineInterval) -> u64| {
        let points = intervals
            .iter()
            .map(|interval| (middle(interval), count(interval) as f64 / interval.seconds.max(1e-6)));
        Series { name, colour, points: points.collect() }
    };
    let latencies =
        [latency("p50", "good", 50.0), latency("p95", "accent", 95.0), latency("p99", "wary", 99.0)];
    let throughputs = [
        throughput("all", "accent", |interval| interval.samples.count()),
        throughput("failed", "bad", |interval| interval.samples.errors),
    ];
    let seconds = results.stats.elapsed.as_secs_f64().max(1e-6);
    chart("Latency of the whole rondo, in ms", &latencies, seconds)
        + &chart("Throughput, in iterations a second", &throughputs, seconds)
}

fn chart(title: &str, all_series: &[Series], max_seconds: f64) -> String {
    let values = all_series.iter().flat_map(|series| &series.points).map(|(_, value)| *value);
    let max_value = round_up_to_one_digit(values.fold(1e-3, f64::max));
    let mut svg = axes(max_seconds, max_value);
    let mut legend = String::new();
    for Series { name, colour, points } in all_series {
        let position = |(seconds, value): &(f64, f64)| {
            format!(
                "{:.1},{:.1}",
                seconds / max_seconds * CHART_WIDTH,
                CHART_HEIGHT * (1.0 - value / max_value)
            )
        };
        // The last point is repeated, because a line with only one point is not drawn.
        let line: Vec<String> = points.iter().chain(points.last()).map(position).collect();
        svg += &format!(r#"<polyline style="stroke:var(--{colour})" points="{}"/>"#, line.join(" "));
        legend += &format!(r#"<b style="color:var(--{colour})">― {name}</b> "#);
    }
    let view_box = format!("-60 -12 {} {}", CHART_WIDTH + 90.0, CHART_HEIGHT + 44.0);
    let svg = format!(r#"<svg role="img" aria-label="{title}" viewBox="{view_box}">{svg}</svg>"#);
    format!("<h2>{title}</h2>\n<div class=\"card\"><p>{legend}</p>{svg}</div>\n")
}

/// The grid lines, and the labels of both axes.
fn axes(max_seconds: f64, max_value: f64) -> String {
    let mut svg = String::new();
    for fraction in [0.0, 0.25, 0.5, 0.75, 1.0] {
        let x = CHART_WIDTH * fraction;
        let y = CHART_HEIGHT * (1.0 - fraction);
        let value = (max_value * fraction * 1000.0).round() / 1000.0;
        let seconds = (max_seconds * fraction * 100.0).round() / 100.0;
        svg += &format!(r#"<line x2="{CHART_WIDTH}" y1="{y}" y2="{y}"/>"#);
        svg += &format!(r#"<text x="-8" y="{}" text-anchor="end">{value}</text>"#, y + 4.0);
        svg +=
            &format!(r#"<text x="{x}" y="{}" text-anchor="middle">{seconds} s</text>"#, CHART_HEIGHT + 22.0);
    }
    svg
}

/// Rounds 231 up to 300, for example.
fn round_up_to_one_digit(value: f64) -> f64 {
    let magnitude = 10_f64.powf(value.log10().floor());
    (value / magnitude).ceil() * magnitude
}
