//! Where plugins come from, and which of them gets a name.

use std::io::{Read, Write};
use std::net::TcpListener;

use sha2::{Digest, Sha256};

use super::made_to_order::Made;
use crate::project::Project;

fn picks(plugins: &str, word: &str, name: &str) -> String {
    format!("plugins: [{plugins}]\nrondo: [{{value: 1, grab: {{{word}: }}, expect: {{equals: {name}}}}}]")
}

fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// Answers one request on loopback, and is then gone.
pub fn serve_once(status: &'static str, body: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/plugin.wasm", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        drop(listener);
        assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
        write!(stream, "HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n", body.len()).unwrap();
        stream.write_all(&body).unwrap();
    });
    url
}

#[test]
fn an_earlier_place_takes_a_name_from_a_later_one() {
    let project = Project::new();
    project
        .write("repo/.git/HEAD", "")
        .write(".ocarina/plugins/outside.wasm", "beyond the repository, so never read");
    let play =
        |yaml: String| project.write("repo/suite/r.yaml", yaml).run(&["play", "repo/suite/r.yaml"]).exits(0);
    for (folder, name) in [
        ("home/.local/share/ocarina/plugins", "user"),
        ("repo/.ocarina/plugins", "root"),
        ("repo/suite/.ocarina/plugins", "near"),
    ] {
        project.write(&format!("{folder}/a.wasm"), Made::new(name, "pick").component());
        play(picks("", "pick", name));
    }
    project.write("repo/suite/lib/a.wasm", Made::new("listed", "pick").component());
    play(picks("./lib/a.wasm", "pick", "listed"));
    play(picks("./lib/a.wasm", "user.pick", "user"));

    let table = [
        "listed    1.0.0    rondo    selector   pick",
        "near is repo/suite/.ocarina/plugins/a.wasm",
        "listed overrides the selector `pick` of user (user)",
    ];
    project.run(&["plugin", "list", "repo/suite/r.yaml"]).exits(0).says(&table);
    let listed = project.run(&["plugin", "list", "repo/suite/r.yaml", "--output=json"]).exits(0).json();
    assert_eq!(listed["plugins"][0]["overrides"].as_array().unwrap().len(), 3);
}

#[test]
fn only_the_rondo_itself_can_override_a_bundled_plugin() {
    let project = Project::new();
    project.write(".ocarina/plugins/mine.wasm", Made::new("mine", "json").component());
    project.passes(&picks("", "json", "1"));
    project.passes(&picks("{name: mine}", "json", "1"));
    project.passes(&picks(".ocarina/plugins/mine.wasm", "json", "mine"));
    project.passes(&picks(".ocarina/plugins/mine.wasm", "basics.json", "1"));
}

#[test]
fn two_in_one_place_that_claim_one_name() {
    let project = Project::new();
    project
        .write("a.wasm", Made::new("a", "pick").component())
        .write("b.wasm", Made::new("b", "pick").component());
    project.refuses(
        &picks("a.wasm, b.wasm", "pick", "a"),
        &["a.wasm and b.wasm both claim the selector `pick`"],
    );
    project
        .write(".ocarina/plugins/a.wasm", Made::new("a", "one").component())
        .write(".ocarina/plugins/b.wasm", Made::new("a", "two").component());
    project.refuses("- print: a", &["both claim the plugin name `a`"]);
}

#[test]
fn mistakes_in_the_list() {
    let project = Project::new();
    project
        .write("a.wasm", Made::new("a", "pick").component())
        .write("m.yaml", "plugins: [a.wasm]\nrondo: [{print: a}]");
    for (plugins, words) in [
        ("absent.wasm", "cannot load the plugin absent.wasm"),
        ("{name: basic}", "did you mean `basics`?"),
        ("a.wasm, {name: a}", "listed twice"),
        ("{allow: {}}", "needs `source`"),
        ("{source: a.wasm, sha256: abc}", "64 hexadecimal digits"),
        ("'http://127.0.0.1/a.wasm'", "needs its `sha256`"),
    ] {
        project.refuses(&picks(plugins, "pick", "a"), &["rondo.yaml:1", words]);
    }
    project.refuses("- motif: m.yaml", &["a motif cannot have `plugins`"]);
}

#[test]
fn a_pin_is_checked_on_every_load() {
    let (project, wasm) = (Project::new(), Made::new("a", "pick").component());
    let yaml = picks(&format!("{{source: a.wasm, sha256: {}}}", sha256(&wasm).to_uppercase()), "pick", "a");
    project.write("a.wasm", &wasm).passes(&yaml);
    let swapped = Made::new("b", "pick").component();
    project.write("a.wasm", &swapped).refuses(
        &yaml,
        &["a.wasm: its sha256 is not the one that is pinned", &sha256(&wasm), &sha256(&swapped)],
    );
}

#[test]
fn a_download_is_kept_and_then_works_offline() {
    let (project, wasm) =
        (Project::new().env("OCARINA_CACHE_DIR", "cache"), Made::new("far", "pick").component());
    let from = |url: String| picks(&format!("{{source: '{url}', sha256: {}}}", sha256(&wasm)), "pick", "far");
    project.refuses(&from(serve_once("404 Not Found", Vec::new())), &["the download failed: HTTP 404"]);
    project.refuses(&from(serve_once("200 OK", b"something else".to_vec())), &["not the one that is pinned"]);

    let yaml = from(serve_once("200 OK", wasm.clone()));
    project.passes(&yaml);
    project.passes(&yaml);

    project
        .write(&format!("cache/downloads/{}.wasm", sha256(&wasm)), Made::new("planted", "pick").component());
    project.passes(&from(serve_once("200 OK", wasm.clone())));
}
