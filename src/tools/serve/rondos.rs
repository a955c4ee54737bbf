//! `ocarina serve`, from loading the rondos to shutting down.

use std::path::PathBuf;
use std::sync::Arc;

use super::announce;
use super::http::{HttpListener, HttpOptions, TOKEN_VARIABLE};
use super::tool::RondoTool;
use super::tool_server::{CallOptions, ToolServer};
use crate::analysis::{ParamSource, VariableSources};
use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::engine::{Cancellation, RunContext, RunOptions, RunStatus, ToolAccess};
use crate::plugin;
use crate::project::{
    CommandInputs, LoadedSuite, PreparedProject, PreparedSuite, RunningProjects, StepErrors,
};
use crate::report::{self, Console, pluralize};
use crate::syntax::PARENT_PROJECT_VARIABLE;

pub struct ServeOptions {
    /// Rondos, or folders of them.
    pub paths: Vec<PathBuf>,
    pub inputs: CommandInputs,
    pub tool_access: ToolAccess,
    /// It is `None` for stdio.
    pub http: Option<HttpOptions>,
    pub calls: CallOptions,
}

/// Serves until the client on stdio leaves or the first signal comes. Running calls then get to finish,
/// unless another signal comes.
pub async fn serve_rondos(
    options: ServeOptions,
    console: &Arc<Console>,
    signals: &Cancellation,
) -> Result<RunStatus, Diagnostic> {
    plugin::prefer_optimised_code();
    let events = report::event_sink(console, options.calls.output, Vec::new());
    let run_options = RunOptions {
        variables: VariableSources { params: ParamSource::Caller, ..VariableSources::default() },
        tool_access: options.tool_access,
        ..RunOptions::default()
    };
    // Each call has a cancellation of its own.
    let context = options.inputs.run_context(run_options, &events, &Cancellation::default())?;

    let Some((mut projects, tools)) = load_tools(&options, &context, console).await else {
        return Ok(RunStatus::Invalid);
    };
    let listener =
        HttpListener::bind_if_wanted(options.http, context.environment.get(TOKEN_VARIABLE)).await?;
    // A project whose server is this very command has played its hooks, and they would start another without end.
    let parent = std::env::var_os(PARENT_PROJECT_VARIABLE).map(PathBuf::from);
    let is_parent =
        |project: &mut PreparedProject| Some(files::canonical(project.rondo.rondo().path())) == parent;
    let _kept_for_their_keys: Vec<PreparedProject> = projects.extract_if(.., is_parent).collect();
    for project in &mut projects {
        project.rondo.context.cancellation = signals.clone();
    }
    let running = RunningProjects::start(&mut projects).await;
    if running.is_ready {
        announce(&pluralize(tools.len(), "tool"), listener.as_ref(), console);
        let server = Arc::new(ToolServer::new(tools, options.calls, console.clone()));
        let next_signal = match signals.interrupt.run_until_cancelled(server.clone().serve(listener)).await {
            Some(()) => &signals.interrupt,
            None => &signals.stop,
        };
        server.shut_down(next_signal).await;
    }
    // A signal is the usual way to end a server, so it is no failure.
    let status = running.finish().await;
    Ok(if status == RunStatus::Interrupted { RunStatus::Passed } else { status })
}

/// Reports what is wrong with the rondos. Returns `None` if that is an error.
async fn load_tools(
    options: &ServeOptions,
    context: &RunContext,
    console: &Arc<Console>,
) -> Option<(Vec<PreparedProject>, Vec<Arc<RondoTool>>)> {
    let mut diagnostics = Vec::new();
    let suite = LoadedSuite::load(&options.paths, &options.inputs, context, &mut diagnostics).await;
    for diagnostic in &diagnostics {
        context.report(diagnostic);
    }
    let events = report::hook_events(console, options.calls.output);
    let prepared = PreparedSuite::new(&suite, context, StepErrors::Report, |_| events.clone()).await;
    let (projects, rondos) = prepared.into_valid(context)?;
    let mut is_valid = !diagnostics.iter().any(Diagnostic::is_error);
    let mut tools: Vec<Arc<RondoTool>> = Vec::new();
    for rondo in rondos {
        // Each call has a sandbox of its own, so only the plugins' code is kept, and not their instances.
        rondo.context.warm_up_plugins(&rondo.needs).await;
        rondo.context.sandbox.clear();
        let tool = RondoTool::new(rondo);
        if let Some(conflict) = tools.iter().find_map(|other| other.name_conflict_with(&tool)) {
            context.report(&conflict);
            is_valid = false;
        }
        tools.push(Arc::new(tool));
    }
    is_valid.then_some((projects, tools))
}
