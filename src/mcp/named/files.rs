//! Finding and reading the config files of MCP hosts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use jsonc_parser::ParseOptions;
use serde_json::{Map, Value as Json};

use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::base::locations;

const MCP_JSON: &str = ".mcp.json";
const VS_CODE_FILE: &str = ".vscode/mcp.json";
const CURSOR_FILE: &str = ".cursor/mcp.json";
/// Hosts disagree on the key that the servers are under.
const SERVER_KEYS: [&str; 2] = ["servers", "mcpServers"];

pub struct ConfigFile {
    pub path: PathBuf,
    /// What `${workspaceFolder}` stands for.
    pub workspace: PathBuf,
    pub servers: Map<String, Json>,
    /// The declarations of the values that VS Code would prompt for.
    pub inputs: Vec<Json>,
}

impl ConfigFile {
    /// Reads the files that exist, in order of precedence.
    pub fn read_all(rondo_folder: &Path) -> Vec<Result<Self, Diagnostic>> {
        let mut seen = HashSet::new();
        let mut files = Vec::new();
        for (path, workspace) in candidates(rondo_folder) {
            if let Ok(canonical_path) = path.canonicalize()
                && seen.insert(canonical_path)
            {
                files.push(Self::read(path, workspace));
            }
        }
        files
    }

    /// VS Code starts its servers in the workspace.
    pub fn is_vs_code(&self) -> bool {
        self.path.ends_with(VS_CODE_FILE)
    }

    fn read(path: PathBuf, workspace: PathBuf) -> Result<Self, Diagnostic> {
        let source = Source::read(&path)?;
        let document: Json = jsonc_parser::parse_to_serde_value(&source.text, &ParseOptions::default())
            .map_err(|error| {
                let place = format!("{}:{}:{}", path.display(), error.line_display(), error.column_display());
                // The line is not shown, because these files hold tokens.
                Diagnostic::error(
                    Code::InvalidServer,
                    format!("{place}: this is not valid JSON: {}", error.kind()),
                )
            })?;
        let Some(servers) = servers_in(&document, &path) else {
            let message = format!("{} has no map under `mcpServers` or `servers`", path.display());
            return Err(Diagnostic::error(Code::InvalidServer, message));
        };
        Ok(Self {
            inputs: document["inputs"].as_array().cloned().unwrap_or_default(),
            path,
            workspace,
            servers,
        })
    }
}

/// Returns `None` if the document has the wrong shape. An empty file has no servers.
fn servers_in(document: &Json, path: &Path) -> Option<Map<String, Json>> {
    let mut servers = Map::new();
    if document.is_null() {
        return Some(servers);
    }
    let top_level = document.as_object()?;
    for key in SERVER_KEYS {
        if let Some(listed) = top_level.get(key) {
            servers.extend(listed.as_object()?.clone());
        }
    }
    // A host's own file may hold only other settings, but a `.mcp.json` may have its servers at the top.
    if path.ends_with(MCP_JSON) && SERVER_KEYS.iter().all(|key| !top_level.contains_key(*key)) {
        for (name, entry) in top_level {
            if is_server(entry) {
                servers.insert(name.clone(), entry.clone());
            } else if entry.as_object().is_some_and(|map| map.values().any(is_server)) {
                // These are servers under a misspelt key.
                return None;
            }
        }
    }
    Some(servers)
}

fn is_server(entry: &Json) -> bool {
    entry["command"].is_string() || entry["url"].is_string()
}

/// Where config files may be, each with its workspace folder. An empty path is the working directory.
pub fn candidates(rondo_folder: &Path) -> Vec<(PathBuf, PathBuf)> {
    let mut project_folders = vec![PathBuf::new()];
    project_folders.extend(locations::upward(rondo_folder));
    project_folders.extend(locations::project_folders(rondo_folder));
    let mut candidates = Vec::new();
    for name in [MCP_JSON, VS_CODE_FILE, CURSOR_FILE] {
        for folder in &project_folders {
            candidates.push((folder.join(name), folder.clone()));
        }
    }
    if let Some(home) = std::env::home_dir() {
        candidates.push((home.join(MCP_JSON), PathBuf::new()));
        candidates.push((home.join(CURSOR_FILE), PathBuf::new()));
    }
    if let Some(path) = claude_desktop_file() {
        candidates.push((path, PathBuf::new()));
    }
    candidates
}

fn claude_desktop_file() -> Option<PathBuf> {
    let native = etcetera::base_strategy::choose_native_strategy().ok()?;
    let folder = if cfg!(target_os = "macos") { native.data_dir() } else { native.config_dir() };
    Some(folder.join("Claude/claude_desktop_config.json"))
}
