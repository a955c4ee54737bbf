//! Ocarina plays YAML playbooks against MCP servers. docs/architecture.md is the map.

mod author;
mod check;
mod cli;
mod contract;
mod demo;
mod diagnostic;
mod editor;
mod engine;
mod environment;
mod folders;
mod load;
mod mcp;
mod plugin;
mod record;
mod report;
mod rondo;
mod secrets;
mod serve;
mod snapshot;
mod suite;
mod tail;
mod value;
mod web;

use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A step makes hundreds of small allocations, on which the system's allocator spends a fifth of our time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Blocks and motifs may nest as deep as their limits allow, and each level takes stack.
const STACK_BYTES: usize = 256 << 20;

fn main() -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let run = move || {
        let exit = runtime.block_on(cli::run());
        // A compile that a signal cut short is not worth waiting for.
        runtime.shutdown_background();
        folders::stop_writing();
        exit
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run)?;
    Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

/// No lock here guards a change that is left half done by a panic, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
