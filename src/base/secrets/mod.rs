//! Remembering secrets, and masking them in text.
//!
//! Start with [`add`] and [`mask`]. They use one [`SecretRegistry`] for the whole process, because a
//! secret of one rondo is just as secret in the report of another, and because every layer shortens
//! text, which must be masked first. Only `serve` and `load`, which start runs without end, keep each
//! run's secrets apart with [`with_run_scope`].
//!
//! `credentials` recognises secrets that nobody declared, `finder` finds secrets in text, and
//! [`SecretSubstitutions`] keeps secrets out of the rondos that Ocarina writes.

mod credentials;
mod finder;
mod prefix_map;
mod registry;
mod substitutions;
mod unescape;

use std::borrow::Cow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

pub use self::credentials::{
    add_header, add_if_credential, add_in_url, add_inherited_in, credentials_in_header, is_surely_credential,
    looks_like_credential, masks_ordinary_words,
};
use self::registry::{SecretRegistry, SecretScope};
pub use self::substitutions::SecretSubstitutions;
use crate::base::sync::lock;

/// The text that replaces a secret.
pub const MASK: &str = "***";

static REGISTRY: Mutex<SecretRegistry> = Mutex::new(SecretRegistry::new());
/// This lets a process that has never had a secret skip the lock on [`REGISTRY`].
static HAS_SECRETS: AtomicBool = AtomicBool::new(false);
static NEXT_RUN_NUMBER: AtomicU64 = AtomicU64::new(0);

tokio::task_local! {
    static CURRENT_SCOPE: SecretScope;
    /// Where [`add`] puts a secret, if not in the process's scope.
    static LASTING_SCOPE: SecretScope;
}

/// Masks `secret` from now until the process ends.
pub fn add(secret: &str) {
    add_to(LASTING_SCOPE.try_get().unwrap_or(SecretScope::Process), secret);
}

/// Masks the value of a secret variable. Inside [`with_run_scope`], that lasts only as long as the run.
pub fn add_variable(secret: &str) {
    add_to(current_scope(), secret);
}

fn add_to(scope: SecretScope, secret: &str) {
    let mut registry = lock(&REGISTRY);
    registry.add(scope, secret);
    if !registry.is_empty() {
        HAS_SECRETS.store(true, Ordering::Relaxed);
    }
}

/// Whether a secret has ever been added. If not, callers can skip the work of masking.
pub fn any() -> bool {
    HAS_SECRETS.load(Ordering::Relaxed)
}

/// Replaces each secret with [`MASK`]. The result is borrowed if, and only if, the text has no secret.
pub fn mask(text: &str) -> Cow<'_, str> {
    if !any() {
        return text.into();
    }
    lock(&REGISTRY).mask(current_scope(), text)
}

/// Whether `text` contains a secret.
pub fn appear_in(text: &str) -> bool {
    matches!(mask(text), Cow::Owned(_))
}

/// Awaits `run`. Its secret variables are not masked in other runs, and are forgotten when it ends.
pub async fn with_run_scope<T>(run: impl Future<Output = T>) -> T {
    let scope = SecretScope::Run(NEXT_RUN_NUMBER.fetch_add(1, Ordering::Relaxed));
    let _guard = SecretScopeGuard(scope);
    CURRENT_SCOPE.scope(scope, run).await
}

/// Like [`with_run_scope`], for every secret. In an editor, each start of a secret is one for a moment.
pub async fn with_passing_secrets<T>(work: impl Future<Output = T>) -> T {
    with_run_scope(async { LASTING_SCOPE.scope(current_scope(), work).await }).await
}

fn current_scope() -> SecretScope {
    CURRENT_SCOPE.try_get().unwrap_or(SecretScope::Process)
}

/// Forgets a scope's secrets when dropped, so that a cancelled run is cleaned up too.
struct SecretScopeGuard(SecretScope);

impl Drop for SecretScopeGuard {
    fn drop(&mut self) {
        if any() {
            lock(&REGISTRY).forget(self.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_secret_variable_is_forgotten_when_its_run_ends() {
        let secret = "OnlyInTheRunScopeTest";
        with_run_scope(async {
            add_variable(secret);
            assert_eq!(mask(secret), MASK);
        })
        .await;
        assert_eq!(mask(secret), secret);
    }
}
