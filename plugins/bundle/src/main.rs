//! Rebuilds `plugins/dist/` from the plugin crates. With `--check` it compares instead.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use wit_component::ComponentEncoder;

const PLUGINS: [&str; 6] = ["basics", "path", "jsonpath", "regex", "cel", "schema"];
const TARGET: &str = "wasm32-unknown-unknown";

/// Any other compiler gives other bytes.
const RUST_VERSION: &str = "1.96.0";

fn main() -> Result<()> {
    let check = match env::args().skip(1).collect::<Vec<_>>().as_slice() {
        [] => false,
        [flag] if flag == "--check" => true,
        _ => bail!("usage: cargo bundle-plugins [--check]"),
    };
    let root =
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).context("no workspace above this crate")?;
    for (name, content) in Builder::new(root)?.dist()? {
        let path = root.join("plugins/dist").join(name);
        if check {
            let same = fs::read(&path).is_ok_and(|committed| committed == content);
            ensure!(same, "{} differs from its sources; run `cargo bundle-plugins`", path.display());
        } else {
            fs::write(&path, &content).with_context(|| format!("cannot write {}", path.display()))?;
        }
        println!("{:>9} bytes  {}", content.len(), path.display());
    }
    Ok(())
}

struct Builder<'a> {
    root: &'a Path,
    target_dir: PathBuf,
    rustflags: Vec<String>,
}

impl<'a> Builder<'a> {
    fn new(root: &'a Path) -> Result<Self> {
        let version = output(Command::new("rustc").arg("-vV"))?;
        let field = |name: &str| version.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        ensure!(
            field("release: ") == RUST_VERSION,
            "the bundled plugins are built with Rust {RUST_VERSION}:\n  \
             rustup toolchain install {RUST_VERSION} --target {TARGET}\n  cargo +{RUST_VERSION} bundle-plugins"
        );
        let metadata = output(Command::new("cargo").current_dir(root).args([
            "metadata",
            "--locked",
            "--format-version=1",
        ]))?;
        let metadata: Json = serde_json::from_str(&metadata)?;

        // Panic messages name source files, whose places differ from one machine to the next.
        let sysroot = output(Command::new("rustc").arg("--print=sysroot"))?;
        let rustflags = vec![
            format!(
                "--remap-path-prefix={}=/crates",
                registry_folder(&metadata).context("no registry crate")?.display()
            ),
            format!(
                "--remap-path-prefix={}/lib/rustlib/src/rust=/rustc/{}",
                sysroot.trim(),
                field("commit-hash: ")
            ),
            format!("--remap-path-prefix={}=.", root.display()),
            r#"--cfg=getrandom_backend="custom""#.to_owned(),
        ];
        let target_dir = metadata["target_directory"].as_str().context("no target folder")?.into();
        Ok(Self { root, target_dir, rustflags })
    }

    fn dist(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let mut files = Vec::new();
        let mut index = Vec::new();
        for name in PLUGINS {
            let component = self.component(name)?;
            let manifest = fs::read(self.root.join("plugins").join(name).join("manifest.json"))?;
            let manifest: Json =
                serde_json::from_slice(&manifest).with_context(|| format!("{name}/manifest.json"))?;
            index.push(
                json!({ "sha256": format!("{:x}", Sha256::digest(&component)), "manifest": manifest })
                    .to_string(),
            );
            files.push((format!("{name}.wasm"), component));
        }
        files.push(("index.json".to_owned(), format!("[\n{}\n]\n", index.join(",\n")).into_bytes()));
        Ok(files)
    }

    /// One cargo run each, so that one plugin's crate features do not grow another.
    fn component(&self, name: &str) -> Result<Vec<u8>> {
        output(
            Command::new("cargo")
                .current_dir(self.root)
                .args(["build", "--locked", "--profile=plugin", "--target", TARGET, "--package"])
                .arg(format!("ocarina-plugin-{name}"))
                .env("CARGO_ENCODED_RUSTFLAGS", self.rustflags.join("\x1f")),
        )?;
        let module =
            fs::read(self.target_dir.join(TARGET).join(format!("plugin/ocarina_plugin_{name}.wasm")))?;
        ComponentEncoder::default().validate(true).module(&module)?.encode()
    }
}

fn registry_folder(metadata: &Json) -> Option<&Path> {
    let package = metadata["packages"].as_array()?.iter().find(|package| !package["source"].is_null())?;
    Path::new(package["manifest_path"].as_str()?).ancestors().nth(2)
}

fn output(command: &mut Command) -> Result<String> {
    let done = command.stderr(std::process::Stdio::inherit()).output()?;
    ensure!(done.status.success(), "{command:?} failed");
    Ok(String::from_utf8(done.stdout)?)
}
