//! From a server as the rondo writes it to one that can be started.

use std::collections::BTreeSet;

use super::Engine;
use super::evaluate::Evaluator;
use super::servers::Server;
use crate::diagnostic::{Diagnostic, Spanned};
use crate::mcp::{Endpoint, Launch, NamedServers, Revision, Target, Web};
use crate::rondo::{self, Form};

impl<'a> Engine<'a> {
    pub(super) async fn resolve_servers(
        &self,
        used: &BTreeSet<usize>,
    ) -> Result<Vec<Server<'a>>, Vec<Diagnostic>> {
        let mut servers = Vec::new();
        let mut mistakes = Vec::new();
        for (index, written) in self.rondo.servers.iter().enumerate() {
            let target = self.evaluator(&self.keys, None).target(written).await;
            mistakes.extend(target.as_ref().err().filter(|_| used.contains(&index)).cloned());
            servers.push(Server::new(written, target));
        }
        if mistakes.is_empty() { Ok(servers) } else { Err(mistakes) }
    }
}

impl Evaluator<'_> {
    async fn target(&self, written: &rondo::Server) -> Result<Target, Diagnostic> {
        let base = match &written.base {
            Some(base) => Some(self.named(base).await.map_err(|mistake| mistake.at(&base.span))?),
            None => None,
        };
        let endpoint = match (&written.url, base) {
            (Some(url), base) => {
                let web = Web::new(&self.text(url).await?)
                    .map_err(|message| Diagnostic::error(message).at(&url.span))?;
                let web = if let Some(Endpoint::Http(base)) = base { web.with_headers_of(base) } else { web };
                self.web(web, written).await?
            }
            (None, Some(Endpoint::Http(web))) if written.command.is_none() => self.web(web, written).await?,
            (None, Some(Endpoint::Stdio(launch))) => self.launch(launch, written).await?,
            (None, _) => self.launch(Launch::default(), written).await?,
        };
        let mut target = Target::new(endpoint);
        if let Some(protocol) = &written.protocol {
            target.pinned =
                Revision::pin(&self.text(protocol).await?).map_err(|mistake| mistake.at(&protocol.span))?;
        }
        if let Some(startup_timeout) = &written.startup_timeout {
            target.startup_timeout = self.setting(startup_timeout).await?;
        }
        Ok(target)
    }

    async fn named(&self, name: &Spanned<Form>) -> Result<Endpoint, Diagnostic> {
        let name = self.text(name).await?;
        NamedServers::load(self.engine.rondo.folder())?.find(&name, self.engine.stage.environment)
    }

    async fn web(&self, mut web: Web, written: &rondo::Server) -> Result<Endpoint, Diagnostic> {
        let env = written.env.first().map(|entry| &entry.value);
        if let Some(misplaced) = written.args.as_ref().or(written.cwd.as_ref()).or(env) {
            let message = "`args`, `env` and `cwd` go with `command`, and this server has a `url`";
            return Err(Diagnostic::error(message).at(&misplaced.span));
        }
        for header in &written.headers {
            let value = self.text(&header.value).await?;
            web.set_header(&header.name, &value)
                .map_err(|message| Diagnostic::error(message).at(&header.name.span))?;
        }
        Ok(Endpoint::Http(web))
    }

    async fn launch(&self, mut launch: Launch, written: &rondo::Server) -> Result<Endpoint, Diagnostic> {
        if let Some(misplaced) = written.headers.first() {
            return Err(Diagnostic::error("`headers` go with `url`, and this server has a `command`")
                .at(&misplaced.name.span));
        }
        if let Some(command) = &written.command {
            launch.command = self.text(command).await?.into();
        }
        if let Some(form) = &written.args {
            let args = self.expand(form).await?;
            let not_a_list =
                || Diagnostic::error(format!("`args` takes a list, and got {}", args.brief())).at(&form.span);
            launch.args = args
                .clone()
                .into_output()
                .elements()
                .ok_or_else(not_a_list)?
                .iter()
                .map(|arg| arg.text().into_owned())
                .collect();
        }
        if let Some(cwd) = &written.cwd {
            launch.cwd = Some(self.text(cwd).await?.into());
        }
        for (name, value) in self.engine.stage.environment.additions() {
            launch.env.entry(name.clone()).or_insert_with(|| value.clone());
        }
        for entry in &written.env {
            launch.env.insert(entry.name.value.clone(), self.text(&entry.value).await?);
        }
        Ok(Endpoint::Stdio(launch))
    }
}
