//! Ctrl-C, and on Unix SIGTERM too.

use std::io;
use std::time::Duration;

use super::INTERRUPTED_EXIT_CODE;
use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::engine::{Cancellation, RunStatus};

/// How long a command has to end after the second signal. It cannot while a full pipe blocks its thread.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// Runs a command that ends in good order. The first signal interrupts it, and the second stops it.
pub async fn cancel_on_signals<T>(command: impl AsyncFnOnce(&Cancellation) -> T) -> T {
    let cancellation = Cancellation::default();
    // If signals cannot be caught, they end Ocarina at once, and the servers' watchdogs end the servers.
    start_signal_thread(cancellation.clone()).ok();
    command(&cancellation).await
}

/// Runs a command that needs no clean-up. Dropping it stops its servers and removes its temporary files.
pub async fn drop_on_signal(
    command: impl Future<Output = Result<RunStatus, Diagnostic>>,
) -> Result<RunStatus, Diagnostic> {
    let result =
        cancel_on_signals(async |cancellation| cancellation.interrupt.run_until_cancelled(command).await)
            .await;
    result.unwrap_or(Ok(RunStatus::Interrupted))
}

/// Signals have their own thread, so that they work while the command's thread is blocked. This returns
/// when the handlers are installed.
fn start_signal_thread(cancellation: Cancellation) -> io::Result<()> {
    let (ready_sender, ready_receiver) = std::sync::mpsc::channel::<()>();
    let listen = move || -> io::Result<()> {
        tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
            let (mut interrupt, mut terminate) = signal_streams()?;
            drop(ready_sender);
            for token in [&cancellation.interrupt, &cancellation.stop] {
                tokio::select! {
                    _ = interrupt.recv() => token.cancel(),
                    _ = terminate.recv() => token.cancel(),
                }
            }
            std::thread::sleep(EXIT_TIMEOUT);
            files::stop_writing();
            std::process::exit(INTERRUPTED_EXIT_CODE.into())
        })
    };
    std::thread::Builder::new().name("signals".into()).spawn(listen)?;
    ready_receiver.recv().ok();
    Ok(())
}

#[cfg(unix)]
fn signal_streams() -> io::Result<(tokio::signal::unix::Signal, tokio::signal::unix::Signal)> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok((signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
}

#[cfg(windows)]
fn signal_streams() -> io::Result<(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak)> {
    Ok((tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?))
}
