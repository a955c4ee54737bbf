//! One server's entry in a config file, with its `${variables}`.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use serde_json::Value as Json;

use super::files::ConfigFile;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::{self, Environment};
use crate::base::locations::expand_home;
use crate::mcp::{CallbackAddress, Endpoint, HttpEndpoint, Login, ServerCommand};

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

    pub fn error(&self, problem: &str) -> Diagnostic {
        let message = format!("the server `{}` in {} {problem}", self.name, self.file.path.display());
        Diagnostic::error(Code::InvalidServer, message)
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
        let mut server = ServerCommand::default();
        match &self.json["args"] {
            Json::Null => {}
            Json::Array(args) => {
                for arg in args {
                    server.args.push(expand_home(&self.text("args", arg)?));
                }
            }
            _ => return Err("has `args` that are not a list".into()),
        }
        server.command = self.path("command")?.ok_or("has neither `command` nor `url`")?;
        if let Some(path) = self.path("envFile")? {
            server.env = environment::read_file(&self.file.workspace.join(path)).map_err(unusable)?;
        }
        server.env.extend(self.map("env")?);
        for (name, value) in self.json["env"].as_object().into_iter().flatten() {
            if value.is_null() {
                server.env.remove(name);
                server.unset_env.push(name.clone());
            }
        }
        server.cwd = self.path("cwd")?;
        if self.file.is_vs_code() {
            let folder = self.file.workspace.join(server.cwd.unwrap_or_default());
            server.cwd = Some(folder).filter(|folder| !folder.as_os_str().is_empty());
        }
        Ok(server)
    }

    /// The settings under `oauth`.
    pub fn login(&self) -> Result<Login, EntryProblem> {
        let oauth = ConfigEntry { json: &self.json["oauth"], ..*self };
        let mut login = Login {
            client_id: oauth.field("clientId")?,
            client_secret: oauth.field("clientSecret")?,
            ..Login::default()
        };
        if let Some(port) = oauth.field("callbackPort")? {
            let port = port.parse().map_err(|_| "has a `callbackPort` that is not a port number")?;
            login.callback = CallbackAddress::Localhost(port);
        }
        let scopes = match &oauth.json["scopes"] {
            Json::Null => &[],
            Json::Array(scopes) => scopes.as_slice(),
            scopes => std::slice::from_ref(scopes),
        };
        for scope in scopes {
            login.scopes.extend(oauth.text("scopes", scope)?.split_whitespace().map(str::to_owned));
        }
        Ok(login)
    }

    fn path(&self, key: &str) -> Result<Option<PathBuf>, EntryProblem> {
        Ok(self.field(key)?.map(|path| expand_home(&path).into()))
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
        // mcp-remote has a header in `args` read a variable that the entry itself sets.
        if self.environment.get_or(name, None).is_none() && !self.json["env"][name].is_null() {
            // Without `env`, a variable that names itself is an error and not an endless loop.
            let without_env = ConfigEntry { json: &Json::Null, ..*self };
            return without_env.text(name, &self.json["env"][name]);
        }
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
