//! Text that must not be shown. The list belongs to the process and not to a run: a secret of one
//! rondo is no less secret in the report of another, and text is shortened in every layer.

mod names;
mod spellings;
mod stand_ins;

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};

use indexmap::IndexMap;
use serde_json::Value as Json;

pub use self::names::{add_header, add_if_credential, add_in_url, add_inherited_in, looks_like_credential};
use self::spellings::Spellings;
pub use self::stand_ins::StandIns;
use crate::lock;

pub const MASK: &str = "***";
/// A line of a longer secret, such as a key in PEM, counts from this length.
const SHORTEST_LINE: usize = 8;

static SECRETS: LazyLock<Mutex<IndexMap<String, Spellings>>> = LazyLock::new(Mutex::default);
static ANY: AtomicBool = AtomicBool::new(false);

/// The parts of a long one count by themselves, as it may be shown in another layout.
pub fn add(secret: &str) {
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
    parts.iter().filter(|part| *part != secret).for_each(|part| add(part));
    let mut secrets = lock(&SECRETS);
    if !secret.is_empty() && secret != MASK && !secrets.contains_key(secret) {
        secrets.insert(secret.to_owned(), Spellings::of(secret));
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
    let mut found: Vec<_> = lock(&SECRETS).values().flat_map(|spellings| spellings.find_in(text)).collect();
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

pub fn are_in(text: &str) -> bool {
    matches!(mask(text), Cow::Owned(_))
}
