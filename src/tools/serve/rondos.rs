//! `ocarina serve`, from loading the rondos to shutting down.

use std::path::PathBuf;
use std::sync::Arc;

use super::announce;
use super::http::{HttpListener, HttpOptions, TOKEN_VARIABLE};
use super::tool::RondoTool;
use super::tool_server::{CallOptions, ToolServer};
use crate::analysis::{ParamSource, VariableSources};
use crate::base::diagnostic::Diagnostic;
use crate::engine::{Cancellation, RunContext, RunOptions, RunStatus, ToolAccess};
use crate::plugin;
use crate::project::{CommandInputs, SuiteJob, load_suite, prepare_suite};
use crate::report::{self, Console, pluralize};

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

    let (tools, diagnostics) = load_tools(&options.paths, &context).await;
    for diagnostic in &diagnostics {
        context.report(diagnostic);
    }
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Ok(RunStatus::Invalid);
    }
    let listener =
        HttpListener::bind_if_wanted(options.http, context.environment.get(TOKEN_VARIABLE)).await?;
    announce(&pluralize(tools.len(), "tool"), listener.as_ref(), console);

    let server = Arc::new(ToolServer::new(tools, options.calls, console.clone()));
    let next_signal = match signals.interrupt.run_until_cancelled(server.clone().serve(listener)).await {
        Some(()) => &signals.interrupt,
        None => &signals.stop,
    };
    server.shut_down(next_signal).await;
    Ok(RunStatus::Passed)
}

async fn load_tools(paths: &[PathBuf], context: &RunContext) -> (Vec<Arc<RondoTool>>, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let rondos = load_suite(paths, context, &mut diagnostics).await;
    let jobs = rondos.into_iter().map(|rondo| SuiteJob { rondo, events: context.events.clone() }).collect();
    let mut tools: Vec<Arc<RondoTool>> = Vec::new();
    for preparation in prepare_suite(jobs, context).await {
        diagnostics.extend(preparation.diagnostics);
        let Some(rondo) = preparation.rondo else { continue };
        // Each call has a sandbox of its own, so the instances that the checks used are not needed again.
        rondo.context.sandbox.clear();
        let tool = RondoTool::new(rondo);
        diagnostics.extend(tools.iter().find_map(|other| other.name_conflict_with(&tool)));
        tools.push(Arc::new(tool));
    }
    (tools, diagnostics)
}
