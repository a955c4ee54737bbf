//! From a server as the rondo writes it to one that can be started.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::evaluate::Evaluator;
use super::scope::{Scope, built_in};
use super::servers::Server;
use super::{Engine, Event, answers};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Reference;
use crate::mcp::{
    Capabilities, ClientCredentials, Endpoint, HttpEndpoint, NamedServers, Revision, ServerArgument,
    ServerCommand, ServerTarget,
};
use crate::syntax::{self, AuthSpec};

impl Engine<'_> {
    pub(super) async fn resolve_servers(
        &self,
        keys: &Scope,
        used: &BTreeSet<usize>,
    ) -> Result<Vec<Server>, Vec<Diagnostic>> {
        let resolver = Resolver {
            values: Evaluator { is_dry: self.stage.options.offline, ..self.evaluator(keys, None) },
            named: OnceLock::new(),
        };
        let mut servers = Vec::new();
        let mut diagnostics = Vec::new();
        for ((index, written), capabilities) in
            self.rondo.servers.iter().enumerate().zip(answers::capabilities(self.rondo))
        {
            let redirect = self
                .stage
                .options
                .redirects
                .iter()
                .rfind(|(name, _)| self.rondo.server_matches_name(written, name));
            let is_used = used.contains(&index);
            let target = if let Some(cassette) = &self.stage.options.replay {
                let deck = cassette.reader_for_rondo(
                    self.rondo.path(),
                    &written.key,
                    self.rondo.servers.len() == 1,
                    &built_in(keys),
                );
                // Whatever roots the server was given, what it made of them is recorded.
                let capabilities = Capabilities { roots: Some([].into()), ..capabilities };
                Ok(ServerTarget {
                    pinned: Some(deck.revision()),
                    capabilities,
                    ..ServerTarget::new(Endpoint::Replay(deck.into()))
                })
            } else if self.stage.options.offline {
                diagnostics.extend(
                    resolver.look_over(written).await.err().filter(|_| is_used && redirect.is_none()),
                );
                Err(Diagnostic::error(Code::InvalidValue, "`--offline` reaches no server"))
            } else {
                let target =
                    resolver.target(written, redirect.map(|(_, words)| words.as_slice()), capabilities).await;
                target.inspect_err(|mistake| diagnostics.extend(is_used.then(|| mistake.clone())))
            };
            servers.push(Server::new(&written.key, target, is_used, self.stage.events));
        }
        if diagnostics.is_empty() { Ok(servers) } else { Err(diagnostics) }
    }
}

struct Resolver<'a> {
    values: Evaluator<'a>,
    /// The config files are read only if a server has a name.
    named: OnceLock<Result<NamedServers, Diagnostic>>,
}

impl Resolver<'_> {
    async fn target(
        &self,
        written: &syntax::ServerSpec,
        redirect: Option<&[String]>,
        capabilities: Capabilities,
    ) -> Result<ServerTarget, Diagnostic> {
        let is_input = |name: &str| !self.values.is_dry && !self.values.scope.contains(name);
        for (template, span) in
            written.templated_values().flat_map(|form| form.templates()).filter(|_| redirect.is_none())
        {
            for placeholder in template.placeholders() {
                if let Reference::Variable { name, .. } = placeholder.reference(|name| !is_input(name))
                    && is_input(name)
                {
                    let unseen = Diagnostic::error(
                        Code::InvalidValue,
                        format!("`{name}` has no value when the server is worked out"),
                    )
                    .at(span);
                    return Err(unseen.help(
                        "a server sees `keys`, `-e` and `env`, and never a data row or a caller's argument",
                    ));
                }
            }
        }
        let mut endpoint = match redirect {
            Some(words) => self.redirected(written, words).await?,
            None => self.endpoint(written).await?,
        };
        endpoint.inherit_environment(self.values.engine.stage.environment);
        let mut target = ServerTarget { capabilities, ..ServerTarget::new(endpoint) };
        if let Some(protocol) = &written.protocol {
            target.pinned = Revision::pin(&self.values.text(protocol).await?)
                .map_err(|mistake| mistake.at(&protocol.span))?;
        }
        if let Some(startup_timeout) = &written.startup_timeout {
            target.startup_timeout = self.values.setting(startup_timeout).await?;
        }
        if let Some(roots) = &written.roots {
            target.capabilities.roots = Some(self.values.roots(roots).await?);
        }
        Ok(target)
    }

    /// Finds what is wrong with a server whatever the environment holds.
    async fn look_over(&self, written: &syntax::ServerSpec) -> Result<(), Diagnostic> {
        match &written.base {
            Some(base) if self.values.knows(base) => {
                let name = self.values.text(base).await?;
                self.named()
                    .and_then(|named| named.ensure_known(&name))
                    .map_err(|mistake| mistake.at(&base.span))
            }
            None if written.templated_values().all(|form| self.values.knows(form)) => {
                self.target(written, None, Capabilities::default()).await.map(drop)
            }
            _ => Ok(()),
        }
    }

    fn named(&self) -> Result<&NamedServers, Diagnostic> {
        self.named
            .get_or_init(|| NamedServers::load(self.values.engine.rondo.folder()))
            .as_ref()
            .map_err(Diagnostic::clone)
    }

    async fn endpoint(&self, written: &syntax::ServerSpec) -> Result<Endpoint, Diagnostic> {
        let base = match &written.base {
            Some(base) => {
                let name = self.values.text(base).await?;
                let found =
                    self.named().and_then(|named| named.find(&name, self.values.engine.stage.environment));
                Some(found.map_err(|mistake| mistake.at(&base.span))?)
            }
            None => None,
        };
        match (&written.url, base) {
            (Some(url), base) => {
                let mut web =
                    HttpEndpoint::new(&self.values.text(url).await?).map_err(|error| error.at(&url.span))?;
                if let Some(Endpoint::Http(base)) = base {
                    self.inherit_credentials(&mut web, *base, written);
                }
                self.web(web, written).await
            }
            (None, Some(Endpoint::Http(web))) if written.command.is_none() => self.web(web, written).await,
            (None, Some(Endpoint::Stdio(launch))) => self.launch(launch, written).await,
            (None, _) => self.launch(ServerCommand::default(), written).await,
        }
    }

    /// A server by its name has settings of its own. What it lacks, it takes from the one that it replaces.
    async fn redirected(
        &self,
        written: &syntax::ServerSpec,
        words: &[String],
    ) -> Result<Endpoint, Diagnostic> {
        let given = ServerArgument::find_with(words, || self.named(), self.values.engine.stage.environment)?;
        let (is_named, mut endpoint) = (given.is_named(), given.endpoint);
        match &mut endpoint {
            Endpoint::Stdio(launch) if !is_named => self.surround(launch, written).await?,
            Endpoint::Http(web) if !web.has_credentials() => match self.endpoint(written).await {
                Ok(Endpoint::Http(usual)) => self.inherit_credentials(web, *usual, written),
                Err(_) if !written.headers.is_empty() || written.auth.is_some() => {
                    self.withhold_credentials(web, written)
                }
                _ => {}
            },
            _ => {}
        }
        Ok(endpoint)
    }

    /// Any header may hold a token, and a token goes only to the origin that it is for.
    fn inherit_credentials(&self, web: &mut HttpEndpoint, from: HttpEndpoint, written: &syntax::ServerSpec) {
        if web.has_origin_of(&from) {
            web.take_credentials_of(from);
        } else if from.has_credentials() {
            self.withhold_credentials(web, written);
        }
    }

    fn withhold_credentials(&self, web: &HttpEndpoint, written: &syntax::ServerSpec) {
        let warning =
            format!("the `headers` and `auth` of this server do not go to {}, in its place", web.address());
        let help = "name that server in .mcp.json with headers of its own, or make `url` a template and set it with `-e`";
        self.values.engine.emit(&Event::Diagnostic(
            &Diagnostic::warning(Code::InvalidValue, warning).at(&written.key.span).help(help),
        ));
    }

    async fn web(
        &self,
        mut web: Box<HttpEndpoint>,
        written: &syntax::ServerSpec,
    ) -> Result<Endpoint, Diagnostic> {
        let env = written.env.first().map(|entry| &entry.value);
        if let Some(misplaced) = written.args.as_ref().or(written.cwd.as_ref()).or(env) {
            let message = "`args`, `env` and `cwd` go with `command`, and this server has a `url`";
            return Err(Diagnostic::error(Code::InvalidValue, message).at(&misplaced.span));
        }
        for header in &written.headers {
            let value = self.values.text(&header.value).await?;
            web.set_header(&header.name, &value).map_err(|error| error.at(&header.name.span))?;
        }
        if let Some(auth) = &written.auth {
            web.set_auth(self.credentials(auth).await?).map_err(|error| error.at(&auth.span))?;
        }
        Ok(Endpoint::Http(web))
    }

    async fn credentials(&self, auth: &AuthSpec) -> Result<ClientCredentials, Diagnostic> {
        let mut scopes = Vec::new();
        if let Some(form) = &auth.scopes {
            let given = self.values.expand(form).await?.into_output();
            for scope in given.elements().unwrap_or_else(|| vec![given]) {
                scopes.extend(scope.text().split_whitespace().map(str::to_owned));
            }
        }
        let (client_id, client_secret) =
            (self.values.text(&auth.client_id).await?, self.values.text(&auth.client_secret).await?);
        Ok(ClientCredentials { client_id, client_secret, scopes })
    }

    async fn launch(
        &self,
        mut launch: ServerCommand,
        written: &syntax::ServerSpec,
    ) -> Result<Endpoint, Diagnostic> {
        let auth = written.auth.as_ref().map(|auth| &auth.span);
        if let Some(misplaced) = written.headers.first().map(|header| &header.name.span).or(auth) {
            return Err(Diagnostic::error(
                Code::InvalidValue,
                "`headers` and `auth` go with `url`, and this server has a `command`",
            )
            .at(misplaced));
        }
        if let Some(command) = &written.command {
            launch.command = self.values.text(command).await?.into();
        }
        if let Some(form) = &written.args {
            let args = self.values.expand(form).await?;
            let not_a_list = || {
                Diagnostic::error(
                    Code::InvalidValue,
                    format!("`args` takes a list, and got {}", args.brief()),
                )
                .at(&form.span)
            };
            let args = args.clone().into_output().elements().ok_or_else(not_a_list)?;
            launch.args = args.iter().map(|arg| arg.text().into_owned()).collect();
        }
        self.surround(&mut launch, written).await?;
        Ok(Endpoint::Stdio(launch))
    }

    async fn surround(
        &self,
        launch: &mut ServerCommand,
        written: &syntax::ServerSpec,
    ) -> Result<(), Diagnostic> {
        if let Some(cwd) = &written.cwd {
            launch.cwd = Some(self.values.text(cwd).await?.into());
        }
        for entry in &written.env {
            launch.env.insert(entry.name.value.clone(), self.values.text(&entry.value).await?);
        }
        Ok(())
    }
}
