use std::sync::Mutex;

use crate::base::diagnostic::Diagnostic;
use crate::base::sync::lock;
use crate::engine::Engine;

/// Sets of one rondo's servers. A call has a set to itself, and gives it back if it is fit for another.
pub struct Pool {
    /// Its own servers never start.
    pub pattern: Engine<'static>,
    idle: Mutex<Vec<Engine<'static>>>,
}

impl Pool {
    pub fn new(pattern: Engine<'static>) -> Self {
        Self { pattern, idle: Mutex::default() }
    }

    pub async fn take(&self) -> Result<Engine<'static>, Diagnostic> {
        let warm = std::iter::from_fn(|| lock(&self.idle).pop()).find(Engine::is_sound);
        match warm {
            Some(warm) => Ok(warm),
            None => self.pattern.twin().await,
        }
    }

    pub fn give_back(&self, engine: Engine<'static>) {
        // It may hold a secret of the last caller's.
        engine.forget_stderr();
        lock(&self.idle).push(engine);
    }

    pub async fn close(&self) {
        let idle = std::mem::take(&mut *lock(&self.idle));
        futures::future::join_all(idle.into_iter().map(Engine::close)).await;
    }
}
