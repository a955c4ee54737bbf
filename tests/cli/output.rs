//! What `play` prints.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::project::{Project, Run};

const MIXED: &str = r#"
    keys: {zone: Asia/Tokyo}
    server: faulty
    rondo:
      - {tool: text, args: {text: "one\ntwo"}}
      - {print: hello}
      - {print: never, when: zone == "UTC"}
      - {value: 1, expect: {equals: 2}, ignore_errors: true}
      - name: read the clock
        tool: mirror
        args: {timezone: UTC}
        expect:
          - {grab: $.timezone, equals: "{{zone}}"}
      - {sleep: 1s}"#;

#[test]
fn the_text_report_shows_each_kind_of_outcome() {
    Project::new().play(MIXED).exits(1).prints(
        r#"
        ♪ rondo.yaml
        ↑ the server started in T
        ✓ text T
          │ one two
        ✓ print T
          │ hello
        - print skipped: `zone == "UTC"` is false
        ! value T ignored
          │ expected 2, got 1
        ✗ read the clock (mirror) T
        error: expected "Asia/Tokyo", got "UTC"
          --> rondo.yaml:12:28
           |
        12 |       - {grab: $.timezone, equals: "{{zone}}"}
           |                            ^^^^^^^^^^^^^^^^^^
           = sent:     {"timezone":"UTC"}
           = received: {"timezone":"UTC"}

        - sleep skipped: an earlier step failed

        2 passed, 1 failed, 1 handled, 2 skipped in T
        "#,
        "",
    );
}

#[test]
fn the_json_report_has_its_documented_fields() {
    let run = Project::new().play_with(MIXED, &["--output", "json"]).exits(1);
    assert_eq!(run.stderr, "  │ hello\n");
    assert_eq!(run.statuses(), ["ok", "ok", "skipped", "ignored", "failed", "skipped"]);
    let mut report = run.json();
    // `take` leaves null in place of the parts that are checked separately.
    let mut failed = report["steps"].take()[4].take();
    let runs = report["runs"].take();
    let startup = report["servers"][0]["startup_ms"].take();
    let run_duration = report["duration_ms"].take();
    let step_duration = failed["duration_ms"].take();
    assert!(run_duration.is_u64() && step_duration.is_u64() && startup.is_u64());
    assert_eq!(runs[0]["failed"], 1);
    let message = "expected \"Asia/Tokyo\", got \"UTC\"\nsent: {\"timezone\":\"UTC\"}\nreceived: {\"timezone\":\"UTC\"}";
    let failures = [format!("read the clock: {message}")];
    assert_eq!(
        report,
        json!({
            "ok": false, "total": 6, "passed": 2, "failed": 1, "handled": 1, "skipped": 2,
            "duration_ms": null, "failures": failures, "warnings": [], "steps": null, "runs": null,
            "servers": [{ "server": "default", "file": "rondo.yaml", "startup_ms": null }],
        })
    );
    assert_eq!(
        failed,
        json!({
            "name": "read the clock", "server": "default", "tool": "mirror", "resource": "",
            "status": "failed", "message": message, "duration_ms": null, "attempts": 1,
            "file": "rondo.yaml", "line": 8, "run": 0,
        })
    );
}

#[test]
fn a_refused_rondo_has_a_json_report_too() {
    let report = Project::new().play_with("- {print: '{{a}}'}", &["--output=json"]).exits(2).json();
    assert_eq!(report["ok"], false);
    assert_eq!(report["total"], 0);
    assert!(report["failures"][0].as_str().unwrap().starts_with("rondo.yaml:3:11: nothing defines"));
}

#[test]
fn quiet_shows_only_unhandled_failures() {
    let yaml = "- {block: [{value: 1, expect: {equals: 2}}], rescue: [{value: 1}]}";
    Project::new().play_with(yaml, &["-q"]).exits(0).prints("1 passed, 1 handled in T", "");
    Project::new().play_with(MIXED, &["-q"]).exits(1).says(&["✗ read the clock", "hello"]).never_says("✓");
}

#[test]
fn verbose_shows_whole_outputs_and_live_stderr() {
    let project = Project::new();
    let yaml = "- {tool: rows, args: {count: 1}}\n- {tool: exit, args: {stderr: farewell}}";
    let row = "x".repeat(1000);
    project.play(yaml).exits(1).says(&["xxx…"]).never_says(&row);
    project.play_with(yaml, &["-v"]).exits(1).says(&[&row, "server stderr: farewell"]);
}

#[test]
fn trace_shows_the_frames_on_stderr() {
    let run = Project::new()
        .play_with("- {tool: result, args: {content: [], unknown: 1}}", &["--trace", "--output=json"])
        .exits(0);
    assert_eq!(run.json()["passed"], 1);
    let frames: Vec<&str> = run.stderr.lines().collect();
    let [.., request, reply] = frames[..] else { panic!("{frames:?}") };
    assert!(request.starts_with("→ server {") && request.contains("tools/call"), "{request}");
    assert_eq!(reply, r#"← server {"jsonrpc":"2.0","id":5,"result":{"content":[],"unknown":1}}"#);
}

#[test]
fn a_dry_run_shows_what_it_knows_and_templates_for_the_rest() {
    let project = Project::new();
    let yaml = r#"
        keys: {word: a, n: 1, off: false}
        server: faulty
        rondo:
          - {tool: text, loop: [1, 2], args: {text: "{{word | sql}}{{item}}"}, echo: word}
          - set: {n: n + 1}
          - block: [{tool: mirror, args: {all: ["{{word}}", "{{n}}", "{{item}}", "{{temp_dir}}"]}, loop: "{{word}}"}]
            rescue: [{sleep: 1h}]
            when: n > 1
          - {print: never, when: off}
          - {motif: m.yaml, with: {task: "{{word}}"}}"#;
    project.write("m.yaml", "keys: {task: {id: 0}}\nrondo: [{print: '{{task.id}}'}]");
    project.play_with(yaml, &["--dry-run"]).exits(0).prints(
        r#"
        ♪ rondo.yaml
        · text [1] {"text":"'a'1"}
        · text [2] {"text":"{{word | sql}}2"}
        · set {"n":"n + 1"}
        · mirror {"all":["{{word}}","{{n}}","{{item}}","{{temp_dir}}"]}, when n > 1, for each item in {{word}}
        · sleep "1h", when n > 1, if the block fails
        - print skipped: `off` is false
        · print "{{task.id}}"

        dry run: nothing was started or called
        "#,
        "",
    );
    assert!(!project.path("pids").exists());
    project
        .play_with("keys: {k: {a: []}}\nrondo: [{print: a, loop: '{{k.b}}'}]", &["--dry-run"])
        .exits(1)
        .says(&["`k` has no `b`"]);
}

#[test]
fn control_characters_never_come_out_raw() {
    let yaml = r#"
        - {tool: text, args: {text: "\e]0;title\a\u009b\r\u202e\n::error::forged"}, echo: evil}
        - {name: "{{evil}}", print: "{{evil}}"}
        - {tool: frames, args: {text: "{{evil}}"}, timeout: 100ms}
        - {tool: text, args: {text: "{{evil}}"}, expect: {equals: other}}
        - {tool: exit, args: {stderr: "{{evil}}"}}"#;
    let styles = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    for flags in
        [&["--keep-going"][..], &["--keep-going", "-v", "--trace"], &["--keep-going", "--output=json"]]
    {
        // Colour is on, because without it every escape sequence is stripped anyway.
        let run = Project::new()
            .env("CLICOLOR_FORCE", "1")
            .play_with(yaml, flags)
            .exits(1)
            .says(&["\\u001b]0;title"]);
        let output = styles.replace_all(&run.all_output(), "").into_owned();
        assert!(!output.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{output}");
        assert!(!output.lines().any(|line| line.trim_start().starts_with("::")), "{output}");
    }
}

#[test]
fn a_pipe_gets_colour_only_if_it_is_forced_and_no_color_is_unset() {
    let is_coloured =
        |project: Project| project.play(MIXED).exits(1).says(&["read the clock"]).stdout.contains('\x1b');
    assert!(!is_coloured(Project::new()));
    assert!(is_coloured(Project::new().env("CLICOLOR_FORCE", "1")));
    assert!(!is_coloured(Project::new().env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")));
}

#[test]
fn a_closed_pipe_does_not_stop_the_run() {
    let project = Project::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.rondo("- {tool: count, loop: [1, 2, 3]}").command(&["play", "rondo.yaml"]);
    Run::from(command.stdout(writer).stderr(Stdio::piped()).output().unwrap()).exits(0).prints("", "");
    assert_eq!(project.sent().len(), 3);
}

#[test]
#[cfg(target_os = "linux")]
fn a_report_that_cannot_be_written_is_a_failure() {
    let project = Project::new();
    let mut command = project.rondo("- {value: 1}").command(&["play", "rondo.yaml", "--output=json"]);
    Run::from(command.stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap())
        .exits(1)
        .says(&["cannot write to stdout"]);
}

#[test]
fn a_steps_line_reaches_a_pipe_while_the_next_step_is_still_running() {
    let project = Project::new();
    project.rondo("- {name: first, tool: count}\n- {tool: await_file, args: {name: seen}, timeout: 1m}");
    let mut child = project.command(&["play", "rondo.yaml"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("✓ first")));
    project.write("seen", "");
    assert!(lines.last().unwrap().unwrap().starts_with("2 passed"));
    assert!(child.wait().unwrap().success());
}

#[test]
#[cfg(unix)]
fn many_lines_keep_their_order_with_those_on_stderr() {
    let project = Project::new();
    let items: Vec<usize> = (0..3000).collect();
    project.rondo(&format!("- {{loop: {items:?}, tool: text, args: {{text: '{{{{item}}}}'}}}}"));
    let run: Run =
        project.command_in(r#""$@" 2>&1"#, &["play", "rondo.yaml", "--trace"]).output().unwrap().into();
    let output = run.exits(0).all_output();
    let calls_and_steps = output.lines().filter(|line| line.contains("tools/call") || line.starts_with('✓'));
    let mut count = 0;
    for (index, line) in calls_and_steps.enumerate() {
        let item = index / 2;
        let expected =
            if index % 2 == 0 { format!(r#"{{"text":{item}}}"#) } else { format!("✓ text [{item}]") };
        assert!(line.contains(&expected), "{line}");
        count += 1;
    }
    assert_eq!(count, 2 * items.len());
}
