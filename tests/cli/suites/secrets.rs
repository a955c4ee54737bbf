//! Secrets are masked in everything that Ocarina prints or writes.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;

use crate::plugins::{frozen_rondo, project_with_frozen};
use crate::project::Project;

const SECRET: &str = "zq9\"x7w&k/é ~~~?\\tail42";
const EVERY_REPORT: [&str; 7] = [
    "--trace",
    "-v",
    "--keep-going",
    "--report=json=r.json",
    "--report=junit=r.xml",
    "--report=html=r.html",
    "--report=github=r.md",
];

/// Plays a rondo that must exit with `code`, and returns all that it prints and writes.
#[track_caller]
fn output_and_reports(project: &Project, yaml: &str, flags: &[&str], code: i32) -> String {
    let reports = ["r.json", "r.xml", "r.html", "r.md"];
    let run = project.play_with(yaml, &[&EVERY_REPORT[..], flags].concat()).exits(code);
    assert!(serde_json::from_str::<serde_json::Value>(&project.read("r.json")).is_ok());
    let mut output = run.all_output();
    for report in reports {
        output += &project.read(report);
        // The next run must write its own.
        std::fs::remove_file(project.path(report)).unwrap();
    }
    output
}

#[track_caller]
fn assert_masked(output: &str, secrets: &[&str]) {
    assert!(output.contains("***"), "{output}");
    for secret in secrets {
        let leaks: Vec<&str> = output.lines().filter(|line| line.contains(secret)).collect();
        assert!(leaks.is_empty(), "{secret:?} is in:\n{}", leaks.join("\n"));
    }
}

#[test]
fn a_secret_is_masked_in_every_encoding_and_every_output() {
    let project = Project::new();
    let once = json!(SECRET).to_string();
    let mut encodings = vec![
        json!(json!(once).to_string()).to_string(),
        r#"zq9\u0022x7w\u0026k\/\u00E9 ~~~?\\tail42"#.to_owned(),
        "zq9%22x7w%26k%2f%C3%A9+~~~%3F%5Ctail42".to_owned(),
        "zq9%2522x7w%2526k%252F%25C3%25A9%2520~~~%253F%255Ctail42".to_owned(),
    ];
    let mut parts = vec!["zq9".to_owned(), "x7w".to_owned(), "tail42".to_owned()];
    for before in ["", "a", "me:a!"] {
        for engine in [BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD] {
            let encoded = engine.encode(format!("{before}{SECRET}"));
            parts.push(encoded[12..20].to_owned());
            encodings.push(encoded);
        }
    }
    project.write(
        "r.jsonl",
        encodings.iter().map(|text| format!("{}\n", json!({ "text": text }))).collect::<String>(),
    );
    let steps = "
        - {name: 'for {{token}}', tool: mirror, loop: ['{{token}}'], args: {t: '{{token}}', '{{token}}': '{{text}}'}, expect: {equals: '{{token}}'}}
        - {print: '{{token | base64}} {{token | url}} {{token | json}}'}";
    let output = output_and_reports(
        &project,
        steps,
        &["--secret", &format!("token={SECRET}"), "--data", "r.jsonl"],
        1,
    );
    assert_masked(&output, &parts.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(project.sent()[0].contains(&once));
}

#[test]
fn a_secret_is_masked_wherever_text_is_cut_short() {
    let project = Project::new();
    let steps = "
        - tool: text
          loop: '{{pads}}'
          args: {text: '{{item}}{{token}}{{item}}'}
          expect: [{equals: '{{item}}{{token}}{{item}}!'}, {ends_with: '!'}, {starts_with: '!'}, {grab: .a, equals: 1}]
        - {tool: exit, args: {stderr: '{{token}}', times: 999}}";
    let pads = json!((0..220).step_by(7).map(|length| "-".repeat(length)).collect::<Vec<_>>());
    let output = output_and_reports(
        &project,
        steps,
        &["--secret=token=QQQQWWWWEEEERRRRTTTT", "-e", &format!("pads={pads}")],
        1,
    );
    assert_masked(&output, &["QQQQ", "WWWW", "EEEE", "RRRR", "TTTT"]);
}

#[test]
fn secrets_from_every_source_are_masked() {
    let project = Project::new()
        .env("API_TOKEN", "hush-env")
        .env("PLAIN", "hush-listed")
        .env("DB", "pg://me:hush-url@db")
        .env("COLOUR", "teal");
    project
        .write("r.csv", "pin\nhush-row")
        .write("m.yaml", "secrets: inner\nkeys: {inner: hush-motif}\nrondo: [print: '{{inner}}']");
    let rondo = "
        secrets: [key, pin, session, env.PLAIN]
        keys: {key: hush-key}
        server: {use: faulty, env: {SERVICE_PASSWORD: '{{env.COLOUR}}-hush-server'}}
        rondo:
          - {print: '{{key}} {{pin}} {{env.API_TOKEN}} {{env.PLAIN}} {{env.DB}} is {{env.COLOUR}}'}
          - {tool: env, args: {name: SERVICE_PASSWORD}}
          - {tool: env, args: {name: FRESH}, echo: session}
          - {motif: m.yaml}";
    let output = output_and_reports(&project.env("FRESH", "hush-fresh"), rondo, &["--data=r.csv"], 0);
    assert_masked(&output, &["hush"]);
    assert!(output.contains("pg://me:***@db is teal"), "{output}");
}

#[test]
fn headers_and_oauth_tokens_are_masked() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    let rondo = |server: &str, text: &str| {
        format!("server: {server}\nrondo: [{{tool: text, args: {{text: '{text}'}}}}]")
    };
    let with_header =
        rondo(&format!("{{url: '{address}/json', headers: {{Authorization: Bearer hush-h}}}}"), "hush-h");
    assert_masked(&output_and_reports(&project, &with_header, &[], 0), &["hush"]);
    let with_auth = rondo(
        &format!("{{url: '{address}/protected', auth: {{client_id: a, client_secret: hush-c}}}}"),
        "hush-c <t1>",
    );
    assert_masked(&output_and_reports(&project, &with_auth, &[], 0), &["hush", "<t1>"]);
}

#[test]
fn a_secret_is_masked_in_the_source_that_an_error_quotes() {
    let project = Project::new();
    assert_masked(
        &output_and_reports(&project, "{secrets: [key], keys: {key: hush-key}, rondo: [prnt: a]}", &[], 2),
        &["hush"],
    );
    project.refuses("secrets: [tokn]\nkeys: {token: a}\nrondo: [print: a]", &["did you mean `token`?"]);
    project.play_with("- print: a", &["--secret", "hush"]).exits(2).never_says("hush");
}

#[test]
fn an_outside_plugin_reads_a_secret_only_with_a_grant() {
    let project = project_with_frozen();
    let play = |allow: &str| {
        let step = "{value: '{{copy}}', expect: {is_variable: copy, rule: output == copy}}";
        let rondo = frozen_rondo(allow, "", step) + "\nkeys: {copy: 'a {{token}}'}";
        project.play_with(&rondo, &["--secret=token=hush"])
    };
    play("").exits(1).says(&["`allow: {secrets: [copy]}` would let it"]);
    play("secrets: [other]").exits(1).says(&["`allow: {secrets: [copy]}` would let it"]);
    play("secrets: [copy]").exits(0).never_says("hush");
    play("secrets: true").exits(0);
}

#[test]
fn parts_of_a_secret_filtered_copies_and_earlier_outputs_are_masked() {
    let project = Project::new()
        .env("API_CREDENTIALS", "{\n  \"user\": \"svc\",\n  \"private\": \"Hunter2Hunter2\"\n}")
        .env("SECRETKEY", "it's-hush")
        .env("ENCODED_TOKEN", "cGxhaW4tdG9rZW4=");
    let rondo = r#"
        secrets: [id]
        server: faulty
        rondo:
          - {tool: mirror, args: '{{env.API_CREDENTIALS}}'}
          - {tool: text, args: {text: 'select {{env.SECRETKEY | sql}}, {{env.ENCODED_TOKEN | base64_decode}}'}}
          - {tool: env, args: {name: LATER}, echo: all}
          - {value: '{{all}}', echo: id}"#;
    let project = project.env("LATER", "in-hindsight");
    let run = project.play_with(rondo, &["--update", "--report=html=r.html"]).exits(0);
    let files = ["r.html", "rondo.yaml"].map(|name| project.read(name)).concat();
    for secret in ["Hunter2", "s-hush", "plain-token"] {
        assert!(!(run.all_output() + &files).contains(secret), "{secret} is in {}{files}", run.all_output());
    }
    assert!(project.read("rondo.yaml").contains("***"));
    assert!(!files.contains("in-hindsight"));
}

#[test]
fn a_secret_is_masked_where_a_long_line_of_stderr_is_split() {
    let project = Project::new();
    for split in [16 << 10, 1 << 20] {
        let padding = ".".repeat(split - "logged left".len());
        let rondo = format!("- {{tool: log, args: {{text: '{padding}{{{{word}}}}'}}}}\n- {{sleep: 100ms}}");
        let run = project.play_with(&rondo, &["-v", "--secret=word=leftmost-rightmost"]).exits(0);
        run.says(&["logged ...", "***"]).never_says("left").never_says("rightmost");
    }
}
