//! The `ocarina` program. All of its code is in the library.

/// A step makes hundreds of small allocations, on which the system's allocator spends a fifth of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<std::process::ExitCode> {
    ocarina::main()
}
