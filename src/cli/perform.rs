//! From a rondo to its ending: the checks, the run and the signals. `play` and `hum` share it.

use super::setup::{Setup, sandbox};
use super::signals::Signals;
use crate::diagnostic::Diagnostic;
use crate::engine::{Ending, Event, Events, Summary};
use crate::suite::Score;

pub async fn perform(score: &Score, setup: &Setup) -> Ending {
    let (events, mut signals, sandbox) = (&setup.events, Signals::listen(), sandbox(&setup.events));
    let (engine, found) = tokio::select! {
        prepared = score.prepare(setup.stage(score, &sandbox)) => prepared,
        () = signals.next() => return end(events, &Summary { ending: Ending::Interrupted, ..Summary::default() }),
    };
    let Some(engine) = engine else { return refuse(events, &found) };
    found.iter().for_each(|warning| events(&Event::Diagnostic(warning)));
    let (rondo, path) = (engine.rondo, score.path.display().to_string());
    events(&Event::Playing {
        title: rondo.name.as_ref().unwrap_or(&path),
        description: rondo.description.as_deref(),
    });
    let two_signals = async {
        signals.next().await;
        setup.interrupt.cancel();
        signals.next().await;
    };
    end(events, &engine.play(two_signals).await)
}

pub fn refuse(events: &Events, mistakes: &[Diagnostic]) -> Ending {
    mistakes.iter().for_each(|mistake| events(&Event::Diagnostic(mistake)));
    end(events, &Summary { ending: Ending::Refused, ..Summary::default() })
}

fn end(events: &Events, summary: &Summary) -> Ending {
    events(&Event::Ended(summary));
    summary.ending
}
