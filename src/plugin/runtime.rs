use std::sync::{Arc, OnceLock};
use std::time::Duration;

use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Config, Engine, Strategy};

use super::bindings::FullPlugin;
use super::instance::State;

/// How often running wasm hands control back, so that a deadline or a signal is noticed.
const TICK: Duration = Duration::from_millis(20);

/// Winch keeps every local on the stack, and the default of 512 KiB is soon used up.
const WASM_STACK: usize = 4 << 20;
const HOST_STACK: usize = 2 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compiler {
    /// Winch compiles some six times sooner, into code that runs up to three times slower.
    Quick,
    Optimising,
}

pub struct Runtime {
    pub engine: Engine,
    /// Looking into the cache takes only the engine.
    linker: OnceLock<Linker<State>>,
}

impl Compiler {
    /// The error means that this compiler does not serve the platform.
    pub fn runtime(self) -> wasmtime::Result<Arc<Runtime>> {
        static RUNTIMES: [OnceLock<Result<Arc<Runtime>, String>>; 2] = [OnceLock::new(), OnceLock::new()];
        let start = || Runtime::start(self).map(Arc::new).map_err(|error| format!("{error:#}"));
        RUNTIMES[self as usize].get_or_init(start).clone().map_err(wasmtime::Error::msg)
    }
}

impl Runtime {
    fn start(compiler: Compiler) -> wasmtime::Result<Self> {
        let mut config = Config::new();
        config
            .strategy(if compiler == Compiler::Quick { Strategy::Winch } else { Strategy::Cranelift })
            .epoch_interruption(true)
            .max_wasm_stack(WASM_STACK)
            .async_stack_size(WASM_STACK + HOST_STACK)
            .generate_address_map(false)
            .wasm_backtrace_max_frames(None);
        // Registering it costs every start, and only native debuggers read it.
        #[cfg(not(windows))]
        config.native_unwind_info(false);
        // Each memory usually reserves 4 GiB of addresses to go without bounds checks, which `ulimit -v` forbids.
        #[cfg(unix)]
        if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
            config.memory_reservation(0).memory_reservation_for_growth(16 << 20).memory_guard_size(64 << 10);
        }
        Ok(Self { engine: Engine::new(&config)?, linker: OnceLock::new() })
    }

    /// From now on the engine ticks.
    pub fn linker(&self) -> &Linker<State> {
        self.linker.get_or_init(|| {
            let ticked = self.engine.clone();
            std::thread::spawn(move || {
                loop {
                    std::thread::sleep(TICK);
                    ticked.increment_epoch();
                }
            });
            link(&self.engine).expect("no two imports share a name")
        })
    }
}

fn link(engine: &Engine) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    super::root::add_to_linker(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    FullPlugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    Ok(linker)
}
