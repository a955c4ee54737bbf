//! From a rondo to its ending: the checks, the run and the signals. `play` and `hum` share it.

use indexmap::IndexSet;

use super::signals::Signals;
use crate::check::{self, Inputs};
use crate::diagnostic::Diagnostic;
use crate::engine::{Ending, Engine, Event, Events, Stage, Summary};
use crate::plugin::Sandbox;
use crate::rondo::Rondo;

/// `mistakes` are those that reading the rondo found.
pub async fn perform(rondo: &Rondo, stage: Stage<'_>, mistakes: Vec<Diagnostic>) -> Ending {
    let (events, mut signals) = (stage.events, Signals::listen());
    let prepared = tokio::select! {
        prepared = prepare(rondo, stage, mistakes) => prepared,
        () = signals.next() => return end(events, &Summary { ending: Ending::Interrupted, ..Summary::default() }),
    };
    let engine = match prepared {
        Ok(engine) => engine,
        Err(mistakes) => return refuse(events, &mistakes),
    };
    let path = rondo.source.as_ref().map(|source| source.path.display().to_string()).unwrap_or_default();
    events(&Event::Playing {
        title: rondo.name.as_ref().unwrap_or(&path),
        description: rondo.description.as_deref(),
    });
    let two_signals = async {
        signals.next().await;
        stage.interrupt.cancel();
        signals.next().await;
    };
    end(events, &engine.play(two_signals).await)
}

/// Warnings are reported here. Errors are returned, along with the warnings.
async fn prepare<'a>(
    rondo: &'a Rondo,
    stage: Stage<'a>,
    mistakes: Vec<Diagnostic>,
) -> Result<Engine<'a>, Vec<Diagnostic>> {
    let Stage { registry, sandbox, environment, options, .. } = stage;
    let extra_vars = options.extra_vars.iter().map(|(name, _)| name.as_str()).collect();
    let findings =
        check::check(rondo, &Inputs { registry, sandbox, environment, tags: &options.tags, extra_vars })
            .await;
    // A motif is checked for each of its uses, and an alias for each of its places.
    let mut found: IndexSet<Diagnostic> = mistakes.into_iter().chain(findings.diagnostics).collect();

    let engine = Engine::prepare(rondo, stage, &findings.used_servers, findings.uses_temp_dir).await;
    for mistake in engine.as_ref().err().into_iter().flatten() {
        if !found.iter().any(|known| known.is_error() && known.span == mistake.span) {
            found.insert(mistake.clone());
        }
    }
    found.sort_by(|left, right| {
        (left.span.path(), left.span.start).cmp(&(right.span.path(), right.span.start))
    });
    match engine {
        Ok(engine) if !found.iter().any(Diagnostic::is_error) => {
            found.iter().for_each(|warning| (stage.events)(&Event::Diagnostic(warning)));
            Ok(engine)
        }
        _ => Err(found.into_iter().collect()),
    }
}

pub fn sandbox(events: &Events) -> Sandbox {
    let events = events.clone();
    Sandbox::new(move |plugin| events(&Event::Compiling(plugin)))
}

pub fn refuse(events: &Events, mistakes: &[Diagnostic]) -> Ending {
    mistakes.iter().for_each(|mistake| events(&Event::Diagnostic(mistake)));
    end(events, &Summary { ending: Ending::Refused, ..Summary::default() })
}

fn end(events: &Events, summary: &Summary) -> Ending {
    events(&Event::Ended(summary));
    summary.ending
}
