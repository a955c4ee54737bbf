//! The limits on a plugin's time, memory and results.

use std::time::Duration;

use wasmtime::ResourceLimiter;

/// The size of one call's result. A selector or a step may also return as much as it was given.
pub const MAX_RESULT_BYTES: usize = 128 << 20;

/// A plugin's error, or a text in its verdict, is shortened to this length.
pub const MAX_MESSAGE_CHARS: usize = 4000;

/// Open files, streams and requests. They use Ocarina's memory, so the plugin's memory limit does not cover them.
pub const MAX_RESOURCES: usize = 4096;

const BYTES_PER_MIB: f64 = 1024.0 * 1024.0;

/// The limits that a rondo can set for a plugin.
#[derive(Clone, Copy)]
pub struct PluginLimits {
    /// The time for one call. Waiting for a server or in `sleep` does not count.
    pub call_timeout: Duration,
    pub memory_bytes: usize,
}

impl Default for PluginLimits {
    fn default() -> Self {
        Self { call_timeout: Duration::from_secs(10), memory_bytes: 1 << 30 }
    }
}

/// One limit for all of an instance's memories and tables together.
///
/// wasmtime's own `StoreLimits` limits each one separately, and a component may have many.
pub struct MemoryLimiter {
    max_bytes: usize,
    used_bytes: usize,
}

impl MemoryLimiter {
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, used_bytes: 0 }
    }

    /// Traps at the limit. With `Ok(false)` the plugin would abort, and the user would not learn why.
    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used_bytes = self.used_bytes.saturating_add(bytes);
        if self.used_bytes > self.max_bytes {
            let rounded_mib = (self.max_bytes as f64 / BYTES_PER_MIB * 100.0).round() / 100.0;
            wasmtime::bail!("it needs more than its {rounded_mib} MiB of memory");
        }
        Ok(true)
    }
}

impl ResourceLimiter for MemoryLimiter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(desired - current)
    }

    /// A table's size is given in elements, and each one is a pointer.
    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow((desired - current).saturating_mul(size_of::<usize>()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memories_and_tables_share_one_limit() {
        let mut limiter = MemoryLimiter::new(1 << 20);
        assert!(limiter.memory_growing(0, 1 << 19, None).unwrap());
        assert!(limiter.memory_growing(0, 1 << 19, None).unwrap());
        let error = limiter.table_growing(0, 1, None).unwrap_err();
        assert_eq!(error.to_string(), "it needs more than its 1 MiB of memory");
    }

    #[test]
    fn the_limit_is_shown_with_at_most_two_decimals() {
        let error = MemoryLimiter::new(100_000).memory_growing(0, 1 << 20, None).unwrap_err();
        assert_eq!(error.to_string(), "it needs more than its 0.1 MiB of memory");
    }
}
