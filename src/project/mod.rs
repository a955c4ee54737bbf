//! From the paths on a command line to rondos that are ready for the engine.

mod data;
mod files;
mod score;
mod shard;
mod update;
mod watch;

use std::collections::HashSet;
use std::path::PathBuf;

pub use self::data::DataRows;
pub use self::score::LoadedRondo;
pub use self::shard::Shard;
pub use self::update::update;
pub use self::watch::Watch;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::Options;
use crate::plugin::Loader;
use crate::syntax::{DEFAULT_SERVER, ServerSpec, TagFilter};

/// The rondos at these paths, each once. What is wrong with the paths or the options goes to `mistakes`.
pub async fn read(
    paths: &[PathBuf],
    loader: &Loader<'_>,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<LoadedRondo> {
    let mut found = Vec::new();
    for file in files::at(paths, diagnostics) {
        found.push((LoadedRondo::read(file.path, loader).await, file.is_named));
    }
    let motifs: HashSet<PathBuf> = found.iter().flat_map(|(score, _)| score.motifs.clone()).collect();
    let mut scores = Vec::new();
    for (score, is_named) in found {
        if !is_named && score.is_foreign {
            diagnostics.push(Diagnostic::warning(
                Code::Usage,
                format!("{} is not a rondo, and is left out", score.path.display()),
            ));
        } else if is_named || !score.path.canonicalize().is_ok_and(|path| motifs.contains(&path)) {
            scores.push(score);
        }
    }
    if scores.is_empty() && !diagnostics.iter().any(Diagnostic::is_error) {
        let paths: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
        diagnostics
            .push(Diagnostic::error(Code::Usage, format!("there is no rondo in {}", paths.join(" or "))));
    }
    diagnostics
        .extend(options.redirects.iter().filter_map(|(name, _)| place_redirect(name, &mut scores).err()));
    scores
}

/// Leaves out the rondos in which the tags select nothing. If that is all of them, they stay to say so.
pub fn keep_selected(scores: &mut Vec<LoadedRondo>, tags: &TagFilter) {
    let is_selected = |score: &LoadedRondo| {
        !score.diagnostics.is_empty()
            || score.rondo.iter().flat_map(|rondo| &rondo.steps).any(|step| tags.at_top().selects(step))
    };
    if scores.iter().any(is_selected) {
        scores.retain(is_selected);
    }
}

/// `found` is what preparing each rondo found. A warning about the command line, such as of an
/// unused `-e`, holds only if it does for every rondo, and is then the first one's to give.
pub fn holds(diagnostic: &Diagnostic, found: &[Vec<Diagnostic>]) -> bool {
    let is_first = || found[0].iter().any(|first| std::ptr::eq(first, diagnostic));
    diagnostic.is_error()
        || diagnostic.span.source.is_some()
        || (is_first()
            && found.iter().all(|others| others.iter().any(|other| other.message == diagnostic.message)))
}

/// In a suite it is enough that one rondo has the server.
fn place_redirect(name: &str, scores: &mut [LoadedRondo]) -> Result<(), Diagnostic> {
    let mut rondos: Vec<_> = scores.iter_mut().filter_map(|score| score.rondo.as_mut()).collect();
    for rondo in rondos.iter_mut().filter(|rondo| name == DEFAULT_SERVER && rondo.servers.is_empty()) {
        rondo.servers.push(ServerSpec::unspecified());
    }
    if rondos.is_empty()
        || rondos
            .iter()
            .any(|rondo| rondo.servers.iter().any(|server| rondo.server_matches_name(server, name)))
    {
        return Ok(());
    }
    let keys: indexmap::IndexSet<&str> =
        rondos.iter().flat_map(|rondo| &rondo.servers).map(|server| server.key.as_str()).collect();
    Err(Diagnostic::error(Code::Usage, format!("`--server` names `{name}`, and no rondo has such a server"))
        .suggest(name, keys))
}
