use std::fmt::Write;

use super::results::{HEADINGS, LoadResults};
use super::stats::Samples;
use crate::report::{Escaped, html_page};

const WIDTH: f64 = 900.0;
const HEIGHT: f64 = 200.0;

/// Its name, its colour, and its value in a stretch of so many seconds.
type Series = (&'static str, &'static str, fn(&Samples, f64) -> Option<f64>);

pub fn html_report(results: &LoadResults) -> String {
    let (tone, verdict) = match results.passed() {
        true => ("passed", "Passed"),
        false => ("failed", if results.was_interrupted { "Interrupted" } else { "Failed" }),
    };
    let mut body = format!(
        "<header class=\"{tone}\"><h1>♪ <span class=\"tone\">{verdict}</span></h1><p>{}: {}</p></header>\n",
        Escaped(&results.title),
        Escaped(results.outline())
    );
    for verdict in &results.verdicts {
        let (tone, mark) = if verdict.ok { ("passed", "✓") } else { ("failed", "✗") };
        writeln!(
            body,
            "<p class=\"card {tone}\"><span class=\"tone\">{mark} {}</span> {}</p>",
            Escaped(&verdict.threshold),
            Escaped(&verdict.actual)
        )
        .ok();
    }
    body.extend(
        results.missed().map(|missed| format!("<p class=\"card handled\">{}</p>\n", Escaped(missed))),
    );
    body.extend((!results.stats.messages.is_empty()).then_some("<h2>Failures</h2>\n"));
    body.extend(
        results
            .stats
            .messages
            .iter()
            .map(|(message, count)| format!("<p class=\"card failed\">{count} × {}</p>\n", Escaped(message))),
    );
    let cells = |tag: &str, cells: &[&str]| {
        format!(
            "<tr>{}</tr>\n",
            cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", Escaped(cell))).collect::<String>()
        )
    };
    let rows: String = results.rows().map(|row| cells("td", &row.each_ref().map(String::as_str))).collect();
    writeln!(
        body,
        "<h2>Steps</h2>\n<div class=\"card\"><table>\n{}{rows}</table></div>",
        cells("th", &HEADINGS)
    )
    .ok();

    let latency: [Series; 3] = [
        ("p50", "good", |tally, _| (!tally.times.is_empty()).then(|| tally.percentile(50.0))),
        ("p95", "accent", |tally, _| (!tally.times.is_empty()).then(|| tally.percentile(95.0))),
        ("p99", "wary", |tally, _| (!tally.times.is_empty()).then(|| tally.percentile(99.0))),
    ];
    let throughput: [Series; 2] = [
        ("all", "accent", |tally, seconds| Some(tally.count() as f64 / seconds)),
        ("failed", "bad", |tally, seconds| Some(tally.errors as f64 / seconds)),
    ];
    body += &chart("Latency of the whole rondo, in ms", &latency, results);
    body += &chart("Throughput, in iterations a second", &throughput, results);
    html_page(&format!("{verdict} · Ocarina load"), &body)
}

fn chart(title: &str, series: &[Series], results: &LoadResults) -> String {
    let (end, whole) = (results.stats.elapsed.as_secs_f64().max(1e-6), results.stats.slice.as_secs_f64());
    let points = |(_, _, value): &Series| -> Vec<(f64, f64)> {
        // The last sliver of a run has too few iterations to say anything.
        let slices = results.slices().filter(|(start, seconds, _)| *start == 0.0 || *seconds > whole / 2.0);
        slices
            .filter_map(|(start, seconds, tally)| {
                Some((start + seconds / 2.0, value(tally, seconds.max(1e-6))?))
            })
            .collect()
    };
    let highest = series.iter().flat_map(points).map(|(_, value)| value).fold(1e-3, f64::max);
    let magnitude = 10_f64.powf(highest.log10().floor());
    let top = (highest / magnitude).ceil() * magnitude;
    let number = |value: f64| (value * 1000.0).round() / 1000.0;
    let mut svg = String::new();
    for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
        let (x, y) = (WIDTH * share, HEIGHT * (1.0 - share));
        write!(
            svg,
            r#"<line x2="{WIDTH}" y1="{y}" y2="{y}"/><text x="-8" y="{}" text-anchor="end">{}</text>"#,
            y + 4.0,
            number(top * share)
        )
        .ok();
        write!(
            svg,
            r#"<text x="{x}" y="{}" text-anchor="middle">{} s</text>"#,
            HEIGHT + 22.0,
            (end * share * 100.0).round() / 100.0
        )
        .ok();
    }
    for one @ (_, colour, _) in series {
        let mut line: Vec<String> = points(one)
            .iter()
            .map(|(at, value)| format!("{:.1},{:.1}", at / end * WIDTH, HEIGHT * (1.0 - value / top)))
            .collect();
        // A lone point is drawn only as a line of no length.
        line.extend(line.last().cloned());
        write!(svg, r#"<polyline style="stroke:var(--{colour})" points="{}"/>"#, line.join(" ")).ok();
    }
    let legend: String = series
        .iter()
        .map(|(name, colour, _)| format!(r#"<b style="color:var(--{colour})">― {name}</b> "#))
        .collect();
    format!(
        "<h2>{title}</h2>\n<div class=\"card\"><p>{legend}</p><svg role=\"img\" aria-label=\"{title}\" viewBox=\"-60 -12 {} {}\">{svg}</svg></div>\n",
        WIDTH + 90.0,
        HEIGHT + 44.0
    )
}
