//! Helpers for work on several threads.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// Poison is ignored, because no mutex in this crate guards a change that a panic could leave half done.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many cores this process may use.
pub fn core_count() -> usize {
    static COUNT: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *COUNT
}
