//! Locking a mutex without handling poison at every use.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Poison is ignored, because no mutex in this crate guards a change that a panic could leave half done.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
