//! `cargo bundle-plugins`: rebuilds `plugins/dist/` from the plugin crates. With `--check` it only
//! compares, and fails if a committed file differs.

mod compiler;

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::compiler::PluginCompiler;

/// The folders under `plugins/`, in the order of `index.json`.
const PLUGINS: [&str; 6] = ["basics", "path", "jsonpath", "regex", "cel", "schema"];

enum Mode {
    Write,
    Check,
}

/// One file of `plugins/dist/`.
struct DistFile {
    name: String,
    content: Vec<u8>,
}

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let mode = match arguments.as_slice() {
        [] => Mode::Write,
        [flag] if flag == "--check" => Mode::Check,
        _ => bail!("usage: cargo bundle-plugins [--check]"),
    };
    let workspace =
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).context("no workspace above this crate")?;
    for DistFile { name, content } in build_dist(workspace)? {
        let path = workspace.join("plugins/dist").join(name);
        match mode {
            Mode::Write => {
                fs::write(&path, &content).with_context(|| format!("cannot write {}", path.display()))?;
            }
            Mode::Check => {
                let is_current = fs::read(&path).is_ok_and(|committed| committed == content);
                ensure!(
                    is_current,
                    "{} differs from its sources; run `cargo bundle-plugins`",
                    path.display()
                );
            }
        }
        println!("{:>9} bytes  {}", content.len(), path.display());
    }
    Ok(())
}

/// Builds a component for each plugin, and an index of their hashes and manifests with one plugin a line.
fn build_dist(workspace: &Path) -> Result<Vec<DistFile>> {
    let compiler = PluginCompiler::new(workspace)?;
    let mut files = Vec::new();
    let mut index_lines = Vec::new();
    for plugin in PLUGINS {
        let component = compiler.build_component(plugin)?;
        let sha256 = format!("{:x}", Sha256::digest(&component));
        let manifest = read_manifest(workspace, plugin)?;
        index_lines.push(json!({ "sha256": sha256, "manifest": manifest }).to_string());
        files.push(DistFile { name: format!("{plugin}.wasm"), content: component });
    }
    let index = format!("[\n{}\n]\n", index_lines.join(",\n"));
    files.push(DistFile { name: "index.json".to_owned(), content: index.into_bytes() });
    Ok(files)
}

fn read_manifest(workspace: &Path, plugin: &str) -> Result<Json> {
    let bytes = fs::read(workspace.join("plugins").join(plugin).join("manifest.json"))?;
    serde_json::from_slice(&bytes).with_context(|| format!("{plugin}/manifest.json"))
}
