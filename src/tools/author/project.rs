//! The files of a plugin's project. Their texts are under `templates/`.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;

use crate::plugin::{Manifest, Registry, WordKind};

pub const WIT: &str = include_str!("../../../wit/plugin.wit");
pub const WORLD: &str = "full-plugin";
pub const MANIFEST: &str = "manifest.json";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Language {
    Rust,
    Python,
    Js,
    Go,
    C,
}

macro_rules! template {
    ($($part:literal),+) => {
        include_str!(concat!("../../../templates/", $($part),+))
    };
}

/// In the order of [`WordKind`].
macro_rules! by_kind {
    ($folder:literal, $extension:literal) => {
        [
            template!($folder, "/assertion.", $extension),
            template!($folder, "/selector.", $extension),
            template!($folder, "/step.", $extension),
        ]
    };
}

type File = (&'static str, &'static str);

struct Layout {
    /// The author's own file.
    source: &'static str,
    source_by_kind: [&'static str; 3],
    /// The toolchain's own description of the project.
    package: Option<File>,
    /// What connects the source to Ocarina. It is the same in every project.
    glue: &'static [File],
    ignored: &'static str,
    needs: &'static str,
}

impl Language {
    fn layout(self) -> Layout {
        match self {
            Self::Rust => Layout {
                source: "src/lib.rs",
                source_by_kind: by_kind!("rust", "rs"),
                package: Some(("Cargo.toml", template!("rust/Cargo.toml.in"))),
                glue: &[("src/ocarina.rs", template!("rust/ocarina.rs"))],
                ignored: "/target\n",
                needs: "Rust with a wasm target: `rustup target add wasm32-wasip2`",
            },
            Self::Python => Layout {
                source: "plugin.py",
                source_by_kind: by_kind!("python", "py"),
                package: None,
                glue: &[("ocarina.py", template!("python/ocarina.py"))],
                ignored: "__pycache__\n",
                needs: "componentize-py: `pip install componentize-py==0.25.1`",
            },
            Self::Js => Layout {
                source: "plugin.js",
                source_by_kind: by_kind!("js", "js"),
                package: None,
                glue: &[("ocarina.js", template!("js/ocarina.js"))],
                ignored: "/manifest.generated.js\nnode_modules\n",
                needs: "Node 20 or later, and jco: `npm install --global @bytecodealliance/jco@1.35.0`",
            },
            Self::Go => Layout {
                source: "plugin.go",
                source_by_kind: by_kind!("go", "go"),
                package: Some(("go.mod", template!("go/go.mod.in"))),
                glue: &[
                    ("main.go", template!("go/main.go")),
                    ("ocarina/ocarina.go", template!("go/ocarina/ocarina.go")),
                    ("ocarina/abi.go", template!("go/ocarina/abi.go")),
                ],
                ignored: "",
                needs: "Go 1.24 or later: `conda install --channel conda-forge go`, or https://go.dev/dl",
            },
            Self::C => Layout {
                source: "plugin.c",
                source_by_kind: by_kind!("c", "c"),
                package: None,
                glue: &[("ocarina.h", template!("c/ocarina.h")), ("ocarina.c", template!("c/ocarina.c"))],
                ignored: "",
                needs: "clang for WASI: `apt-get install clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32`, or wasi-sdk in `$WASI_SDK_PATH`",
            },
        }
    }

    /// Completes "building needs …".
    pub fn needs(self) -> &'static str {
        self.layout().needs
    }

    pub fn source(self) -> &'static str {
        self.layout().source
    }

    pub fn of(folder: &Path) -> Result<Self> {
        let marker = |language: &Self| language.layout().package.map_or(language.source(), |(name, _)| name);
        let all = Self::value_variants();
        match all
            .iter()
            .filter(|language| folder.join(marker(language)).exists())
            .collect::<Vec<_>>()
            .as_slice()
        {
            [language] => Ok(**language),
            [] => bail!(
                "{} is no plugin project: it has none of {}",
                folder.display(),
                all.iter().map(marker).collect::<Vec<_>>().join(", ")
            ),
            several => bail!(
                "{} has both {} and {}, so its language is unclear",
                folder.display(),
                marker(several[0]),
                marker(several[1])
            ),
        }
    }

    /// Writes the WIT and the glue where they are missing, so a project need not keep them.
    pub fn complete(self, folder: &Path) -> Result<()> {
        let files = self.layout().glue.iter().chain(&[("wit/plugin.wit", WIT)]);
        files
            .filter(|(name, _)| !folder.join(name).exists())
            .try_for_each(|(name, text)| write(folder, name, text))
    }
}

/// Writes a project into a new folder of the plugin's name.
pub fn scaffold(name: &str, language: Language, kind: WordKind) -> Result<()> {
    let word = name.replace('-', "_");
    Manifest::refuse_name(name).and_then(|()| kind.refuse_word(&word)).map_err(anyhow::Error::msg)?;
    ensure!(
        Registry::bundled().find(kind, &word).is_err(),
        "a bundled plugin has the {kind} `{word}` already; choose another name"
    );
    Registry::refuse_bundled_name(name)?;
    let folder = Path::new(name);
    ensure!(
        fs::read_dir(folder).map_or(!folder.exists(), |mut entries| entries.next().is_none()),
        "{name} exists already"
    );

    let layout = language.layout();
    let ignored = format!("/*.wasm\n{}", layout.ignored);
    let glue: Vec<String> = layout.glue.iter().map(|(name, _)| format!("`{name}`")).collect();
    let files = [
        (layout.source, layout.source_by_kind[kind as usize]),
        (MANIFEST, by_kind!("shared", "json")[kind as usize]),
        ("example.yaml", by_kind!("shared", "yaml")[kind as usize]),
        ("README.md", template!("shared/README.md")),
        (".gitignore", &ignored),
    ];
    let blanks = [
        ("__SOURCE__", layout.source),
        ("__GLUE__", &glue.join(", ")),
        ("__NEEDS__", layout.needs),
        ("__NAME__", name),
        ("__WORD__", &word),
    ];
    for (file, text) in files.into_iter().chain(layout.package) {
        write(
            folder,
            file,
            &blanks.iter().fold(text.to_owned(), |text, (blank, filling)| text.replace(blank, filling)),
        )?;
    }
    language.complete(folder)
}

fn write(folder: &Path, name: &str, text: &str) -> Result<()> {
    Ok(crate::base::files::save(&folder.join(name), text.as_bytes())?)
}
