//! What can be shown of a config entry. Any argument or part of a URL may be a secret, so this
//! shows only what is known not to be.

use std::path::Path;

use reqwest::Url;
use serde::Serialize;
use serde_json::Value as Json;

/// Programs whose first plain argument names the server's package or script.
const LAUNCHERS: [&str; 9] = ["bunx", "deno", "node", "npx", "pipx", "pnpx", "python", "python3", "uvx"];
const LONGEST_PLAIN_SEGMENT: usize = 15;

#[derive(Serialize)]
pub struct ServerListing {
    pub name: String,
    pub source: String,
    pub transport: &'static str,
    /// The start of the command, or the address.
    pub target: String,
    /// The names alone, as for `headers`.
    pub env: Vec<String>,
    pub headers: Vec<String>,
    /// An earlier file has this name too.
    pub overridden: bool,
}

impl ServerListing {
    pub fn of(name: &str, entry: &Json, source: &Path) -> Self {
        let (transport, target) = match entry["url"].as_str() {
            Some(url) => (if entry["type"] == "sse" { "sse" } else { "http" }, address(url)),
            None => ("stdio", command(entry)),
        };
        let names =
            |key: &str| entry[key].as_object().map(|map| map.keys().cloned().collect()).unwrap_or_default();
        let source = source.display().to_string();
        Self {
            name: name.to_owned(),
            source,
            transport,
            target,
            env: names("env"),
            headers: names("headers"),
            overridden: false,
        }
    }

    pub fn built_in(name: &str) -> Self {
        Self { target: format!("ocarina {name}"), ..Self::of(name, &Json::Null, Path::new("built in")) }
    }
}

fn address(url: &str) -> String {
    let Some(url) = Url::parse(url).ok().filter(|url| url.has_host() && !url.authority().contains('$'))
    else {
        return "…".to_owned();
    };
    let is_plain = |segment: &str| {
        segment.len() <= LONGEST_PLAIN_SEGMENT
            && segment
                .trim_end_matches(char::is_numeric)
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte == b'-')
    };
    let segments: Vec<&str> =
        url.path().split('/').map(|segment| if is_plain(segment) { segment } else { "…" }).collect();
    format!("{}{}", url.origin().ascii_serialization(), segments.join("/"))
}

fn command(entry: &Json) -> String {
    let line = entry["command"].as_str().unwrap_or_default();
    // Some hosts let the command hold its arguments too.
    let program = if Path::new(line).is_file() {
        line
    } else {
        line.split(' ').next().filter(|word| !word.contains('=')).unwrap_or_default()
    };
    let args: Vec<&str> =
        entry["args"].as_array().into_iter().flatten().map(|arg| arg.as_str().unwrap_or("=")).collect();
    let is_launcher =
        Path::new(line).file_stem().is_some_and(|stem| LAUNCHERS.iter().any(|name| stem == *name));
    let switches =
        args.iter().take_while(|arg| matches!(**arg, "-y" | "--yes" | "-m" | "-u" | "-S" | "run")).count();
    let names_package =
        args.get(switches).is_some_and(|arg| !arg.starts_with('-') && !arg.contains([':', '=']));
    let shown = if is_launcher && names_package { &args[..=switches] } else { &[] };
    let more = (shown.len() < args.len() || program != line).then_some("…");
    [program].into_iter().chain(shown.iter().copied()).chain(more).collect::<Vec<_>>().join(" ")
}
