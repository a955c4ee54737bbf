//! From a component's bytes to native code that is ready to start.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use wasmtime::component::{Component, InstancePre};
use wasmtime::format_err;

use super::bindings::{assertion, inspector, manifest, selector, step};
use super::cache::CacheEntry;
use super::contract;
use super::instance::State;
use super::manifest::WordKind;
use super::runtime::{Compiler, Runtime};

static PREFERS_OPTIMISED: AtomicBool = AtomicBool::new(false);

/// For a process that runs long enough to repay the slower compiler.
pub fn prefer_optimised_code() {
    PREFERS_OPTIMISED.store(true, Ordering::Relaxed);
}

pub struct PluginCode {
    pub wasm: Bytes,
    pub sha256: String,
    /// Which to use on a cache miss.
    compiler: Compiler,
    linked: OnceCell<Linked>,
}

/// Native code with its imports resolved, and those of the optional exports that it has.
pub struct Linked {
    pub instance: InstancePre<State>,
    pub uses_files: bool,
    pub manifest: manifest::GuestIndices,
    pub selector: Option<selector::GuestIndices>,
    pub assertion: Option<assertion::GuestIndices>,
    pub step: Option<step::GuestIndices>,
    pub inspector: Option<inspector::GuestIndices>,
}

impl PluginCode {
    /// In CI every run is a first run, so what every rondo uses has to compile quickly.
    pub fn bundled(wasm: &'static [u8], sha256: String) -> Self {
        Self { wasm: wasm.into(), sha256, compiler: Compiler::Quick, linked: OnceCell::new() }
    }

    pub fn outside(wasm: Vec<u8>) -> Self {
        Self {
            sha256: sha256(&wasm),
            wasm: wasm.into(),
            compiler: Compiler::Optimising,
            linked: OnceCell::new(),
        }
    }

    /// Loads the code the first time that it is needed.
    pub async fn linked(&self) -> wasmtime::Result<&Linked> {
        self.linked.get_or_try_init(|| self.link()).await
    }

    /// Puts the best code into the cache, for later runs.
    pub async fn optimise(&self) -> wasmtime::Result<()> {
        if self.cached(Compiler::Optimising).is_none() {
            self.compile(Compiler::Optimising).await?;
        }
        let entry = CacheEntry::new(&self.sha256, &Compiler::Optimising.runtime()?.engine);
        wasmtime::ensure!(
            entry.is_some_and(|entry| entry.exists()),
            "its code cannot be written to the cache folder"
        );
        Ok(())
    }

    async fn link(&self) -> wasmtime::Result<Linked> {
        let compiler =
            if PREFERS_OPTIMISED.load(Ordering::Relaxed) { Compiler::Optimising } else { self.compiler };
        let (runtime, component) = match self.cached(Compiler::Optimising).or_else(|| self.cached(compiler)) {
            Some(cached) => cached,
            None => match self.compile(compiler).await {
                Err(_) if compiler == Compiler::Quick => self.compile(Compiler::Optimising).await?,
                compiled => compiled?,
            },
        };
        contract::refuse_other_version(&component)?;
        let instance =
            runtime.linker().instantiate_pre(&component).map_err(|error| contract::unknown_import(&error))?;
        let not_a_plugin =
            |_| format_err!("it does not export `ocarina:plugin/manifest`, so it is no Ocarina plugin");
        Ok(Linked {
            uses_files: component
                .component_type()
                .imports(&runtime.engine)
                .any(|(name, _)| name.starts_with("wasi:filesystem/")),
            manifest: manifest::GuestIndices::new(&instance).map_err(not_a_plugin)?,
            selector: selector::GuestIndices::new(&instance).ok(),
            assertion: assertion::GuestIndices::new(&instance).ok(),
            step: step::GuestIndices::new(&instance).ok(),
            inspector: inspector::GuestIndices::new(&instance).ok(),
            instance,
        })
    }

    fn cached(&self, compiler: Compiler) -> Option<(Arc<Runtime>, Component)> {
        let runtime = compiler.runtime().ok()?;
        let component = CacheEntry::new(&self.sha256, &runtime.engine)?.load(&runtime.engine)?;
        Some((runtime, component))
    }

    async fn compile(&self, compiler: Compiler) -> wasmtime::Result<(Arc<Runtime>, Component)> {
        contract::refuse_other_format(&self.wasm)?;
        let (wasm, sha256) = (self.wasm.clone(), self.sha256.clone());
        let compile = move || {
            let runtime = compiler.runtime()?;
            let damaged =
                |error: wasmtime::Error| format_err!("it is not a valid component: {}", error.root_cause());
            let component = Component::from_binary(&runtime.engine, &wasm).map_err(damaged)?;
            if let Some(entry) = CacheEntry::new(&sha256, &runtime.engine) {
                // With nowhere to write, the code in memory serves this run.
                entry.store(&component).ok();
            }
            Ok((runtime, component))
        };
        tokio::task::spawn_blocking(compile).await?
    }
}

impl Linked {
    pub fn serves(&self, kind: WordKind) -> bool {
        match kind {
            WordKind::Assertion => self.assertion.is_some(),
            WordKind::Selector => self.selector.is_some(),
            WordKind::Step => self.step.is_some(),
        }
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
