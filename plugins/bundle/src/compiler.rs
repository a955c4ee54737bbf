//! Compiles a plugin crate to a WebAssembly component, with the same bytes on every machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;
use wit_component::ComponentEncoder;

const TARGET: &str = "wasm32-unknown-unknown";

/// The version is fixed because any other compiler gives other bytes.
const RUST_VERSION: &str = "1.96.0";

pub struct PluginCompiler<'a> {
    workspace: &'a Path,
    target_dir: PathBuf,
    rustflags: Vec<String>,
}

impl<'a> PluginCompiler<'a> {
    /// Fails if the active toolchain is not the fixed one.
    pub fn new(workspace: &'a Path) -> Result<Self> {
        let version_info = stdout_of(Command::new("rustc").arg("-vV"))?;
        ensure!(
            version_field(&version_info, "release: ") == RUST_VERSION,
            "the bundled plugins are built with Rust {RUST_VERSION}:\n  \
             rustup toolchain install {RUST_VERSION} --target {TARGET}\n  cargo +{RUST_VERSION} bundle-plugins"
        );
        let commit = version_field(&version_info, "commit-hash: ");
        let metadata = cargo_metadata(workspace)?;
        let sysroot = stdout_of(Command::new("rustc").arg("--print=sysroot"))?;
        let registry = registry_folder(&metadata).context("no registry crate")?;

        let rustflags = vec![
            // Panic messages name source files, whose paths differ from one machine to the next.
            format!("--remap-path-prefix={}=/crates", registry.display()),
            format!("--remap-path-prefix={}/lib/rustlib/src/rust=/rustc/{commit}", sysroot.trim()),
            format!("--remap-path-prefix={}=.", workspace.display()),
            // The target has no randomness, so the `schema` plugin brings its own source of it.
            r#"--cfg=getrandom_backend="custom""#.to_owned(),
        ];
        let target_dir = metadata["target_directory"].as_str().context("no target folder")?.into();
        Ok(Self { workspace, target_dir, rustflags })
    }

    /// Each plugin gets a cargo run of its own, so that one plugin's crate features do not enlarge another.
    ///
    /// The crate type is given here and not in `Cargo.toml`. That leaves each plugin an ordinary library,
    /// which a fuzz target can depend on. Listing both types there would turn off link-time optimisation.
    pub fn build_component(&self, plugin: &str) -> Result<Vec<u8>> {
        stdout_of(
            Command::new("cargo")
                .current_dir(self.workspace)
                .args(["rustc", "--locked", "--lib", "--crate-type=cdylib", "--profile=plugin"])
                .args(["--target", TARGET, "--package", &format!("ocarina-plugin-{plugin}")])
                .env("CARGO_ENCODED_RUSTFLAGS", self.rustflags.join("\x1f")),
        )?;
        let module =
            fs::read(self.target_dir.join(TARGET).join(format!("plugin/ocarina_plugin_{plugin}.wasm")))?;
        ComponentEncoder::default().validate(true).module(&module)?.encode()
    }
}

/// The rest of the line of `rustc -vV` that starts with `label`.
fn version_field<'a>(version_info: &'a str, label: &str) -> &'a str {
    version_info.lines().find_map(|line| line.strip_prefix(label)).unwrap_or_default()
}

fn cargo_metadata(workspace: &Path) -> Result<Json> {
    let arguments = ["metadata", "--locked", "--format-version=1"];
    let json = stdout_of(Command::new("cargo").current_dir(workspace).args(arguments))?;
    Ok(serde_json::from_str(&json)?)
}

/// The folder in which cargo unpacks downloaded crates, found from the manifest of any one of them.
fn registry_folder(metadata: &Json) -> Option<&Path> {
    let package = metadata["packages"].as_array()?.iter().find(|package| !package["source"].is_null())?;
    Path::new(package["manifest_path"].as_str()?).ancestors().nth(2)
}

/// Runs a command to its end, and fails if the command does.
fn stdout_of(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}
