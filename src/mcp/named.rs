//! Servers by name, from the config files that MCP hosts share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jsonc_parser::ParseOptions;
use serde_json::Value as Json;

use super::{Endpoint, Launch, Web};
use crate::diagnostic::{Diagnostic, Source, nearest};
use crate::environment::Environment;
use crate::folders;

const FILE_NAME: &str = ".mcp.json";
const DEMO: &str = "demo";

pub struct NamedServers {
    /// The nearest first.
    files: Vec<ConfigFile>,
}

struct ConfigFile {
    source: Arc<Source>,
    servers: serde_json::Map<String, Json>,
}

impl NamedServers {
    pub fn load(rondo_folder: &Path) -> Result<Self, Diagnostic> {
        let mut paths: Vec<PathBuf> = Vec::new();
        for folder in
            [PathBuf::new()].into_iter().chain(folders::upward(rondo_folder)).chain(std::env::home_dir())
        {
            let path = folder.join(FILE_NAME);
            if path.exists() && !paths.iter().any(|seen| seen.canonicalize().ok() == path.canonicalize().ok())
            {
                paths.push(path);
            }
        }
        Ok(Self { files: paths.iter().map(|path| ConfigFile::read(path)).collect::<Result<_, _>>()? })
    }

    pub fn has(&self, name: &str) -> bool {
        name == DEMO || self.files.iter().any(|file| file.servers.contains_key(name))
    }

    pub fn find(&self, name: &str, environment: &Environment) -> Result<Endpoint, Diagnostic> {
        match self.files.iter().find_map(|file| Some((file, file.servers.get(name)?))) {
            Some((file, entry)) => Entry { file, entry, environment }.endpoint().map_err(|cause| {
                Diagnostic::error(format!("the server `{name}` in {} {cause}", file.source.path.display()))
            }),
            None if name == DEMO => demo(),
            None => Err(self.unknown(name)),
        }
    }

    fn unknown(&self, name: &str) -> Diagnostic {
        let mut unknown = Diagnostic::error(format!("no server is named `{name}`"));
        let names = self.files.iter().flat_map(|file| file.servers.keys().map(String::as_str));
        if let Some(nearest) = nearest(name, names.chain([DEMO])) {
            unknown = unknown.help(format!("did you mean `{nearest}`?"));
        } else if name.contains([' ', '/']) {
            unknown =
                unknown.help("a command is written `{command: …, args: […]}`, and an address `{url: …}`");
        }
        for file in &self.files {
            let names: Vec<&str> = file.servers.keys().map(String::as_str).collect();
            unknown =
                unknown.note("known", format!("{} (in {})", names.join(", "), file.source.path.display()));
        }
        let found = if self.files.is_empty() { format!("; no {FILE_NAME} was found") } else { String::new() };
        unknown.note("known", format!("{DEMO} (built in){found}"))
    }
}

fn demo() -> Result<Endpoint, Diagnostic> {
    let command = std::env::current_exe()
        .map_err(|error| Diagnostic::error(format!("cannot find Ocarina's own program: {error}")))?;
    Ok(Endpoint::Stdio(Launch { command, args: vec![DEMO.to_owned()], ..Launch::default() }))
}

impl ConfigFile {
    fn read(path: &Path) -> Result<Self, Diagnostic> {
        let source = Source::read(path)?;
        let document: Json = jsonc_parser::parse_to_serde_value(&source.text, &ParseOptions::default())
            .map_err(|error| {
                let place = format!("{}:{}:{}", path.display(), error.line_display(), error.column_display());
                // The line is not shown, as these files hold tokens.
                Diagnostic::error(format!("{place}: this is not valid JSON: {}", error.kind()))
            })?;
        let servers = match document.get("mcpServers").or_else(|| document.get("servers")) {
            Some(Json::Object(servers)) => servers.clone(),
            None if document.is_null() || document == serde_json::json!({}) => serde_json::Map::new(),
            _ => {
                return Err(Diagnostic::error(format!(
                    "{} has no map under `mcpServers` or `servers`",
                    path.display()
                )));
            }
        };
        Ok(Self { source, servers })
    }
}

/// One server in a file. Its errors complete "the server X in FILE …".
struct Entry<'a> {
    file: &'a ConfigFile,
    entry: &'a Json,
    environment: &'a Environment,
}

impl Entry<'_> {
    fn endpoint(&self) -> Result<Endpoint, String> {
        if self.entry["type"] == "sse" {
            return Err(
                "uses the old HTTP+SSE transport, which this version of Ocarina does not support".into()
            );
        }
        if let Some(url) = self.field("url")? {
            let unusable = |cause| format!("cannot be used: {cause}");
            let mut web = Web::new(&url).map_err(unusable)?;
            for (name, value) in self.map("headers")? {
                web.set_header(&name, &value).map_err(unusable)?;
            }
            return Ok(Endpoint::Http(web));
        }
        let args = match &self.entry["args"] {
            Json::Null => Vec::new(),
            Json::Array(args) => args.iter().map(|arg| self.text("args", arg)).collect::<Result<_, _>>()?,
            _ => return Err("has `args` that are not a list".into()),
        };
        let command = self.field("command")?.ok_or("has neither `command` nor `url`")?.into();
        Ok(Endpoint::Stdio(Launch {
            command,
            args,
            env: self.map("env")?,
            cwd: self.field("cwd")?.map(PathBuf::from),
        }))
    }

    fn field(&self, key: &str) -> Result<Option<String>, String> {
        self.entry.get(key).filter(|value| !value.is_null()).map(|value| self.text(key, value)).transpose()
    }

    fn map(&self, key: &str) -> Result<BTreeMap<String, String>, String> {
        match &self.entry[key] {
            Json::Null => Ok(BTreeMap::new()),
            Json::Object(map) => {
                map.iter().map(|(name, value)| Ok((name.clone(), self.text(name, value)?))).collect()
            }
            _ => Err(format!("has `{key}` that is not a map")),
        }
    }

    fn text(&self, key: &str, value: &Json) -> Result<String, String> {
        match value {
            Json::String(text) => self.substitute(text),
            Json::Number(_) | Json::Bool(_) => Ok(value.to_string()),
            _ => Err(format!("has something other than text under `{key}`")),
        }
    }

    fn substitute(&self, text: &str) -> Result<String, String> {
        let mut done = String::new();
        let mut rest = text;
        while let Some((before, (reference, after))) =
            rest.split_once("${").and_then(|(before, inside)| Some((before, inside.split_once('}')?)))
        {
            done.push_str(before);
            done.push_str(&self.variable(reference)?);
            rest = after;
        }
        Ok(done + rest)
    }

    fn variable(&self, reference: &str) -> Result<String, String> {
        if reference == "workspaceFolder" {
            let folder = Path::new(".").join(self.file.source.folder()).canonicalize();
            return folder
                .map(|folder| folder.display().to_string())
                .map_err(|error| format!("cannot be used: {error}"));
        }
        let (name, fallback) =
            reference.split_once(":-").map_or((reference, None), |(name, text)| (name, Some(text)));
        let name = name.strip_prefix("env:").unwrap_or(name);
        self.environment
            .get_or(name, fallback)
            .ok_or_else(|| format!("needs the environment variable `{name}`, which is not set"))
    }
}
