//! Running each language's own toolchain.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value as Json;
use tempfile::TempDir;

use super::project::{Language, MANIFEST, WORLD};
use super::wrap;
use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::plugin::{Manifest, is_core_module};
use crate::syntax::Access;

const RUST_WITH_WASI: &str = "wasm32-wasip2";
const RUST_WITHOUT_WASI: &str = "wasm32-unknown-unknown";
const OLDEST_GO: u32 = 24;

/// Gives the component. The toolchain's own messages go to stderr.
pub fn build(folder: &Path, warnings: &mut Vec<Diagnostic>) -> Result<Vec<u8>> {
    let language = Language::of(folder)?;
    // A project of another making has its manifest in its code, and its own glue.
    let manifest = folder.join(MANIFEST).exists().then(|| read_manifest(folder)).transpose()?;
    if manifest.is_some() {
        language.complete(folder)?;
    }
    let scratch = TempDir::with_prefix("ocarina-build-")?;
    let build = Build {
        language,
        folder: folder.canonicalize()?,
        manifest,
        output: scratch.path().join("plugin.wasm"),
    };
    let built = match language {
        Language::Rust => build.rust(warnings)?,
        Language::Python => build.python()?,
        Language::Js => build.js()?,
        Language::Go => build.go()?,
        Language::C => build.c()?,
    };
    let wasm = fs::read(&built).with_context(|| format!("cannot read {}", built.display()))?;
    if is_core_module(&wasm) {
        wrap::component(wasm).context("cannot make a component of the module")
    } else {
        Ok(wasm)
    }
}

fn manifest_text(folder: &Path) -> Result<String> {
    Ok(Source::read(&folder.join(MANIFEST)).map_err(|mistake| anyhow!(mistake.message))?.text.clone())
}

/// A mistake in it is found here in a moment, and after the build only in a minute.
fn read_manifest(folder: &Path) -> Result<Manifest> {
    Manifest::parse(&manifest_text(folder)?)
        .map_err(|cause| anyhow!("{}: {cause}", folder.join(MANIFEST).display()))
}

struct Build {
    language: Language,
    folder: PathBuf,
    manifest: Option<Manifest>,
    output: PathBuf,
}

impl Build {
    fn rust(&self, warnings: &mut Vec<Diagnostic>) -> Result<PathBuf> {
        let has_target = |target: &str| {
            let folder = self
                .tool(&["rustc"])
                .ok()
                .and_then(|mut rustc| answer(rustc.args(["--print=target-libdir", "--target", target])));
            folder.is_some_and(|folder| Path::new(folder.trim()).is_dir())
        };
        let target = [RUST_WITH_WASI, RUST_WITHOUT_WASI].into_iter().find(|target| has_target(target));
        let target = target.ok_or_else(|| self.missing("no wasm target for Rust is installed"))?;
        let needs_wasi =
            self.manifest.iter().flat_map(Manifest::needs).any(|(access, _)| access != Access::Http);
        if target == RUST_WITHOUT_WASI && needs_wasi {
            let warning = Diagnostic::warning(
                Code::PluginFailed,
                format!("on {target}, Rust's `std` has no files and no environment"),
            );
            warnings.push(warning.help(format!("rustup target add {RUST_WITH_WASI}")));
        }
        let mut cargo = self.tool(&["cargo"])?;
        cargo
            .args(["build", "--release", "--message-format=json-render-diagnostics", "--target", target])
            .stdout(Stdio::piped());
        let messages = run(&mut cargo)?;
        let files = serde_json::Deserializer::from_slice(&messages).into_iter::<Json>().map_while(Result::ok);
        let files = files
            .filter_map(|mut message| {
                serde_json::from_value::<Vec<PathBuf>>(message["filenames"].take()).ok()
            })
            .flatten();
        let built = files.filter(|file| file.extension().is_some_and(|extension| extension == "wasm")).last();
        built.context("cargo built no .wasm file; Cargo.toml needs `crate-type = [\"cdylib\"]` under `[lib]`")
    }

    fn python(&self) -> Result<PathBuf> {
        let mut componentize = self.tool(&[".venv/bin/componentize-py", "componentize-py"])?;
        self.write_output(
            componentize.args(["--quiet", "--wit-path", "wit", "--world", WORLD, "componentize", "ocarina"]),
            "--output",
        )
    }

    fn js(&self) -> Result<PathBuf> {
        let mut jco = self.tool(&["node_modules/.bin/jco", "jco"])?;
        // QuickJS imports no JSON, and jco 1.35's bundler cannot find the WIT.
        let module = format!(
            "// `ocarina plugin build` writes this from {MANIFEST}.\nexport default {};\n",
            Json::from(manifest_text(&self.folder)?)
        );
        fs::write(self.folder.join("manifest.generated.js"), module)?;
        jco.args(["componentize", "ocarina.js", "--wit", "wit", "--world-name", WORLD]);
        // The default back end has the same fault as the bundler.
        self.write_output(
            jco.args(["--backend", "qjs", "--backend-qjs-disable-async"]).stdout(Stdio::null()),
            "--out",
        )
    }

    fn go(&self) -> Result<PathBuf> {
        let version = answer(self.tool(&["go"])?.args(["env", "GOVERSION"])).unwrap_or_default();
        let minor = version
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|number| number.parse::<u32>().ok())
            .nth(1);
        if minor.is_some_and(|minor| minor < OLDEST_GO) {
            return Err(self.missing(&format!("{} is too old", version.trim())));
        }
        let mut go = self.tool(&["go"])?;
        go.env("GOOS", "wasip1").env("GOARCH", "wasm").env("CGO_ENABLED", "0");
        // The glue takes memory from the runtime's `sbrk`.
        self.write_output(
            go.args([
                "build",
                "-buildmode=c-shared",
                "-buildvcs=false",
                "-trimpath",
                "-ldflags=-s -checklinkname=0",
            ]),
            "-o",
        )
    }

    fn c(&self) -> Result<PathBuf> {
        let manifest = manifest_text(&self.folder)?;
        let bytes: String = manifest.bytes().map(|byte| format!("{byte},")).collect();
        let embedded = self.output.with_file_name("manifest.c");
        fs::write(
            &embedded,
            format!("#include <stdio.h>\nconst unsigned char ocarina_manifest[] = {{{bytes}0}};\n"),
        )?;

        // Several may be installed, and only one that can link this much is of any use.
        let sdk = std::env::var("WASI_SDK_PATH").map(|sdk| format!("{sdk}/bin/clang"));
        let versioned = (15..=25).rev().map(|version| format!("clang-{version}"));
        let candidates = sdk.into_iter().chain(["clang".to_owned()]).chain(versioned);
        let compiler = |name: &str| {
            let mut clang = self.tool(&[name]).ok()?;
            clang
                .args([
                    "--target=wasm32-wasi",
                    "-mexec-model=reactor",
                    "-O2",
                    "-Wall",
                    "-Wl,--strip-debug,--stack-first,-z,stack-size=1048576",
                ])
                .arg(&embedded);
            Some(clang)
        };
        let links = |name: &String| {
            compiler(name).and_then(|mut clang| answer(clang.arg("-o").arg(&self.output))).is_some()
        };
        let clang = candidates.into_iter().find(links).and_then(|name| compiler(&name));
        let mut clang = clang.ok_or_else(|| self.missing("no clang that builds for WASI was found"))?;

        let files = fs::read_dir(&self.folder)?.map(|entry| Ok(PathBuf::from(".").join(entry?.file_name())));
        let mut sources = files.collect::<Result<Vec<_>>>()?;
        sources.retain(|file| file.extension().is_some_and(|extension| extension == "c"));
        sources.sort();
        self.write_output(clang.args(sources), "-o")
    }

    /// The first of these that is in the project or on the path.
    fn tool(&self, names: &[&str]) -> Result<Command> {
        let found =
            names.iter().find_map(|name| which::which_in(name, std::env::var_os("PATH"), &self.folder).ok());
        let mut command = Command::new(
            found.ok_or_else(|| self.missing(&format!("`{}` was not found", names[names.len() - 1])))?,
        );
        command
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(std::io::stderr())
            .stderr(Stdio::inherit());
        Ok(command)
    }

    fn write_output(&self, command: &mut Command, flag: &str) -> Result<PathBuf> {
        run(command.arg(flag).arg(&self.output))?;
        Ok(self.output.clone())
    }

    fn missing(&self, what: &str) -> anyhow::Error {
        anyhow!("{what}; building needs {}", self.language.needs())
    }
}

fn run(command: &mut Command) -> Result<Vec<u8>> {
    let name =
        Path::new(command.get_program()).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let done = command.output().with_context(|| format!("cannot run {name}"))?;
    ensure!(done.status.success(), "{name} failed ({})", done.status);
    Ok(done.stdout)
}

/// What a command prints where it succeeds. It shows nothing either way.
fn answer(command: &mut Command) -> Option<String> {
    String::from_utf8(run(command.stdout(Stdio::piped()).stderr(Stdio::null())).ok()?).ok()
}
