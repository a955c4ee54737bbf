//! Every message that troubleshooting.md quotes is one that Ocarina really prints.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use regex::Regex;

use super::markdown::code_blocks;
use super::terminal::Terminal;
use crate::project::Background;

/// Steps with a problem, for the demo server, and the flags of `play` that show it.
const BAD_STEPS: &[(&str, &str)] = &[
    ("{tool: list_tasks, expect: {contain: Tune}}", ""),
    ("print: {{title}}", ""),
    ("print: '{{title}}'", ""),
    ("print: '{{env.SHOP_TOKEN}}'", ""),
    ("{print: hi, when: '{{count}} > 1'}", ""),
    ("tool: add_tsk", ""),
    ("tool: add_task", ""),
    ("{tool: add_task, args: {title: Tune}, grab: .task.id}", ""),
    ("{tool: add_task, args: {title: Tune}}", "--safe"),
    ("{sleep: 1m, timeout: 100ms}", ""),
    ("{tool: list_tasks, retry: {retries: 2, delay: 1ms, until: output.count > 0}}", ""),
    ("{tool: list_tasks, answers: [{accept: true}]}", ""),
    ("tool: list_tasks", "--snapshot"),
    ("{tool: list_tasks, result: [{type: text, text: '{}'}]}", "--snapshot"),
    ("{tool: add_task, args: {title: Tune}}", "--record tasks.jsonl"),
    ("{tool: add_task, args: {title: Rest}}", "--replay tasks.jsonl"),
    ("print: '{{title}}'", "--data rows.csv"),
    ("tool: list_tasks", "--filter orders"),
    ("{parallel: [{tool: list_tasks, echo: tasks}, {tool: list_tasks, echo: tasks}]}", ""),
    ("{tool: add_task, args: {title: ../notes}, echo: {title: .title}, save: '{{title}}'}", ""),
];

/// Values of `server` with a problem.
const BAD_SERVERS: &[&str] = &[
    "mine",
    "{command: my-server}",
    "{command: sh, args: [-c, 'exit 1']}",
    "{command: sleep, args: [60], startup_timeout: 1s}",
    "{command: sh, args: [-c, 'echo Starting up; exec ocarina demo']}",
];

#[test]
fn every_quoted_message_is_real() {
    let mut terminal = Terminal::in_empty_folder();
    terminal.project.write("rows.csv", "title,tag\nBuy clay, glaze,errands\n");
    let mut printed = String::new();
    for (step, flags) in BAD_STEPS {
        printed += &play(&mut terminal, "demo", step, flags);
    }
    for server in BAD_SERVERS {
        printed += &play(&mut terminal, server, "tool: list_tasks", "");
    }
    let fails_to_stop = "{command: sh, args: [-c, 'ocarina demo; exit 1']}";
    printed += &play(&mut terminal, fails_to_stop, "tool: list_tasks", "--strict");
    printed += &errors_for_missing_files(&mut terminal);
    printed += &http_errors(&mut terminal);

    let quotes = code_blocks("docs/troubleshooting.md");
    assert!(!quotes.is_empty());
    for quote in quotes {
        assert_eq!(quote.language, "text", "{}: this test can check only messages", quote.location);
        for line in quote.text.lines() {
            assert!(printed.contains(line), "{}: `{line}` is not in:\n{printed}", quote.location);
        }
    }
}

fn play(terminal: &mut Terminal, server: &str, step: &str, flags: &str) -> String {
    terminal.project.write("rondo.yaml", format!("server: {server}\nrondo:\n  - {step}\n"));
    terminal.run(&format!("ocarina play rondo.yaml {flags}"))
}

/// Plays with no project, no earlier failure and no snapshot file.
fn errors_for_missing_files(terminal: &mut Terminal) -> String {
    terminal.project.write("new.yaml", "rondo: [{print: hi}]");
    terminal
        .project
        .write("rondo.yaml", "{server: demo, snapshot: {store: file}, rondo: [{tool: list_tasks}]}");
    terminal.run("ocarina play; ocarina play new.yaml --failed; ocarina play rondo.yaml --snapshot")
}

/// Calls an HTTP server without its token, and then at a wrong path. Its port is shown as 8080.
fn http_errors(terminal: &mut Terminal) -> String {
    terminal.project.write("greet.yaml", "rondo: [{print: hi}]");
    let mut serve = terminal.project.command(&["serve", "greet.yaml", "--http=:0", "--token=let-me-in"]);
    let mut server = Background::start(serve.stderr(Stdio::piped()));
    let mut log = BufReader::new(server.child.stderr.take().unwrap());
    let mut announcement = String::new();
    log.read_line(&mut announcement).unwrap();
    let address = Regex::new(r"127\.0\.0\.1:\d+").unwrap().find(&announcement).unwrap().as_str();

    let without_token = format!("{{url: 'http://{address}/mcp'}}");
    let wrong_path = format!("{{url: 'http://{address}/api', headers: {{Authorization: Bearer let-me-in}}}}");
    let mut printed = play(terminal, &without_token, "tool: greet", "");
    printed += &play(terminal, &wrong_path, "tool: greet", "");
    printed.replace(address, "127.0.0.1:8080")
}
