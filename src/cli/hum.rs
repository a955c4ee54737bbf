use std::sync::Arc;

use clap::Args;

use super::flags::{DetailFlags, Output, OutputFlag, assignment};
use super::perform::{Part, Performance};
use super::setup::Setup;
use super::signals::Signals;
use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::base::environment::Environment;
use crate::base::sync::lock;
use crate::base::value::{Fields, Value};
use crate::engine::{Event, Options, RunStatus, RunSummary};
use crate::project::LoadedRondo;
use crate::report::{self, Console, HumReport, LastOutput, Report, Transcriber};
use crate::syntax::{Action, Call, CallKind, DEFAULT_SERVER, Rondo, Step, TemplatedValue};

const USAGE: &str = "ocarina hum [OPTIONS] SERVER... -- TOOL [NAME=VALUE]...";

#[derive(Args)]
#[command(override_usage = USAGE, after_help = "Example:\n  ocarina hum demo -- add_task title='Tune the ocarina'")]
pub struct Hum {
    #[command(flatten)]
    format: OutputFlag,
    #[command(flatten)]
    detail: DetailFlags,
    /// A server's name, a URL, or a command with its arguments; then `--`, the tool and its arguments
    #[arg(value_name = "SERVER... -- TOOL [NAME=VALUE]", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

impl Hum {
    pub async fn run(self, console: &Arc<Console>) -> RunStatus {
        let (detail, transcript, output) = (self.detail.get(), Arc::default(), LastOutput::default());
        let reports: Vec<Box<dyn Report>> = match self.format.output {
            Output::Json => vec![Box::new(Transcriber::new(&transcript)), Box::new(output.clone())],
            Output::Text => vec![Box::new(HumReport { verbosity: detail.verbosity })],
        };
        let events = report::event_sink(console, detail, reports);
        let summary = match one_call(&self.words) {
            Ok((server, rondo)) => {
                let options =
                    Options { redirects: vec![(DEFAULT_SERVER.to_owned(), server)], ..Options::default() };
                let performance = Performance {
                    setup: &Setup::of(Environment::default(), options, &events),
                    data: None,
                    jobs: 1,
                };
                performance
                    .give(&[Part { score: &LoadedRondo::of(rondo), events }], &mut Signals::listen(), |_| {})
                    .await
                    .summary
            }
            Err(mistake) => {
                events(&Event::Diagnostic(&mistake));
                RunSummary::of(RunStatus::Invalid)
            }
        };
        let mut transcript = lock(&transcript);
        transcript.summary = summary;
        if self.format.output == Output::Json {
            console.out(&report::json_report(&transcript, lock(&output.0).as_ref()));
        }
        transcript.summary.status
    }
}

/// The words for the server, and a rondo of the call.
fn one_call(words: &[String]) -> Result<(Vec<String>, Rondo), Diagnostic> {
    // The last one, since the server's own command may have a `--` too.
    let parts = words.iter().rposition(|word| word == "--").map(|at| (&words[..at], &words[at + 1..]));
    let Some((server @ [_, ..], [tool, assignments @ ..])) = parts else {
        return Err(
            Diagnostic::error(Code::Usage, "give the server, then `--`, then the tool").note("usage", USAGE)
        );
    };
    let mut args = Fields::new();
    for word in assignments {
        let misplaced =
            || Diagnostic::error(Code::Usage, format!("`{word}` is not NAME=VALUE")).note("usage", USAGE);
        let (name, value) = assignment(word).map_err(|_| misplaced())?;
        if args.insert(name.clone(), Value::string(value)).is_some() {
            return Err(Diagnostic::error(Code::Usage, format!("the argument `{name}` is given twice")));
        }
    }
    let call = Call {
        kind: CallKind::Tool,
        target: fixed(Value::string(tool.as_str())),
        args: Some(fixed(args.into())),
        from: None,
    };
    let step = Step { action: Action::Call(call), ..Step::default() };
    Ok((server.to_vec(), Rondo::from_steps(vec![step])))
}

/// What the shell hands over is text, with no templates in it.
fn fixed(value: Value) -> Spanned<TemplatedValue> {
    Spanned::new(TemplatedValue::Fixed(value), &Span::default())
}
