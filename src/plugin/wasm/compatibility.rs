//! Checks that a file is a plugin that this Ocarina can run. Each error says what has to change.

use wasmtime::bail;
use wasmtime::component::Component;

/// The version of `wit/plugin.wit`.
const SUPPORTED: ContractVersion = ContractVersion { major: 1, minor: 0 };

/// A version of the plugin contract. The patch number has no effect on compatibility.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ContractVersion {
    major: u64,
    minor: u64,
}

impl ContractVersion {
    /// A part that is missing or is not a number counts as 0.
    fn parse(text: &str) -> Self {
        let mut numbers = text.split('.').map(|number| number.parse().unwrap_or(0));
        let major = numbers.next().unwrap_or(0);
        let minor = numbers.next().unwrap_or(0);
        Self { major, minor }
    }
}

/// Whether this is a plain WebAssembly module, and not a component.
pub fn is_core_module(wasm: &[u8]) -> bool {
    wasm.starts_with(b"\0asm\x01\0\0\0")
}

/// Recognises the files that are most often mistaken for a component.
pub fn ensure_component_format(wasm: &[u8]) -> wasmtime::Result<()> {
    if wasm.starts_with(b"version https://git-lfs") {
        bail!("it is a Git LFS pointer and not WebAssembly; `git lfs pull` fetches the file");
    }
    if !wasm.starts_with(b"\0asm") {
        bail!("it is not a WebAssembly file");
    }
    if is_core_module(wasm) {
        bail!("it is a core module, not a component; `ocarina plugin build` wraps one");
    }
    Ok(())
}

/// Checks the version of each of the contract's interfaces that the component exports or imports.
pub fn ensure_supported_contract(component: &Component) -> wasmtime::Result<()> {
    let engine = component.engine();
    let component_type = component.component_type();
    for (interface, _) in component_type.exports(engine).chain(component_type.imports(engine)) {
        ensure_supported_interface(interface)?;
    }
    Ok(())
}

/// Takes a name such as `ocarina:plugin/step@1.0.0`. Interfaces of other packages are not checked.
fn ensure_supported_interface(interface: &str) -> wasmtime::Result<()> {
    let Some(name) = interface.strip_prefix("ocarina:plugin/") else { return Ok(()) };
    let Some((_, version_text)) = name.split_once('@') else { return Ok(()) };
    let version = ContractVersion::parse(version_text);
    let remedy = if version > SUPPORTED {
        "upgrade Ocarina"
    } else if version.major < SUPPORTED.major {
        "rebuild the plugin"
    } else {
        return Ok(());
    };
    bail!(
        "it is built for version {version_text} of the plugin contract, and this Ocarina has {}.{}; {remedy}",
        SUPPORTED.major,
        SUPPORTED.minor
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wrong_format_has_its_own_error() {
        let error = |bytes: &[u8]| ensure_component_format(bytes).unwrap_err().to_string();
        assert_eq!(
            error(b"version https://git-lfs.github.com/spec/v1"),
            "it is a Git LFS pointer and not WebAssembly; `git lfs pull` fetches the file"
        );
        assert_eq!(error(b""), "it is not a WebAssembly file");
        assert_eq!(
            error(b"\0asm\x01\0\0\0"),
            "it is a core module, not a component; `ocarina plugin build` wraps one"
        );
        assert!(ensure_component_format(b"\0asm\x0d\0\x01\0").is_ok());
    }

    #[test]
    fn any_patch_version_and_any_other_package_is_accepted() {
        assert!(ensure_supported_interface("ocarina:plugin/step@1.0.7").is_ok());
        assert!(ensure_supported_interface("wasi:io/streams@0.2.0").is_ok());
    }

    #[test]
    fn another_contract_version_says_which_side_has_to_change() {
        let error = |interface| ensure_supported_interface(interface).unwrap_err().to_string();
        assert_eq!(
            error("ocarina:plugin/step@1.1.0"),
            "it is built for version 1.1.0 of the plugin contract, and this Ocarina has 1.0; upgrade Ocarina"
        );
        assert_eq!(
            error("ocarina:plugin/step@0.9.0"),
            "it is built for version 0.9.0 of the plugin contract, and this Ocarina has 1.0; rebuild the plugin"
        );
    }

    #[test]
    fn the_supported_version_is_the_one_in_the_wit_file() {
        let package = format!("package ocarina:plugin@{}.{}.", SUPPORTED.major, SUPPORTED.minor);
        assert!(include_str!("../../../wit/plugin.wit").contains(&package));
    }
}
