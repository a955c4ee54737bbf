use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use fastrand::Rng;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::made_up::{self, seeded};
use crate::project::Project;

const SECRETS: usize = 12;

fn letters(rng: &mut Rng, count: usize) -> String {
    (0..count).map(|_| rng.alphabetic()).collect()
}

/// Texts with the secret in them, each with a part that must not be seen.
fn spellings(rng: &mut Rng, secret: &str, tell_tale: &str) -> Vec<(String, String)> {
    let escaped = |text: &str| json!({ "key": text }).to_string();
    let in_url = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let respelt = [
        secret.to_owned(),
        escaped(secret),
        escaped(&escaped(&escaped(secret))),
        made_up::ascii_json(&json!(secret)),
        in_url(secret),
        in_url(&escaped(secret)),
        // The terminal's cut falls inside it.
        "-".repeat(rng.usize(80..220)) + secret,
    ];
    let padded = letters(rng, 2)[..rng.usize(..3)].to_owned() + secret;
    let encoded = [BASE64_STANDARD.encode(&padded), BASE64_URL_SAFE_NO_PAD.encode(&padded)];
    let encoded = encoded.map(|text| (text.clone(), text[4..14].to_owned()));
    respelt.map(|text| (text, tell_tale.to_owned())).into_iter().chain(encoded).collect()
}

#[test]
fn no_spelling_of_a_secret_is_in_any_output_and_other_text_is() {
    let (mut rng, project) = (seeded(), Project::new());
    let (mut secrets, mut cases) = (Vec::new(), Vec::new());
    for _ in 0..SECRETS {
        let (start, middle, end) = (letters(&mut rng, 7), made_up::text(&mut rng), letters(&mut rng, 7));
        let secret = format!("{start}{}{end}", middle.chars().take(12).collect::<String>());
        cases.extend(spellings(&mut rng, &secret, &start));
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
    for (place, output) in
        files.map(|file| (file, project.read(file))).into_iter().chain([("the terminal", run.said())])
    {
        assert!(output.contains("seen "), "{place}");
        for (text, tell_tale) in &cases {
            assert!(!output.contains(tell_tale), "{place} shows {tell_tale} of {text:?}");
        }
    }
}
