use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use serde_json::Value as Json;

use super::files::ConfigFile;
use crate::base::environment::{self, Environment};
use crate::mcp::{Endpoint, HttpEndpoint, ServerCommand};

/// One server in a file. Its errors complete "the server X in FILE …".
pub struct Entry<'a> {
    pub name: &'a str,
    pub file: &'a ConfigFile,
    pub entry: &'a Json,
    pub environment: &'a Environment,
}

impl Entry<'_> {
    pub fn endpoint(&self) -> Result<Endpoint, String> {
        let unusable = |cause: crate::base::diagnostic::Diagnostic| format!("cannot be used: {cause}");
        if let Some(url) = self.field("url")? {
            let mut web = HttpEndpoint::new(&url).map_err(unusable)?;
            (web.name, web.is_old_sse) = (Some(self.name.to_owned()), self.entry["type"] == "sse");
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
        let from_file =
            self.field("envFile")?.map(|path| environment::read_file(&self.file.workspace.join(path)));
        let mut env = from_file.transpose().map_err(unusable)?.unwrap_or_default();
        env.extend(self.map("env")?);
        Ok(Endpoint::Stdio(ServerCommand { command, args, env, cwd: self.field("cwd")?.map(PathBuf::from) }))
    }

    fn field(&self, key: &str) -> Result<Option<String>, String> {
        self.entry.get(key).filter(|value| !value.is_null()).map(|value| self.text(key, value)).transpose()
    }

    fn map(&self, key: &str) -> Result<BTreeMap<String, String>, String> {
        match &self.entry[key] {
            Json::Null => Ok(BTreeMap::new()),
            Json::Object(map) => {
                let set = map.iter().filter(|(_, value)| !value.is_null());
                set.map(|(name, value)| Ok((name.clone(), self.text(name, value)?))).collect()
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
        let workspace = || Path::new(".").join(&self.file.workspace).canonicalize().ok();
        let path = match reference {
            "workspaceFolder" | "workspaceRoot" => workspace(),
            "workspaceFolderBasename" => workspace().and_then(|folder| folder.file_name().map(PathBuf::from)),
            "userHome" => std::env::home_dir(),
            "pathSeparator" | "/" => Some(MAIN_SEPARATOR_STR.into()),
            _ => {
                return reference
                    .strip_prefix("input:")
                    .map_or_else(|| self.environment_variable(reference), |id| self.input(id));
            }
        };
        path.map(|path| path.display().to_string())
            .ok_or_else(|| format!("needs `${{{reference}}}`, which there is none of"))
    }

    fn environment_variable(&self, reference: &str) -> Result<String, String> {
        let (name, fallback) =
            reference.split_once(":-").map_or((reference, None), |(name, text)| (name, Some(text)));
        let name = name.strip_prefix("env:").unwrap_or(name);
        self.environment
            .get_or(name, fallback)
            .ok_or_else(|| format!("needs the environment variable `{name}`, which is not set"))
    }

    /// Nothing prompts, so an environment variable stands in for the person.
    fn input(&self, id: &str) -> Result<String, String> {
        let name = id.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let default = self
            .file
            .inputs
            .iter()
            .find(|input| input["id"] == id)
            .and_then(|input| input["default"].as_str());
        self.environment.get_or(&name, default).ok_or_else(|| {
            format!(
                "needs `${{input:{id}}}`, which VS Code prompts for; set the environment variable `{name}`"
            )
        })
    }
}
