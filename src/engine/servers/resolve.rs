//! From the servers as a rondo writes them to targets that can be started.

use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

use super::RondoServer;
use super::capabilities::{capabilities_by_server, parse_roots};
use crate::analysis::{Program, VariableSources};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::{Reference, Variables};
use crate::engine::evaluate::{Evaluator, UnsetVariables, built_in_values};
use crate::engine::{RunContext, RunMode, ServerRedirect};
use crate::mcp::{Capabilities, Cassette, Endpoint, NamedServers, Revision, ServerTarget};
use crate::syntax::ServerSpec;

pub struct ServerResolver<'a> {
    pub evaluator: Evaluator<'a>,
    /// The servers in config files such as `.mcp.json`. They are read only if a name is used.
    named_servers: OnceLock<Result<NamedServers, Diagnostic>>,
}

/// `used` has the indexes of the servers that steps use. Only errors in those are returned.
pub async fn resolve_servers(
    program: &Program,
    context: &RunContext,
    variables: &Variables,
    used: &BTreeSet<usize>,
) -> Result<Vec<RondoServer>, Vec<Diagnostic>> {
    let options = &context.options;
    let unset_variables =
        if options.mode.is_offline() { UnsetVariables::KeepAsTemplate } else { UnsetVariables::Fail };
    let resolver = ServerResolver {
        evaluator: Evaluator { unset_variables, ..Evaluator::new(program, context, variables) },
        named_servers: OnceLock::new(),
    };
    let rondo = &program.rondo;
    let mut servers = Vec::new();
    let mut errors = Vec::new();
    for (index, (spec, capabilities)) in rondo.servers.iter().zip(capabilities_by_server(program)).enumerate()
    {
        let redirect =
            options.redirects.iter().rfind(|redirect| rondo.server_matches_name(spec, &redirect.name));
        let is_used = used.contains(&index);
        let target = match &options.mode {
            RunMode::Live | RunMode::DryRun => {
                let target = resolver.target(spec, redirect, capabilities).await;
                if is_used && let Err(error) = &target {
                    errors.push(error.clone());
                }
                target
            }
            RunMode::Replay(cassette) => Ok(resolver.replay_target(spec, cassette, capabilities)),
            RunMode::Offline => {
                if is_used
                    && redirect.is_none()
                    && let Err(error) = resolver.check_offline(spec).await
                {
                    errors.push(error);
                }
                Err(Diagnostic::error(Code::Usage, "`--offline` reaches no server"))
            }
        };
        servers.push(RondoServer::new(&spec.key, target, is_used, &context.events));
    }
    if errors.is_empty() { Ok(servers) } else { Err(errors) }
}

/// Whether a server's settings read a column of the data, directly or through keys.
pub fn servers_read_a_column(program: &Program, sources: &VariableSources) -> bool {
    let rondo = &program.rondo;
    let is_column = |name: &str| sources.columns.iter().any(|column| column == name);
    let key_named = |name: &str| rondo.keys.iter().find(|key| *key.name == name);
    let mut unvisited: Vec<_> = rondo.servers.iter().flat_map(ServerSpec::templated_values).collect();
    let mut seen = HashSet::new();
    while let Some(value) = unvisited.pop() {
        for placeholder in value.templates().into_iter().flat_map(|(template, _)| template.placeholders()) {
            let reference = placeholder.reference(|name| is_column(name) || key_named(name).is_some());
            let Reference::Variable { name, .. } = reference else { continue };
            if !seen.insert(name) || sources.command_line.iter().any(|(overridden, _)| overridden == name) {
                continue;
            }
            if is_column(name) {
                return true;
            }
            unvisited.extend(key_named(name).map(|key| &key.value));
        }
    }
    false
}

impl ServerResolver<'_> {
    async fn target(
        &self,
        spec: &ServerSpec,
        redirect: Option<&ServerRedirect>,
        capabilities: Capabilities,
    ) -> Result<ServerTarget, Diagnostic> {
        let evaluator = &self.evaluator;
        let mut endpoint = match redirect {
            Some(redirect) => self.redirected_endpoint(spec, &redirect.target).await?,
            None => {
                self.ensure_no_run_inputs(spec)?;
                self.endpoint(spec).await?
            }
        };
        endpoint.inherit_environment(&evaluator.context.environment);
        let tool_list_refresh = evaluator.context.options.tool_list_refresh;
        let mut target = ServerTarget { capabilities, tool_list_refresh, ..ServerTarget::new(endpoint) };
        if let Some(protocol) = &spec.protocol {
            target.pinned =
                Revision::pin(&evaluator.text(protocol).await?).map_err(|error| error.at(&protocol.span))?;
        }
        if let Some(startup_timeout) = &spec.startup_timeout {
            target.startup_timeout = evaluator.setting(startup_timeout).await?;
        }
        if let Some(roots) = &spec.roots {
            let value = evaluator.expand(roots).await?.into_output();
            target.capabilities.roots = Some(parse_roots(value).map_err(|error| error.at(&roots.span))?);
        }
        Ok(target)
    }

    /// Runs share a server, so its settings cannot use a variable that differs between them.
    fn ensure_no_run_inputs(&self, spec: &ServerSpec) -> Result<(), Diagnostic> {
        if self.evaluator.unset_variables == UnsetVariables::KeepAsTemplate {
            return Ok(());
        }
        for (template, span) in spec.templated_values().flat_map(|value| value.templates()) {
            for placeholder in template.placeholders() {
                if let Reference::Variable { name, .. } = self.evaluator.reference(placeholder)
                    && !self.evaluator.variables.contains(name)
                {
                    let message = format!("`{name}` has no value when the server is worked out");
                    let help =
                        "a server sees `keys`, `-e`, `env` and a data row, and never a caller's argument";
                    return Err(Diagnostic::error(Code::UndefinedVariable, message).at(span).help(help));
                }
            }
        }
        Ok(())
    }

    fn replay_target(
        &self,
        spec: &ServerSpec,
        cassette: &Cassette,
        capabilities: Capabilities,
    ) -> ServerTarget {
        let rondo = &self.evaluator.program.rondo;
        if let Some(warning) = cassette.other_rondo_warning(rondo.path()) {
            self.evaluator.context.report(&warning);
        }
        let built_ins = built_in_values(self.evaluator.variables);
        let reader = cassette.reader_for_rondo(rondo.path(), &spec.key, rondo.servers.len() == 1, &built_ins);
        ServerTarget {
            pinned: Some(reader.revision()),
            // The server's replies are recorded, so it does not matter which roots it is told about.
            capabilities: Capabilities { roots: Some([].into()), ..capabilities },
            ..ServerTarget::new(Endpoint::Replay(reader.into()))
        }
    }

    /// Finds the errors in a server that do not depend on the environment.
    async fn check_offline(&self, spec: &ServerSpec) -> Result<(), Diagnostic> {
        let evaluator = &self.evaluator;
        match &spec.base {
            Some(base) if evaluator.can_expand(base) => {
                let name = evaluator.text(base).await?;
                self.named_servers()
                    .and_then(|named| named.ensure_known(&name))
                    .map_err(|error| error.at(&base.span))?;
            }
            None if spec.templated_values().all(|value| evaluator.can_expand(value)) => {
                self.target(spec, None, Capabilities::default()).await?;
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn named_servers(&self) -> Result<&NamedServers, Diagnostic> {
        let loaded =
            self.named_servers.get_or_init(|| NamedServers::load(self.evaluator.program.rondo.folder()));
        loaded.as_ref().map_err(Diagnostic::clone)
    }
}
