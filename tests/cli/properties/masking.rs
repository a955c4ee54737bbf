//! No encoding of a secret reaches any output.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use fastrand::Rng;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::random::{self, seeded_rng};
use crate::project::Project;

const SECRETS: usize = 12;

fn letters(rng: &mut Rng, count: usize) -> String {
    (0..count).map(|_| rng.alphabetic()).collect()
}

/// The secret in several encodings. Each comes with a fragment whose presence would show a leak.
fn encodings(rng: &mut Rng, secret: &str, prefix: &str) -> Vec<(String, String)> {
    let escaped = |text: &str| json!({ "key": text }).to_string();
    let in_url = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let with_plain_prefix = [
        secret.to_owned(),
        escaped(secret),
        escaped(&escaped(&escaped(secret))),
        random::ascii_json(&json!(secret)),
        in_url(secret),
        in_url(&escaped(secret)),
        // The report shortens long text, and may do so in the middle of the secret.
        "-".repeat(rng.usize(80..220)) + secret,
    ];
    let mut cases = Vec::new();
    for text in with_plain_prefix {
        cases.push((text, prefix.to_owned()));
    }
    // Base64 depends on where the secret starts within a group of three bytes.
    let shifted = letters(rng, 2)[..rng.usize(..3)].to_owned() + secret;
    for text in [BASE64_STANDARD.encode(&shifted), BASE64_URL_SAFE_NO_PAD.encode(&shifted)] {
        let fragment = text[4..14].to_owned();
        cases.push((text, fragment));
    }
    cases
}

#[test]
fn no_encoding_of_a_secret_is_in_any_output_and_other_text_is() {
    let mut rng = seeded_rng();
    let project = Project::new();
    let mut secrets = Vec::new();
    let mut cases = Vec::new();
    for _ in 0..SECRETS {
        let start = letters(&mut rng, 7);
        let middle = random::text(&mut rng);
        let end = letters(&mut rng, 7);
        let secret = format!("{start}{}{end}", middle.chars().take(12).collect::<String>());
        cases.extend(encodings(&mut rng, &secret, &start));
        secrets.push(secret);
    }
    let texts: Vec<String> = cases.iter().map(|(text, _)| format!("seen {text}")).collect();
    project.write("rows.json", json!([{ "hidden": secrets, "texts": texts }]).to_string());
    let yaml = "
        secrets: [hidden]
        server: faulty
        rondo:
          - {tool: text, loop: '{{texts}}', args: {text: '{{item}}'}}
          - {tool: text, loop: '{{texts}}', args: {text: '{{item}}'}, name: '{{item}}', expect: {equals: other}}
          - {value: '{{hidden}}'}";
    let files = ["r.json", "r.xml", "r.html", "r.md", "r.jsonl"];
    let flags = [
        "--report=json=r.json",
        "--report=junit=r.xml",
        "--report=html=r.html",
        "--report=github=r.md",
        "--record=r.jsonl",
    ];
    let run = project
        .play_with(yaml, &[&flags[..], &["--data=rows.json", "--keep-going", "--trace"]].concat())
        .exits(1);
    assert_eq!(project.texts(), [&texts[..], &texts].concat());
    let mut outputs = vec![("the terminal", run.all_output())];
    outputs.extend(files.map(|file| (file, project.read(file))));
    for (place, output) in outputs {
        assert!(output.contains("seen "), "{place}");
        for (text, fragment) in &cases {
            assert!(!output.contains(fragment), "{place} shows {fragment} of {text:?}");
        }
    }
}
