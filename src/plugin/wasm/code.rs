//! From a component's bytes to native code that is ready to start.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use tokio::sync::OnceCell;
use wasmtime::component::{Component, InstancePre};
use wasmtime::format_err;

use super::bindings::{assertion, inspector, manifest, selector, step};
use super::cache::CacheEntry;
use super::compatibility;
use super::instance::StoreData;
use super::runtime::{Compiler, WasmRuntime};
use crate::base::digest::sha256_hex;
use crate::plugin::WordKind;

static PREFERS_OPTIMISED: AtomicBool = AtomicBool::new(false);

/// Makes every plugin use the optimising compiler. Call this in a process that runs long enough to repay it.
pub fn prefer_optimised_code() {
    PREFERS_OPTIMISED.store(true, Ordering::Relaxed);
}

/// A component's bytes, and its native code once that has been needed.
pub struct PluginCode {
    pub wasm: Bytes,
    pub sha256: String,
    /// The compiler to use when the cache has no code.
    compiler: Compiler,
    linked: OnceCell<LinkedComponent>,
}

/// Native code, with the runtime that it was compiled for.
struct CompiledComponent {
    runtime: Arc<WasmRuntime>,
    component: Component,
}

/// Native code with its imports resolved and its exports located. Only `manifest` must be exported.
pub struct LinkedComponent {
    pub instance_pre: InstancePre<StoreData>,
    pub imports_filesystem: bool,
    pub manifest: manifest::GuestIndices,
    pub selector: Option<selector::GuestIndices>,
    pub assertion: Option<assertion::GuestIndices>,
    pub step: Option<step::GuestIndices>,
    pub inspector: Option<inspector::GuestIndices>,
}

impl PluginCode {
    /// Bundled plugins use the baseline compiler. Every rondo uses them, and in CI the cache is always empty.
    pub fn bundled(wasm: &'static [u8], sha256: String) -> Self {
        Self { wasm: wasm.into(), sha256, compiler: Compiler::Baseline, linked: OnceCell::new() }
    }

    /// For a plugin from a file or a URL.
    pub fn external(wasm: Vec<u8>) -> Self {
        let sha256 = sha256_hex(&wasm);
        Self { wasm: wasm.into(), sha256, compiler: Compiler::Optimising, linked: OnceCell::new() }
    }

    pub(super) fn is_loaded(&self) -> bool {
        self.linked.initialized()
    }

    /// The first call loads the code from the cache, or compiles it.
    pub(super) async fn linked(&self) -> wasmtime::Result<&LinkedComponent> {
        self.linked.get_or_try_init(|| async { self.load_or_compile().await?.link() }).await
    }

    /// Puts optimised code into the cache, for later runs.
    pub(super) async fn optimise(&self) -> wasmtime::Result<()> {
        if self.load_cached(Compiler::Optimising).is_none() {
            self.compile(Compiler::Optimising).await?;
        }
        let entry = CacheEntry::new(&self.sha256, &Compiler::Optimising.runtime()?.engine);
        wasmtime::ensure!(
            entry.is_some_and(|entry| entry.exists()),
            "its code cannot be written to the cache folder"
        );
        Ok(())
    }

    async fn load_or_compile(&self) -> wasmtime::Result<CompiledComponent> {
        let compiler =
            if PREFERS_OPTIMISED.load(Ordering::Relaxed) { Compiler::Optimising } else { self.compiler };
        if let Some(cached) = self.load_cached(Compiler::Optimising).or_else(|| self.load_cached(compiler)) {
            return Ok(cached);
        }
        match self.compile(compiler).await {
            // The baseline compiler does not support every platform and every instruction.
            Err(_) if compiler == Compiler::Baseline => self.compile(Compiler::Optimising).await,
            outcome => outcome,
        }
    }

    fn load_cached(&self, compiler: Compiler) -> Option<CompiledComponent> {
        let runtime = compiler.runtime().ok()?;
        let component = CacheEntry::new(&self.sha256, &runtime.engine)?.load(&runtime.engine)?;
        Some(CompiledComponent { runtime, component })
    }

    async fn compile(&self, compiler: Compiler) -> wasmtime::Result<CompiledComponent> {
        compatibility::ensure_component_format(&self.wasm)?;
        let wasm = self.wasm.clone();
        let sha256 = self.sha256.clone();
        tokio::task::spawn_blocking(move || compile_and_cache(compiler, &wasm, &sha256)).await?
    }
}

fn compile_and_cache(compiler: Compiler, wasm: &[u8], sha256: &str) -> wasmtime::Result<CompiledComponent> {
    let runtime = compiler.runtime()?;
    let component = Component::from_binary(&runtime.engine, wasm)
        .map_err(|error| format_err!("it is not a valid component: {}", error.root_cause()))?;
    if let Some(entry) = CacheEntry::new(sha256, &runtime.engine) {
        // If the cache cannot be written, the code in memory still serves this run.
        entry.store(&component).ok();
    }
    Ok(CompiledComponent { runtime, component })
}

impl CompiledComponent {
    fn link(&self) -> wasmtime::Result<LinkedComponent> {
        let Self { runtime, component } = self;
        compatibility::ensure_supported_contract(component)?;
        let instance_pre = runtime
            .linker()
            .instantiate_pre(component)
            .map_err(|error| format_err!("it has an import that Ocarina does not provide: {error:#}"))?;
        let manifest = manifest::GuestIndices::new(&instance_pre).map_err(|_| {
            format_err!("it does not export `ocarina:plugin/manifest`, so it is no Ocarina plugin")
        })?;
        let imports_filesystem = component
            .component_type()
            .imports(&runtime.engine)
            .any(|(name, _)| name.starts_with("wasi:filesystem/"));
        Ok(LinkedComponent {
            imports_filesystem,
            manifest,
            selector: selector::GuestIndices::new(&instance_pre).ok(),
            assertion: assertion::GuestIndices::new(&instance_pre).ok(),
            step: step::GuestIndices::new(&instance_pre).ok(),
            inspector: inspector::GuestIndices::new(&instance_pre).ok(),
            instance_pre,
        })
    }
}

impl LinkedComponent {
    /// Whether the component exports the interface for words of this kind.
    pub fn exports(&self, kind: WordKind) -> bool {
        match kind {
            WordKind::Assertion => self.assertion.is_some(),
            WordKind::Selector => self.selector.is_some(),
            WordKind::Step => self.step.is_some(),
        }
    }
}
