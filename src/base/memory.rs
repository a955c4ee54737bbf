//! Keeping the allocators from holding more than is in use.

/// Gives freed memory back to the system now. mimalloc would keep it for a while, on top of what comes next.
pub fn release_freed() {
    mimalloc::collect(true);
}

/// glibc reserves 64 MiB of addresses for each thread, which counts under `ulimit -v`. Little else uses its allocator.
pub fn share_one_libc_arena() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this only sets a limit, and is called before any other thread exists.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
