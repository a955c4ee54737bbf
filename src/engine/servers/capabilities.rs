//! What each server may ask of the client: sampling, elicitation and roots.

use std::path::Path;
use std::sync::Arc;

use reqwest::Url;

use crate::analysis::Program;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Value;
use crate::mcp::{Capabilities, Root, SamplingRound};

/// The capabilities that the rondo's `answers` and `llm` give each server, by its index.
///
/// Steps that tags leave out count too, because a server may list other tools to a client with other capabilities.
pub fn capabilities_by_server(program: &Program) -> Vec<Capabilities> {
    let rounds = program.files().into_iter().flat_map(|file| &file.llm).map(|round| SamplingRound {
        prompt: round.prompt.clone(),
        response: round.response.clone(),
        model: round.model.clone(),
    });
    let shared = Capabilities { rounds: rounds.collect(), ..Capabilities::default() };
    let mut by_server = vec![shared; program.rondo.servers.len()];
    for step in program.all_steps() {
        let Some(server) = step.server else { continue };
        for entry in &step.syntax.answers {
            if entry.answer.is_sampling() {
                by_server[server].sampling = true;
            } else {
                by_server[server].elicitation = true;
            }
        }
    }
    by_server
}

/// Reads the value of `roots`: one root or a list of them. A relative folder starts at `base`.
pub fn parse_roots(value: Value, base: &Path) -> Result<Arc<[Root]>, Diagnostic> {
    value.elements().unwrap_or_else(|| vec![value]).iter().map(|root| parse_root(root, base)).collect()
}

fn parse_root(value: &Value, base: &Path) -> Result<Root, Diagnostic> {
    let Some(mut fields) = value.fields() else {
        return Ok(Root { uri: root_uri(&value.text(), base)?, name: None });
    };
    let name = fields.swap_remove("name").map(|name| name.text().into_owned());
    match fields.swap_remove("uri") {
        Some(uri) if fields.is_empty() => Ok(Root { uri: root_uri(&uri.text(), base)?, name }),
        _ => {
            let message = format!("a root is a folder, a URI or `{{uri, name}}`, not {}", value.brief());
            Err(Diagnostic::error(Code::InvalidServer, message))
        }
    }
}

fn root_uri(folder_or_uri: &str, base: &Path) -> Result<String, Diagnostic> {
    if folder_or_uri.contains("://") {
        return Ok(folder_or_uri.to_owned());
    }
    folder_uri(&base.join(folder_or_uri)).ok_or_else(|| {
        Diagnostic::error(
            Code::InvalidServer,
            format!("{folder_or_uri:?} is neither a folder's path nor a URI"),
        )
    })
}

fn folder_uri(folder: &Path) -> Option<String> {
    let url = Url::from_file_path(std::path::absolute(folder).ok()?).ok()?;
    // Parsing the URL again resolves `..`.
    Some(Url::parse(url.as_str()).ok()?.into())
}

#[cfg(all(test, unix))]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_root_is_a_folder_a_uri_or_a_map() {
        let roots = parse_roots(
            json!(["/a/b/../c d", "git://host/x", {"uri": "/e", "name": "E"}]).into(),
            Path::new(""),
        )
        .unwrap();
        let roots: Vec<_> = roots.iter().map(|root| (root.uri.as_str(), root.name.as_deref())).collect();
        assert_eq!(roots, [("file:///a/c%20d", None), ("git://host/x", None), ("file:///e", Some("E"))]);
    }

    #[test]
    fn an_empty_path_and_an_unknown_field_are_errors() {
        assert!(parse_roots(json!("").into(), Path::new("")).is_err());
        assert!(parse_roots(json!({"uri": "/e", "title": "E"}).into(), Path::new("")).is_err());
    }
}
