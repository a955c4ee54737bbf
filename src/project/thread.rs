//! Playing a rondo on a thread of its own, so that its long work cannot make another rondo's call time out.

use std::io;

use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::analysis::ProgramStep;

const BASE_STACK_BYTES: usize = 16 << 20;
/// What each level of blocks and motifs may take. Reserving it for the deepest rondo that is allowed
/// would soon reach a limit on address space.
const STACK_BYTES_PER_LEVEL: usize = 160 << 10;

pub fn stack_bytes_for(steps: &[ProgramStep]) -> usize {
    BASE_STACK_BYTES + STACK_BYTES_PER_LEVEL * depth(steps)
}

fn depth(steps: &[ProgramStep]) -> usize {
    let depth_of =
        |step: &ProgramStep| 1 + depth(step.body()).max(depth(step.rescue())).max(depth(step.always()));
    steps.iter().map(depth_of).max().unwrap_or(0)
}

/// Runs `work` on the `shared` runtime, or else on one of its own. A panic in it is passed on.
pub async fn on_own_thread<T: Send + 'static>(
    stack_bytes: usize,
    shared: Option<Handle>,
    work: impl AsyncFnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    let (sender, receiver) = oneshot::channel();
    let builder = std::thread::Builder::new().stack_size(stack_bytes);
    let thread = if let Some(runtime) = shared {
        builder.spawn(move || drop(sender.send(runtime.block_on(work()))))?
    } else {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        builder.spawn(move || {
            let result = runtime.block_on(work());
            runtime.shutdown_background();
            sender.send(result).ok();
        })?
    };
    match receiver.await {
        Ok(result) => Ok(result),
        Err(_) => std::panic::resume_unwind(thread.join().expect_err("only a panic drops the sender")),
    }
}
