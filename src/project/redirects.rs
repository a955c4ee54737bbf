//! Checking that each `--server` names a server of the suite.

use std::sync::Arc;

use indexmap::IndexSet;

use super::LoadedRondo;
use crate::base::diagnostic::{Code, Diagnostic, nearest};
use crate::syntax::{DEFAULT_SERVER, Rondo, ServerSpec};

/// For `default`, a rondo with no server gets one.
pub fn accept_redirect(name: &str, suite: &mut [LoadedRondo]) -> Result<(), Diagnostic> {
    for rondo in suite.iter_mut().filter_map(|loaded| Arc::get_mut(loaded.rondo.as_mut()?)) {
        if name == DEFAULT_SERVER && rondo.servers.is_empty() {
            rondo.servers.push(ServerSpec::unspecified());
        }
    }
    let files: Vec<&Rondo> =
        suite.iter().filter_map(|loaded| loaded.rondo.as_deref()).flat_map(Rondo::with_project).collect();
    let has_server = |file: &&Rondo| file.servers.iter().any(|server| file.server_matches_name(server, name));
    if files.is_empty() || files.iter().any(has_server) {
        return Ok(());
    }
    let mut known = IndexSet::new();
    for server in files.iter().flat_map(|file| &file.servers) {
        known.insert(server.key.value.clone());
        known.extend(server.fixed_base());
    }
    let known: Vec<&str> = known.iter().map(String::as_str).collect();
    let message = format!("`--server` names `{name}`, and no rondo has such a server");
    let mut error = Diagnostic::error(Code::UnknownServer, message);
    if let Some(nearest) = nearest(name, known.iter().copied()) {
        error = error.help(format!("did you mean `{nearest}`?"));
    }
    Err(if known.is_empty() { error } else { error.note("known", known.join(", ")) })
}
