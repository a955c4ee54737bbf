//! Comparing rondos with what their servers offer, without calling a tool.
//!
//! Start with [`validate()`], [`diff()`] or [`lock()`], one for each command. They share a `Verifier`
//! (`verifier`), which reads the servers' contracts and keeps the diagnostics for the JSON output.
//! `lock_scope` says which lock file a rondo's servers are in, and under what names.

mod diff;
mod lock;
mod lock_scope;
mod validate;
mod verifier;

use indexmap::{IndexMap, IndexSet};

pub use self::diff::diff;
pub use self::lock::{LockAction, LockOptions, lock};
use self::lock_scope::SavedLock;
pub use self::validate::{ValidateOptions, validate};
use crate::contract::{CallReviewer, Contract, Finding};
use crate::engine::Plan;
use crate::project::CommandInputs;
use crate::report::{OutputFormat, OutputOptions};
use crate::syntax::Rondo;

/// The options that the three commands share.
pub struct VerifyOptions {
    pub inputs: CommandInputs,
    pub format: OutputFormat,
    pub output: OutputOptions,
}

/// What each server offers, by its index in the rondo.
type Contracts = IndexMap<usize, Contract>;

/// `key.` to put before a tool's name, if the rondo has more than one server.
fn server_prefix(rondo: &Rondo, server: usize) -> String {
    if rondo.servers.len() > 1 { format!("{}.", *rondo.servers[server].key) } else { String::new() }
}

/// Compares each planned call with its server's contract. A finding that many items of a loop have is
/// returned once. `lock` helps to guess what a missing tool was renamed to.
fn review_calls(
    rondo: &Rondo,
    plan: &Plan,
    contracts: &Contracts,
    lock: Option<&SavedLock>,
) -> IndexSet<Finding> {
    let mut reviewers = IndexMap::new();
    for (server, contract) in contracts {
        let locked = lock.and_then(|lock| lock.contract_of(rondo, *server));
        reviewers.insert(*server, CallReviewer::new(contract, locked, server_prefix(rondo, *server)));
    }
    let mut findings = IndexSet::new();
    for call in &plan.calls {
        if let Some(reviewer) = reviewers.get_mut(&call.server) {
            findings.extend(reviewer.review(call));
        }
    }
    findings
}
