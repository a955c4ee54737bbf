//! Ctrl-C, and on Unix SIGTERM too.

use std::io;
use std::time::Duration;

use tokio::sync::mpsc;

use crate::base::diagnostic::Diagnostic;
use crate::engine::RunStatus;

/// How long the run has to act on a second signal. It cannot while a full pipe blocks its thread.
const LAST_CHANCE: Duration = Duration::from_secs(1);

pub struct Signals(mpsc::UnboundedReceiver<()>);

impl Signals {
    /// Signals that cannot be caught end Ocarina outright, and the servers' watchdogs see to them.
    pub fn listen() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        relay(sender).ok();
        Self(receiver)
    }

    pub async fn next(&mut self) {
        if self.0.recv().await.is_none() {
            std::future::pending().await
        }
    }
}

/// For a command with nothing to wind up: dropping it stops its servers and removes its scratch files.
pub async fn until_signal(
    command: impl Future<Output = Result<RunStatus, Diagnostic>>,
) -> Result<RunStatus, Diagnostic> {
    let mut signals = Signals::listen();
    tokio::select! {
        outcome = command => outcome,
        () = signals.next() => Ok(RunStatus::Interrupted),
    }
}

fn relay(sender: mpsc::UnboundedSender<()>) -> io::Result<()> {
    let (ready, is_ready) = std::sync::mpsc::channel::<()>();
    let listen = move || -> io::Result<()> {
        tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
            let (mut interrupt, mut terminate) = streams()?;
            drop(ready);
            for _ in 0..2 {
                tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
                sender.send(()).ok();
            }
            std::thread::sleep(LAST_CHANCE);
            crate::base::files::stop_writing();
            std::process::exit(super::INTERRUPTED.into())
        })
    };
    std::thread::Builder::new().name("signals".into()).spawn(listen)?;
    is_ready.recv().ok();
    Ok(())
}

#[cfg(unix)]
fn streams() -> io::Result<(tokio::signal::unix::Signal, tokio::signal::unix::Signal)> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok((signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
}

#[cfg(windows)]
fn streams() -> io::Result<(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak)> {
    Ok((tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?))
}
