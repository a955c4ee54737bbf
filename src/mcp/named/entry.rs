//! One server's entry in a config file, with its `${variables}`.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use serde_json::Value as Json;

use super::files::ConfigFile;
use crate::base::diagnostic::Diagnostic;
use crate::base::environment::{self, Environment};
use crate::mcp::{Endpoint, HttpEndpoint, ServerCommand};

/// It completes the sentence "the server X in FILE …".
type EntryProblem = String;

pub struct ConfigEntry<'a> {
    pub name: &'a str,
    pub file: &'a ConfigFile,
    pub json: &'a Json,
    pub environment: &'a Environment,
}

impl ConfigEntry<'_> {
    pub fn endpoint(&self) -> Result<Endpoint, EntryProblem> {
        match self.field("url")? {
            Some(url) => self.http_endpoint(&url).map(Endpoint::Http),
            None => self.command().map(Endpoint::Stdio),
        }
    }

    fn http_endpoint(&self, url: &str) -> Result<Box<HttpEndpoint>, EntryProblem> {
        let mut endpoint = HttpEndpoint::new(url).map_err(unusable)?;
        endpoint.name = Some(self.name.to_owned());
        endpoint.is_legacy_sse = self.json["type"] == "sse";
        for (name, value) in self.map("headers")? {
            endpoint.set_header(&name, &value).map_err(unusable)?;
        }
        Ok(endpoint)
    }

    fn command(&self) -> Result<ServerCommand, EntryProblem> {
        let args = match &self.json["args"] {
            Json::Null => Vec::new(),
            Json::Array(args) => args.iter().map(|arg| self.text("args", arg)).collect::<Result<_, _>>()?,
            _ => return Err("has `args` that are not a list".into()),
        };
        let command = self.field("command")?.ok_or("has neither `command` nor `url`")?.into();
        let mut env = match self.field("envFile")? {
            Some(path) => environment::read_file(&self.file.workspace.join(path)).map_err(unusable)?,
            None => BTreeMap::new(),
        };
        env.extend(self.map("env")?);
        Ok(ServerCommand { command, args, env, cwd: self.field("cwd")?.map(PathBuf::from) })
    }

    fn field(&self, key: &str) -> Result<Option<String>, EntryProblem> {
        match &self.json[key] {
            Json::Null => Ok(None),
            value => self.text(key, value).map(Some),
        }
    }

    fn map(&self, key: &str) -> Result<BTreeMap<String, String>, EntryProblem> {
        match &self.json[key] {
            Json::Null => Ok(BTreeMap::new()),
            Json::Object(map) => {
                let with_values = map.iter().filter(|(_, value)| !value.is_null());
                with_values.map(|(name, value)| Ok((name.clone(), self.text(name, value)?))).collect()
            }
            _ => Err(format!("has `{key}` that is not a map")),
        }
    }

    fn text(&self, key: &str, value: &Json) -> Result<String, EntryProblem> {
        match value {
            Json::String(text) => self.expand_variables(text),
            Json::Number(_) | Json::Bool(_) => Ok(value.to_string()),
            _ => Err(format!("has something other than text under `{key}`")),
        }
    }

    fn expand_variables(&self, text: &str) -> Result<String, EntryProblem> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after_opening)) = rest.split_once("${")
            && let Some((reference, after)) = after_opening.split_once('}')
        {
            expanded.push_str(before);
            expanded.push_str(&self.variable(reference)?);
            rest = after;
        }
        Ok(expanded + rest)
    }

    /// The value of `${reference}`.
    fn variable(&self, reference: &str) -> Result<String, EntryProblem> {
        if let Some(id) = reference.strip_prefix("input:") {
            return self.input(id);
        }
        let workspace = || Path::new(".").join(&self.file.workspace).canonicalize().ok();
        let path = match reference {
            "workspaceFolder" | "workspaceRoot" => workspace(),
            "workspaceFolderBasename" => workspace().and_then(|folder| folder.file_name().map(PathBuf::from)),
            "userHome" => std::env::home_dir(),
            "pathSeparator" | "/" => Some(MAIN_SEPARATOR_STR.into()),
            _ => return self.environment_variable(reference),
        };
        match path {
            Some(path) => Ok(path.display().to_string()),
            None => Err(format!("needs `${{{reference}}}`, which there is none of")),
        }
    }

    /// The value of `${NAME}`, `${env:NAME}` or `${NAME:-fallback}`.
    fn environment_variable(&self, reference: &str) -> Result<String, EntryProblem> {
        let (name, fallback) = match reference.split_once(":-") {
            Some((name, fallback)) => (name, Some(fallback)),
            None => (reference, None),
        };
        let name = name.strip_prefix("env:").unwrap_or(name);
        self.environment
            .get_or(name, fallback)
            .ok_or_else(|| format!("needs the environment variable `{name}`, which is not set"))
    }

    /// The value of `${input:id}`. VS Code would prompt for it, and Ocarina reads an environment variable.
    fn input(&self, id: &str) -> Result<String, EntryProblem> {
        let name = id.to_uppercase().replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        let declaration = self.file.inputs.iter().find(|input| input["id"] == id);
        let default = declaration.and_then(|input| input["default"].as_str());
        self.environment.get_or(&name, default).ok_or_else(|| {
            format!(
                "needs `${{input:{id}}}`, which VS Code prompts for; set the environment variable `{name}`"
            )
        })
    }
}

fn unusable(cause: Diagnostic) -> EntryProblem {
    format!("cannot be used: {cause}")
}
