use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::OnceCell;
use wasmtime::component::{Component, InstancePre};

use super::bindings::{assertion, inspector, selector, step};
use super::cache::CacheEntry;
use super::instance::State;
use super::limits::Limits;
use super::manifest::Manifest;
use super::runtime::{Compiler, Runtime};

pub struct Plugin {
    pub manifest: Manifest,
    pub(super) limits: Limits,
    wasm: Bytes,
    sha256: String,
    linked: OnceCell<Linked>,
}

/// Native code with its imports resolved, and those of the optional exports that it has.
pub struct Linked {
    pub instance: InstancePre<State>,
    pub selector: Option<selector::GuestIndices>,
    pub assertion: Option<assertion::GuestIndices>,
    pub step: Option<step::GuestIndices>,
    pub inspector: Option<inspector::GuestIndices>,
}

impl Plugin {
    pub(super) fn new(manifest: Manifest, wasm: Bytes, sha256: String) -> Self {
        Self { manifest, limits: Limits::default(), wasm, sha256, linked: OnceCell::new() }
    }

    /// Loads the plugin the first time that it is needed.
    pub(super) async fn linked(&self) -> wasmtime::Result<&Linked> {
        let load = async || {
            let (runtime, component) = match self.cached() {
                Some(cached) => cached,
                None => {
                    let (wasm, sha256) = (self.wasm.clone(), self.sha256.clone());
                    let with = move |compiler| compile(compiler, &wasm, &sha256);
                    tokio::task::spawn_blocking(move || {
                        with(Compiler::Quick).or_else(|_| with(Compiler::Optimising))
                    })
                    .await??
                }
            };
            let instance = runtime.linker.instantiate_pre(&component)?;
            Ok(Linked {
                selector: selector::GuestIndices::new(&instance).ok(),
                assertion: assertion::GuestIndices::new(&instance).ok(),
                step: step::GuestIndices::new(&instance).ok(),
                inspector: inspector::GuestIndices::new(&instance).ok(),
                instance,
            })
        };
        self.linked.get_or_try_init(load).await
    }

    fn cached(&self) -> Option<(Arc<Runtime>, Component)> {
        [Compiler::Optimising, Compiler::Quick].into_iter().find_map(|compiler| {
            let runtime = compiler.runtime().ok()?;
            let component = CacheEntry::new(&self.sha256, &runtime.engine)?.load(&runtime.engine)?;
            Some((runtime, component))
        })
    }
}

fn compile(compiler: Compiler, wasm: &[u8], sha256: &str) -> wasmtime::Result<(Arc<Runtime>, Component)> {
    let runtime = compiler.runtime()?;
    let component = Component::from_binary(&runtime.engine, wasm)?;
    if let Some(entry) = CacheEntry::new(sha256, &runtime.engine) {
        // With nowhere to write, the code in memory serves this run.
        entry.store(&component).ok();
    }
    Ok((runtime, component))
}
