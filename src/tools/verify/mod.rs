//! Comparing rondos with what their servers offer, without calling a tool.
//!
//! Start with [`validate()`], [`diff()`] or [`lock()`], one for each command. They share a `Verifier`
//! (`verifier`), which reads the servers' contracts and keeps the diagnostics for the JSON output.

mod diff;
mod lock;
mod validate;
mod verifier;

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

pub use self::diff::diff;
pub use self::lock::{LockAction, LockOptions, lock};
pub use self::validate::{ValidateOptions, validate};
use crate::contract::{CallReviewer, Contract, Finding, LockFile};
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

fn default_lock_path(rondo: &Path) -> PathBuf {
    rondo.with_added_extension("lock")
}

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
    lock: Option<&LockFile>,
) -> IndexSet<Finding> {
    let mut reviewers = IndexMap::new();
    for (server, contract) in contracts {
        let locked = lock.and_then(|lock| lock.servers.get(rondo.servers[*server].key.as_str()));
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
