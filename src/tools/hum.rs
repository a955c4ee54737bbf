//! `ocarina hum`: one tool call, played as a rondo with one step.

use std::sync::Arc;

use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::base::environment::Environment;
use crate::base::sync::lock;
use crate::base::value::{Fields, Value};
use crate::engine::{
    Cancellation, Event, EventSink, RunContext, RunOptions, RunStatus, RunSummary, ServerRedirect,
};
use crate::project::{
    CommandInputs, LoadedRondo, LoadedSuite, RunPolicy, SuiteRunner, find_server, split_assignment,
};
use crate::report::{self, Console, HumReport, LastOutput, OutputFormat, OutputOptions, Report, Transcriber};
use crate::syntax::{Action, Call, CallKind, DEFAULT_SERVER, Rondo, Step, TemplatedValue};

pub const HUM_USAGE: &str = "ocarina hum [OPTIONS] SERVER... -- TOOL [NAME=VALUE]...";

pub struct HumOptions {
    /// The server, then `--`, then the tool and its arguments.
    pub words: Vec<String>,
    pub inputs: CommandInputs,
    pub format: OutputFormat,
    pub output: OutputOptions,
}

pub async fn hum(options: &HumOptions, console: &Arc<Console>, cancellation: &Cancellation) -> RunStatus {
    let transcript = Arc::default();
    let last_output = LastOutput::default();
    let reports: Vec<Box<dyn Report>> = match options.format {
        OutputFormat::Json => vec![Box::new(Transcriber::new(&transcript)), Box::new(last_output.clone())],
        OutputFormat::Text => vec![Box::new(HumReport { verbosity: options.output.verbosity })],
    };
    let events = report::event_sink(console, options.output, reports);
    let summary = call_tool(options, &events, cancellation).await.unwrap_or_else(|error| {
        events(&Event::Diagnostic(&error));
        RunSummary::of(RunStatus::Invalid)
    });
    let mut transcript = lock(&transcript);
    transcript.summary = summary;
    if options.format == OutputFormat::Json {
        console.out(&report::json_report(&transcript, lock(&last_output.0).as_ref()));
    }
    transcript.summary.status
}

async fn call_tool(
    options: &HumOptions,
    events: &EventSink,
    cancellation: &Cancellation,
) -> Result<RunSummary, Diagnostic> {
    let words = &options.words;
    // The last `--` counts, since the server's own command may have one too.
    let separator = words.iter().rposition(|word| word == "--");
    let Some((server @ [_, ..], [_, tool, assignments @ ..])) = separator.map(|index| words.split_at(index))
    else {
        return Err(usage_error("give the server, then `--`, then the tool".to_owned()));
    };
    let step = tool_step(tool, assignments)?;
    let found = find_server(server, &options.inputs, events).await?;
    let redirect = ServerRedirect {
        name: DEFAULT_SERVER.to_owned(),
        target: server.to_vec(),
        resolved: Some(found.target),
    };
    let options = RunOptions { redirects: vec![redirect], ..RunOptions::default() };
    let context = RunContext::new(options, Environment::default(), events.clone(), cancellation.clone());

    let suite = LoadedSuite::of(LoadedRondo::in_memory(Rondo::from_steps(vec![Arc::new(step)])));
    Ok(SuiteRunner { context: &context, concurrency: 1, policy: RunPolicy::default() }.play_all(&suite).await)
}

fn tool_step(tool: &str, assignments: &[String]) -> Result<Step, Diagnostic> {
    let mut args = Fields::new();
    for assignment in assignments {
        let Some((name, value)) = split_assignment(assignment) else {
            return Err(usage_error(format!("`{assignment}` is not NAME=VALUE")));
        };
        if args.insert(name.to_owned(), Value::string(value)).is_some() {
            return Err(Diagnostic::error(Code::Usage, format!("the argument `{name}` is given twice")));
        }
    }
    // What comes from the shell is plain text, so `{{` in it is no template.
    let fixed = |value: Value| Spanned::new(TemplatedValue::Fixed(value), &Span::default());
    let call = Call {
        kind: CallKind::Tool,
        target: fixed(Value::string(tool)),
        args: Some(fixed(args.into())),
        from: None,
        pages: None,
        generate: None,
        fault: None,
    };
    Ok(Step { action: Action::Call(call), ..Step::default() })
}

fn usage_error(message: String) -> Diagnostic {
    Diagnostic::error(Code::Usage, message).note("usage", HUM_USAGE)
}
