//! Text that must not be shown. The list belongs to the process and not to a run: a secret of one
//! rondo is no less secret in the report of another, and text is shortened in every layer. Only
//! `serve` and `load`, whose runs never end in number, keep those of each run [`apart`].

mod names;
mod spellings;
mod stand_ins;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use serde_json::Value as Json;

pub use self::names::{
    add_header, add_if_credential, add_in_url, add_inherited_in, is_surely_credential, looks_like_credential,
};
use self::spellings::Spellings;
pub use self::stand_ins::SecretSubstitutions;
use crate::base::sync::lock;

pub const MASK: &str = "***";
/// A line of a longer secret, such as a key in PEM, counts from this length.
const SHORTEST_LINE: usize = 8;

/// By the number of the run that each is kept for, where 0 is the process.
static SECRETS: Mutex<BTreeMap<u64, HashMap<String, Spellings>>> = Mutex::new(BTreeMap::new());
static ANY: AtomicBool = AtomicBool::new(false);

tokio::task_local! {
    static RUN: u64;
}

/// The secret variables of this run are masked in no other, and are forgotten when it ends.
pub async fn with_run_scope<T>(run: impl Future<Output = T>) -> T {
    static LAST: AtomicU64 = AtomicU64::new(0);
    struct Lease(u64);
    impl Drop for Lease {
        fn drop(&mut self) {
            lock(&SECRETS).remove(&self.0);
        }
    }
    let lease = Lease(LAST.fetch_add(1, Ordering::Relaxed) + 1);
    RUN.scope(lease.0, run).await
}

pub fn add(secret: &str) {
    add_for(0, secret);
}

pub fn add_variable(secret: &str) {
    add_for(RUN.try_get().unwrap_or(0), secret);
}

/// The parts of a long one count by themselves, as it may be shown in another layout.
fn add_for(run: u64, secret: &str) {
    let secret = secret.trim();
    let parts = match serde_json::from_str(secret) {
        Ok(data @ (Json::Object(_) | Json::Array(_))) => leaves(&data),
        _ => secret
            .lines()
            .map(str::trim)
            .filter(|line| line.len() >= SHORTEST_LINE)
            .map(str::to_owned)
            .collect(),
    };
    parts.iter().filter(|part| *part != secret).for_each(|part| add_for(run, part));
    if !secret.is_empty() && secret != MASK {
        lock(&SECRETS)
            .entry(run)
            .or_default()
            .entry(secret.to_owned())
            .or_insert_with(|| Spellings::of(secret));
        ANY.store(true, Ordering::Relaxed);
    }
}

fn leaves(data: &Json) -> Vec<String> {
    let text = match data {
        Json::Object(fields) => return fields.values().flat_map(leaves).collect(),
        Json::Array(elements) => return elements.iter().flat_map(leaves).collect(),
        Json::String(text) => text.clone(),
        scalar => scalar.to_string(),
    };
    names::is_worth_masking(&text).then_some(text).into_iter().collect()
}

pub fn any() -> bool {
    ANY.load(Ordering::Relaxed)
}

pub fn mask(text: &str) -> Cow<'_, str> {
    if !any() {
        return text.into();
    }
    // What reads a server's output belongs to no run, and masks for them all.
    let counts = |(run, _): &(&u64, _)| **run == 0 || RUN.try_get().ok().is_none_or(|own| own == **run);
    let mut found: Vec<_> = lock(&SECRETS)
        .iter()
        .filter(counts)
        .flat_map(|(_, of_run)| of_run.values())
        .flat_map(|spellings| spellings.find_in(text))
        .collect();
    if found.is_empty() {
        return text.into();
    }
    found.sort_by_key(|range| range.start);
    let (mut masked, mut copied) = (String::new(), 0);
    for range in found {
        // Secrets that overlap go under one mask.
        if range.start > copied || masked.is_empty() {
            masked.extend([&text[copied..range.start], MASK]);
        }
        copied = copied.max(range.end);
    }
    (masked + &text[copied..]).into()
}

pub fn appear_in(text: &str) -> bool {
    matches!(mask(text), Cow::Owned(_))
}
