use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;

use crate::project::{CHECKOUT, Project};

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

/// All that a run prints and writes.
fn everything(project: &Project, yaml: &str, flags: &[&str]) -> String {
    let run = project.play_with(yaml, &[&EVERY_REPORT[..], flags].concat());
    assert!(run.code < Some(3), "{}", run.said());
    let files = ["r.json", "r.xml", "r.html", "r.md"].map(|name| project.read(name));
    assert!(serde_json::from_str::<serde_json::Value>(&files[0]).is_ok());
    run.said() + &files.concat()
}

#[track_caller]
fn hides(said: &str, parts: &[&str]) {
    assert!(said.contains("***"), "{said}");
    for part in parts {
        assert!(
            !said.contains(part),
            "{part:?} is in:\n{}",
            said.lines().filter(|line| line.contains(part)).collect::<Vec<_>>().join("\n")
        );
    }
}

#[test]
fn in_every_spelling_and_every_output() {
    let project = Project::new();
    let once = json!(SECRET).to_string();
    let mut spellings = vec![
        json!(json!(once).to_string()).to_string(),
        r#"zq9\u0022x7w\u0026k\/\u00E9 ~~~?\\tail42"#.to_owned(),
        "zq9%22x7w%26k%2f%C3%A9+~~~%3F%5Ctail42".to_owned(),
        "zq9%2522x7w%2526k%252F%25C3%25A9%2520~~~%253F%255Ctail42".to_owned(),
    ];
    let mut parts = vec!["zq9".to_owned(), "x7w".to_owned(), "tail42".to_owned()];
    for before in ["", "a", "me:a!"] {
        for engine in [BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD] {
            spellings.push(engine.encode(format!("{before}{SECRET}")));
            parts.push(spellings.last().unwrap()[12..20].to_owned());
        }
    }
    project.write(
        "r.jsonl",
        spellings.iter().map(|text| format!("{}\n", json!({ "text": text }))).collect::<String>(),
    );
    let steps = "
        - {name: 'for {{token}}', tool: mirror, loop: ['{{token}}'], args: {t: '{{token}}', '{{token}}': '{{text}}'}, expect: {equals: '{{token}}'}}
        - {print: '{{token | base64}} {{token | url}} {{token | json}}'}";
    let said = everything(&project, steps, &["--secret", &format!("token={SECRET}"), "--data", "r.jsonl"]);
    hides(&said, &parts.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(project.sent()[0].contains(&once));
}

#[test]
fn wherever_text_is_cut_short() {
    let project = Project::new();
    let steps = "
        - tool: text
          loop: '{{pads}}'
          args: {text: '{{item}}{{token}}{{item}}'}
          expect: [{equals: '{{item}}{{token}}{{item}}!'}, {ends_with: '!'}, {starts_with: '!'}, {grab: .a, equals: 1}]
        - {tool: exit, args: {stderr: '{{token}}', times: 999}}";
    let pads = json!((0..220).step_by(7).map(|length| "-".repeat(length)).collect::<Vec<_>>());
    let said =
        everything(&project, steps, &["--secret=token=QQQQWWWWEEEERRRRTTTT", "-e", &format!("pads={pads}")]);
    hides(&said, &["QQQQ", "WWWW", "EEEE", "RRRR", "TTTT"]);
}

#[test]
fn from_every_source() {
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
          - {tool: env, args: {name: MADE}, echo: session}
          - {motif: m.yaml}";
    let said = everything(&project.env("MADE", "hush-fresh"), rondo, &["--data=r.csv"]);
    hides(&said, &["hush"]);
    assert!(said.contains("pg://me:***@db is teal"), "{said}");
}

#[test]
fn headers_and_oauth_tokens() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    let rondo = |server: &str, text: &str| {
        format!("server: {server}\nrondo: [{{tool: text, args: {{text: '{text}'}}}}]")
    };
    let with_header =
        rondo(&format!("{{url: '{address}/json', headers: {{Authorization: Bearer hush-h}}}}"), "hush-h");
    hides(&everything(&project, &with_header, &[]), &["hush"]);
    let with_auth = rondo(
        &format!("{{url: '{address}/protected', auth: {{client_id: a, client_secret: hush-c}}}}"),
        "hush-c <t1>",
    );
    hides(&everything(&project, &with_auth, &[]), &["hush", "<t1>"]);
}

#[test]
fn in_the_lines_that_a_mistake_shows() {
    let project = Project::new();
    hides(&everything(&project, "{secrets: [key], keys: {key: hush-key}, rondo: [prnt: a]}", &[]), &["hush"]);
    project.refuses("secrets: [tokn]\nkeys: {token: a}\nrondo: [print: a]", &["did you mean `token`?"]);
    project.play_with("- print: a", &["--secret", "hush"]).exits(2).never_says("hush");
}

#[test]
fn an_outside_plugin_reads_one_only_with_a_grant() {
    let project = Project::new();
    let play = |allow: &str| {
        let plugins = format!(
            "plugins: [{{source: '{CHECKOUT}/tests/fixtures/frozen.wasm', allow: {{env: [], read: [], write: [], http: []{allow}}}}}]"
        );
        project.play_with(&format!("{plugins}\nkeys: {{copy: 'a {{{{token}}}}'}}\nrondo: [{{value: '{{{{copy}}}}', expect: {{is_variable: copy, rule: output == copy}}}}]"), &["--secret=token=hush"])
    };
    play("").exits(1).says(&["`allow: {secrets: [copy]}` would let it"]);
    play(", secrets: [other]").exits(1);
    play(", secrets: [copy]").exits(0).never_says("hush");
    play(", secrets: true").exits(0);
}

#[test]
fn a_secret_stays_one_in_parts_through_filters_and_in_hindsight() {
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
        assert!(!(run.said() + &files).contains(secret), "{secret} is in {}{files}", run.said());
    }
    assert!(!files.contains("in-hindsight"));
}
