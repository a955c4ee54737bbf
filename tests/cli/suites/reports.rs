//! The JUnit, HTML and GitHub reports, and OpenTelemetry traces.

use std::net::TcpListener;

use crate::contract::docs_and_init::parse_markdown;
use crate::project::Project;

const MIXED: &str = r#"
    - {name: "<b> & \"c\"", tool: text, args: {text: "\e[31m]]></pre><img src=x>\uffff\n::error::x"}}
    - {tool: result, args: {content: [{type: image, mimeType: 'image/png"><i', data: AAAA}]}}
    - {value: 1, expect: {equals: 2}, ignore_errors: true}
    - {name: "a, b: | <i>", tool: text, args: {text: "100%\n```\n<script>"}, expect: {equals: other}}
    - {print: never}"#;

#[test]
fn junit_has_a_case_for_each_step_and_no_failure_that_was_handled() {
    let xml = Project::new().play_with(MIXED, &["--output=junit"]).exits(1).stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let counts = ["tests", "failures", "errors", "skipped"]
        .map(|name| document.root_element().attribute(name).unwrap());
    assert_eq!(counts, ["5", "1", "0", "1"]);
    let cases: Vec<_> = document.descendants().filter(|node| node.has_tag_name("testcase")).collect();
    let first_children: Vec<_> = cases
        .iter()
        .map(|case| case.first_element_child().map_or("", |child| child.tag_name().name()))
        .collect();
    assert_eq!(first_children, ["", "", "system-out", "failure", "skipped"]);
    assert_eq!(cases[0].attribute("name"), Some("<b> & \"c\""));
    assert_eq!(cases[3].attribute("line"), Some("6"));
    assert!(cases[3].first_element_child().unwrap().text().unwrap().contains("<script>"));
}

#[test]
fn a_refused_run_is_not_green_in_any_report() {
    let project = Project::new();
    project
        .play_with("- prnt: a", &["--report=junit=out/r.xml", "--report=html=r.html", "--report=github"])
        .exits(2)
        .says(&["::error file=rondo.yaml,line=3"]);
    assert_eq!(
        roxmltree::Document::parse(&project.read("out/r.xml")).unwrap().root_element().attribute("errors"),
        Some("1")
    );
    assert!(project.read("r.html").contains("Refused"));
}

#[test]
fn html_is_one_file_with_failures_first_in_which_text_stays_text() {
    let page = Project::new().play_with(MIXED, &["--report=html"]).exits(1).stdout;
    assert!(page.find("<h2>Failures").unwrap() < page.find("<h2>Timeline").unwrap());
    assert!(
        page.contains("&lt;img src=x&gt;")
            && page.contains(r#"src="data:image/png&quot;&gt;&lt;i;base64,AAAA""#)
    );
    for markup in ["<img src=x", "<script", "<b>", "<i>", "http://", "https://"] {
        assert!(!page.contains(markup), "{markup}");
    }
}

#[test]
fn github_gets_annotations_on_the_line_and_a_summary() {
    let project = Project::new().env("GITHUB_STEP_SUMMARY", "summary.md");
    project.write("summary.md", "earlier\n\n");
    let run = project.play_with(MIXED, &["--report=github"]).exits(1);
    let commands: Vec<&str> = run.stdout.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    let [warning, command] = commands[..] else { panic!("{commands:?}") };
    assert!(
        warning.starts_with("::warning title=Ocarina::the server sent bytes that are not UTF-8"),
        "{warning}"
    );
    assert!(
        command.starts_with(
            r#"::error file=rondo.yaml,line=6,col=83,title=a%2C b%3A | <i>::expected "other", got "100%25\n"#
        ),
        "{command}"
    );
    let summary = project.read("summary.md");
    let page = parse_markdown(&summary);
    assert!(summary.starts_with("earlier"));
    assert_eq!(page.headings[1..], ["rondo.yaml › a, b: | <i>", "Warnings"]);
    assert_eq!(page.rows[1][1..6], ["rondo.yaml", "2", "1", "1", "1"]);
    let run =
        project.play_with(MIXED, &["--report=github", "--output=json"]).exits(1).says(&["::error file"]);
    assert_eq!(run.json()["failed"], 1);
}

#[test]
fn a_report_that_cannot_be_written_is_refused_before_the_run() {
    let project = Project::new();
    for (flags, message) in [
        (&["--report=json=rondo.yaml"][..], "uses it for something else"),
        (&["--report=json=r", "--report=html=./r"], "uses it for something else"),
        (&["--report=json=rondo.yaml/r"], "cannot write"),
        (&["--report=html", "--output=json"], "only one report can go to stdout"),
        (&["--report=pdf=r"], "json, junit, html and github"),
    ] {
        project.play_with("- tool: count", flags).exits(2).says(&[message]);
        assert!(!project.path("pids").exists());
    }
}

#[test]
fn a_collector_gets_a_span_for_each_step() {
    let project = Project::new();
    let (_collector, address) = project.http_server(&[]);
    let trace = "0af7651916cd43dd8448eb211c80319c";
    let parent = "b7ad6b7169203331";
    let project = project
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", &address)
        .env("OTEL_EXPORTER_OTLP_HEADERS", "x-team=clay%20pots")
        .env("OTEL_SERVICE_NAME", "nightly")
        .env("TRACEPARENT", &format!("00-{trace}-{parent}-01"));
    project
        .play_with(
            "rondo: [{print: '{{t}}', name: 'a {{t}}'}, {value: 1, expect: {equals: 2}}]",
            &["--secret=t=hush-4711-hush"],
        )
        .exits(1)
        .never_says("warning");
    let [export] = project.received().try_into().unwrap();
    assert_eq!(export["headers"]["x-team"], "clay pots");
    assert_eq!(export["resourceSpans"][0]["resource"]["attributes"][0]["value"]["stringValue"], "nightly");
    let spans = export["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap();
    let outline: Vec<_> = spans
        .iter()
        .map(|span| (span["name"].as_str().unwrap(), span["status"]["code"].as_u64().unwrap()))
        .collect();
    assert_eq!(outline, [("rondo.yaml", 2), ("a ***", 1), ("value", 2)]);
    assert!(spans.iter().all(|span| span["traceId"] == trace));
    assert_eq!(spans[0]["parentSpanId"], parent);
    assert_eq!(spans[2]["parentSpanId"], spans[0]["spanId"].as_str().unwrap());
}

#[test]
fn a_collector_that_never_answers_causes_only_a_warning() {
    let silent_collector = TcpListener::bind("127.0.0.1:0").unwrap();
    let project = Project::new().env(
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
        &format!("http://{}/t", silent_collector.local_addr().unwrap()),
    );
    project.play("- print: a").exits(0).says(&["no traces were sent", "timed out"]);
    project
        .env("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
        .play("- print: a")
        .exits(0)
        .says(&["the protocol is `grpc`"]);
}

#[test]
fn junit_cases_have_names_of_their_own() {
    let run = Project::new().play_with("- tool: count\n- tool: count", &["--output=junit"]).exits(0);
    let document = roxmltree::Document::parse(&run.stdout).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    assert_eq!(cases.map(|case| case.attribute("name").unwrap()).collect::<Vec<_>>(), ["count", "count (2)"]);
}

#[test]
fn a_github_summary_stays_within_its_limit_and_a_server_gives_the_runner_no_command() {
    let project = Project::new().env("GITHUB_STEP_SUMMARY", "summary.md");
    let text = format!("##[error]{}", "long ".repeat(100));
    let rondo =
        format!("- {{tool: text, loop: {:?}, args: {{text: '{text}'}}, expect: {{equals: a}}}}", [0; 300]);
    // The summary is one file for the whole step, so an earlier command may have written most of it.
    project.write("summary.md", "a".repeat(990_000));
    let run = project.play_with(&rondo, &["--keep-going", "--report=github"]).exits(1);
    let summary = project.read("summary.md");
    assert!(summary.len() < 1 << 20);
    assert!(summary.contains("Ocarina") && summary.trim_end().ends_with("The log has the rest."));
    assert!(!run.all_output().contains("##[error]"));
}

#[test]
fn the_exporter_is_named_in_any_case_and_a_timeout_of_zero_is_none() {
    for (exporter, is_sent) in [("OTLP", true), ("NONE", false), ("console", false)] {
        let collector = Project::new();
        let (_collector, address) = collector.http_server(&[]);
        let project = Project::new()
            .env("OTEL_EXPORTER_OTLP_ENDPOINT", &address)
            .env("OTEL_EXPORTER_OTLP_TIMEOUT", "0")
            .env("OTEL_TRACES_EXPORTER", exporter);
        project.play("- tool: count").exits(0);
        assert_eq!(collector.received().len(), usize::from(is_sent), "{exporter}");
    }
}
