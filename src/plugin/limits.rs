use std::time::Duration;

use wasmtime::ResourceLimiter;

#[derive(Clone, Copy)]
pub struct Limits {
    /// For one call, not counting the time that the host spends serving it.
    pub running_time: Duration,
    pub memory_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { running_time: Duration::from_secs(10), memory_bytes: 1 << 30 }
    }
}

/// One allowance for all of an instance's memories and tables. wasmtime's own `StoreLimits`
/// caps each by itself, and a component may have many.
pub struct MemoryCap {
    cap: usize,
    used: usize,
}

impl MemoryCap {
    pub fn new(cap: usize) -> Self {
        Self { cap, used: 0 }
    }

    /// A refusal would reach the user as the guest's bare abort, so this traps with the reason.
    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes);
        wasmtime::ensure!(
            self.used <= self.cap,
            "it needs more than its {} MiB of memory",
            (self.cap as f64 / f64::from(1 << 20) * 100.0).round() / 100.0
        );
        Ok(true)
    }
}

impl ResourceLimiter for MemoryCap {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(desired - current)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow((desired - current).saturating_mul(size_of::<usize>()))
    }
}
