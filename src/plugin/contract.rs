//! Saying why a file is not a plugin that this Ocarina can run, and which side has to change.

use wasmtime::component::Component;
use wasmtime::{bail, format_err};

/// The major and minor version of wit/plugin.wit.
const CONTRACT: (u64, u64) = (1, 0);

pub fn is_core_module(wasm: &[u8]) -> bool {
    wasm.starts_with(b"\0asm\x01\0\0\0")
}

pub fn refuse_other_format(wasm: &[u8]) -> wasmtime::Result<()> {
    if wasm.starts_with(b"version https://git-lfs") {
        bail!("it is a Git LFS pointer and not WebAssembly; `git lfs pull` fetches the file");
    } else if !wasm.starts_with(b"\0asm") {
        bail!("it is not a WebAssembly file");
    } else if is_core_module(wasm) {
        bail!("it is a core module, not a component; `ocarina plugin build` wraps one");
    }
    Ok(())
}

pub fn refuse_other_version(component: &Component) -> wasmtime::Result<()> {
    let (engine, shape) = (component.engine(), component.component_type());
    let names =
        shape.exports(engine).map(|(name, _)| name).chain(shape.imports(engine).map(|(name, _)| name));
    for (_, version) in names.filter_map(|name| name.strip_prefix("ocarina:plugin/")?.split_once('@')) {
        let mut numbers = version.split('.').map(|number| number.parse().unwrap_or_default());
        let theirs = (numbers.next().unwrap_or_default(), numbers.next().unwrap_or_default());
        let mismatch = format!(
            "it is built for version {version} of the plugin contract, and this Ocarina has {}.{}",
            CONTRACT.0, CONTRACT.1
        );
        if theirs > CONTRACT {
            bail!("{mismatch}; upgrade Ocarina");
        } else if theirs.0 < CONTRACT.0 {
            bail!("{mismatch}; rebuild the plugin");
        }
    }
    Ok(())
}

pub fn unknown_import(error: &wasmtime::Error) -> wasmtime::Error {
    format_err!("it has an import that Ocarina does not provide: {error:#}")
}
