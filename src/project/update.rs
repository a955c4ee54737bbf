//! `--update`: writing what a suite recorded into its files.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::base::diagnostic::{Code, Diagnostic, Position, Source};
use crate::base::files;
use crate::engine::Recording;
use crate::syntax::{MAX_RONDO_BYTES, with_results};

/// For each file that had to change, how many results did, or why it could not.
pub fn update(recordings: &[Recording]) -> Vec<Result<(PathBuf, usize), Diagnostic>> {
    let mut files: IndexMap<PathBuf, (&Arc<Source>, Vec<&Recording>)> = IndexMap::new();
    for (source, recording) in
        recordings.iter().filter_map(|recording| Some((recording.step.source.as_ref()?, recording)))
    {
        let identity = source.path.canonicalize().unwrap_or_else(|_| source.path.clone());
        files.entry(identity).or_insert((source, Vec::new())).1.push(recording);
    }
    let has_news =
        |(_, recordings): &(_, Vec<&Recording>)| recordings.iter().any(|recording| !recording.is_unchanged);
    files
        .into_values()
        .filter(has_news)
        .map(|(source, recordings)| Ok((source.path.clone(), rewrite(source, &recordings)?)))
        .collect()
}

fn rewrite(source: &Arc<Source>, recordings: &[&Recording]) -> Result<usize, Diagnostic> {
    let mut steps: HashMap<Position, &Recording> = HashMap::new();
    for recording in recordings {
        let earlier = steps.entry(recording.step.start).or_insert(recording);
        if !recording.agrees_with(earlier) {
            let conflict = Diagnostic::error(
                Code::Usage,
                "this step gives different outputs in different rondos, and has one `result`",
            );
            return Err(conflict.at(&recording.step).help("hide what differs with `snapshot`, or opt out with `snapshot: false` here or on the `motif` step"));
        }
    }
    steps.retain(|_, recording| !recording.is_unchanged);
    let text = with_results(
        source,
        &steps.iter().map(|(start, recording)| (*start, recording.result.clone())).collect(),
    )?;

    let path = source.path.display();
    if Source::read(&source.path)?.text != source.text {
        return Err(Diagnostic::error(
            Code::Usage,
            format!("{path} was changed during the run, and is left as it is"),
        ));
    }
    let bytes = source.encode(&text);
    if bytes.len() > MAX_RONDO_BYTES {
        let message = format!(
            "{path} is left as it is, since its results would take it past the limit of {} MiB",
            MAX_RONDO_BYTES >> 20
        );
        return Err(
            Diagnostic::error(Code::Usage, message).help("opt the large outputs out with `snapshot: false`")
        );
    }
    files::replace(&source.path, &bytes)?;
    Ok(steps.len())
}
