//! `load`, which plays a rondo many times and measures it.

use crate::project::{Project, Run};

fn load(project: &Project, yaml: &str, flags: &[&str]) -> Run {
    project.rondo(yaml).run(&[&["load", "rondo.yaml"], flags].concat())
}

#[test]
fn users_share_the_iterations_and_each_has_its_own_server() {
    let project = Project::new();
    let yaml = "
        - {name: <b>first, tool: count}
        - {tool: text, loop: [a, b], args: {text: '{{item}}'}, expect: {equals: '{{item}}'}}";
    let flags =
        ["--vus=3", "--iterations=20", "--output=json", "--report=html=r.html", "--report=json=r.json"];
    let run = load(&project, yaml, &flags).exits(0);
    assert_eq!(project.sent().len(), 60);
    assert_eq!(project.read("pids").lines().count(), 3);
    let report = run.json();
    assert_eq!(
        [&report["iterations"]["count"], &report["steps"][0]["count"], &report["steps"][1]["count"]],
        [20, 20, 40]
    );
    let times = ["p50_ms", "p90_ms", "p95_ms", "p99_ms", "max_ms"]
        .map(|key| report["steps"][0][key].as_f64().unwrap());
    assert!(times.is_sorted() && times[0] > 0.0, "{times:?}");
    assert_eq!(project.read("r.json"), run.stdout);
    let page = project.read("r.html");
    assert!(page.matches("<svg").count() == 2 && page.contains("&lt;b&gt;first"));
}

#[test]
fn failures_count_unless_a_threshold_allows_them_or_they_are_handled() {
    let project = Project::new();
    let flaky = |step: &str, thresholds: &[&str]| {
        let thresholds = thresholds.iter().flat_map(|threshold| ["--threshold", threshold]);
        load(&project, step, &thresholds.chain(["--iterations=10"]).collect::<Vec<_>>())
    };
    let step = "- {tool: flaky, args: {failures: 2}}";
    flaky(step, &["p95<1h"]).exits(1).says(&["2 of 10 iterations failed", "2 × flaky", "not yet"]);
    flaky(step, &["errors<21%", "max<1h"]).exits(0);
    flaky(step, &["errors<20%"]).exits(1).says(&["✗ errors<20%"]);
    flaky(step, &["errors<=2", "p50<1ns"]).exits(1).says(&["✗ p50<1ns"]);
    flaky("- {tool: count, expect: {contains: '1'}}", &[]).exits(1).says(&["8 of 10"]);
    flaky("- {block: [{tool: flaky, args: {failures: 2}}], rescue: [tool: count]}", &[]).exits(0);
    flaky("- {tool: count, when: 'false'}", &[]).exits(1).says(&["no step ran"]);
    flaky(step, &["p95<5"]).exits(2).says(&["is not a duration"]);
}

#[test]
fn at_a_fixed_rate_the_wait_for_a_free_user_counts() {
    // The tenth iteration is due after 9 ms, but must wait while nine others sleep for 20 ms each.
    let flags = ["--rate=1000", "--iterations=10", "--output=json"];
    let report = load(&Project::new(), "- tool: count\n- sleep: 20ms", &flags).exits(0).json();
    assert!(report["steps"][0]["max_ms"].as_f64().unwrap() > 170.0, "{report:#}");
}

#[test]
fn a_server_that_dies_is_replaced_and_one_that_cannot_start_ends_the_run() {
    let project = Project::new();
    load(&project, "- tool: exit", &["--iterations=3"]).exits(1).says(&["3 of 3"]);
    assert_eq!(project.read("pids").lines().count(), 3);
    load(&Project::with_quirks(&["fails-to-start"]), "- tool: count", &["--duration=1h"])
        .exits(3)
        .says(&["cannot open the database"]);
}

#[test]
fn a_duration_ends_the_run() {
    let report =
        load(&Project::new(), "- tool: count", &["--duration=200ms", "--output=json"]).exits(0).json();
    assert!(report["duration_ms"].as_u64().unwrap() >= 200, "{report:#}");
    assert!(report["timeline"][0].is_object(), "{report:#}");
}

#[test]
fn the_throughput_is_never_above_the_rate() {
    let report = load(&Project::new(), "- tool: count", &["--rate=10", "--iterations=2", "--output=json"])
        .exits(0)
        .json();
    let throughput = report["iterations"]["throughput"].as_f64().unwrap();
    assert!(0.0 < throughput && throughput <= 10.0, "{report:#}");
}

#[test]
fn a_call_that_hangs_is_a_failure_and_the_test_ends() {
    let report =
        load(&Project::new(), "- tool: stall", &["--duration=100ms", "--output=json"]).exits(1).json();
    assert_eq!(report["iterations"]["errors"], 1);
}
