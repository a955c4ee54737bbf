use std::collections::HashSet;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use jsonc_parser::ParseOptions;
use serde_json::{Map, Value as Json};

use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::base::folders;

const OURS: &str = ".mcp.json";
const CURSOR: &str = ".cursor/mcp.json";
const IN_A_PROJECT: [&str; 3] = [OURS, ".vscode/mcp.json", CURSOR];

pub struct ConfigFile {
    pub path: PathBuf,
    /// What `${workspaceFolder}` stands for.
    pub workspace: PathBuf,
    pub servers: Map<String, Json>,
    /// What VS Code would prompt for.
    pub inputs: Vec<Json>,
}

impl ConfigFile {
    /// Those that exist, in the order of their precedence.
    pub fn all(rondo_folder: &Path) -> impl Iterator<Item = Result<Self, Diagnostic>> {
        let folders: Vec<PathBuf> =
            [PathBuf::new()].into_iter().chain(folders::upward(rondo_folder)).collect();
        let in_project = IN_A_PROJECT
            .map(|name| folders.iter().map(|folder| (folder.join(name), folder.clone())).collect::<Vec<_>>());
        let in_home = std::env::home_dir().into_iter().flat_map(|home| [home.join(OURS), home.join(CURSOR)]);
        let users = in_home.chain(claude_desktop()).map(|path| (path, PathBuf::new()));
        let mut seen = HashSet::new();
        let places = in_project.into_iter().flatten().chain(users);
        places
            .filter(move |(path, _)| path.canonicalize().is_ok_and(|identity| seen.insert(identity)))
            .map(|(path, workspace)| Self::read(path, workspace))
    }

    fn read(path: PathBuf, workspace: PathBuf) -> Result<Self, Diagnostic> {
        let source = Source::read(&path)?;
        let document: Json = jsonc_parser::parse_to_serde_value(&source.text, &ParseOptions::default())
            .map_err(|error| {
                let place = format!("{}:{}:{}", path.display(), error.line_display(), error.column_display());
                // The line is not shown, as these files hold tokens.
                Diagnostic::error(
                    Code::InvalidServer,
                    format!("{place}: this is not valid JSON: {}", error.kind()),
                )
            })?;
        let no_map = || {
            Diagnostic::error(
                Code::InvalidServer,
                format!("{} has no map under `mcpServers` or `servers`", path.display()),
            )
        };
        let mut servers = Map::new();
        for listed in ["servers", "mcpServers"].into_iter().filter_map(|key| document.get(key)) {
            servers.extend(listed.as_object().ok_or_else(no_map)?.clone());
        }
        // The hosts' own files hold other settings too, and often no server at all.
        let is_misplaced = |(key, _): (&String, _)| {
            path.ends_with(OURS) && !matches!(key.as_str(), "servers" | "mcpServers" | "$schema")
        };
        let is_fine = document
            .as_object()
            .map_or(document.is_null(), |keys| !servers.is_empty() || !keys.iter().any(is_misplaced));
        if !is_fine {
            return Err(no_map());
        }
        Ok(Self {
            inputs: document["inputs"].as_array().cloned().unwrap_or_default(),
            path,
            workspace,
            servers,
        })
    }
}

fn claude_desktop() -> Option<PathBuf> {
    let native = etcetera::base_strategy::choose_native_strategy().ok()?;
    let folder = if cfg!(target_os = "macos") { native.data_dir() } else { native.config_dir() };
    Some(folder.join("Claude/claude_desktop_config.json"))
}
