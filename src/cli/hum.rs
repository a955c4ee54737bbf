use std::sync::Arc;

use clap::Args;
use tokio_util::sync::CancellationToken;

use super::flags::{DetailFlags, Output, OutputFlag, assignment};
use super::perform::{perform, refuse};
use super::setup::Setup;
use crate::diagnostic::{Diagnostic, Span, Spanned};
use crate::engine::{Ending, Options};
use crate::environment::Environment;
use crate::report::{self, Console, Format};
use crate::rondo::{Action, Call, CallKind, DEFAULT_SERVER, Form, Rondo, Step};
use crate::suite::Score;
use crate::value::{Fields, Value};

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
    pub async fn run(self, console: &Arc<Console>) -> Ending {
        let format = if self.format.output == Output::Json { Format::JsonWithOutput } else { Format::Output };
        let events = report::events(console, format, self.detail.verbosity(), self.detail.trace);
        let (server, rondo) = match one_call(&self.words) {
            Ok(call) => call,
            Err(mistake) => return refuse(&events, &[mistake]),
        };
        let options = Options { redirects: vec![(DEFAULT_SERVER.to_owned(), server)], ..Options::default() };
        let setup = Setup {
            environment: Environment::default(),
            options,
            events,
            interrupt: CancellationToken::new(),
        };
        perform(&Score::of(rondo), &setup).await
    }
}

/// The words for the server, and a rondo of the call.
fn one_call(words: &[String]) -> Result<(Vec<String>, Rondo), Diagnostic> {
    // The last one, since the server's own command may have a `--` too.
    let parts = words.iter().rposition(|word| word == "--").map(|at| (&words[..at], &words[at + 1..]));
    let Some((server @ [_, ..], [tool, assignments @ ..])) = parts else {
        return Err(Diagnostic::error("give the server, then `--`, then the tool").note("usage", USAGE));
    };
    let mut args = Fields::new();
    for word in assignments {
        let misplaced = || Diagnostic::error(format!("`{word}` is not NAME=VALUE")).note("usage", USAGE);
        let (name, value) = assignment(word).map_err(|_| misplaced())?;
        if args.insert(name.clone(), Value::string(value)).is_some() {
            return Err(Diagnostic::error(format!("the argument `{name}` is given twice")));
        }
    }
    let call = Call {
        kind: CallKind::Tool,
        target: fixed(Value::string(tool.as_str())),
        args: Some(fixed(args.into())),
        from: None,
    };
    let step = Step { action: Action::Call(call), ..Step::default() };
    Ok((server.to_vec(), Rondo::of_steps(vec![step])))
}

/// What the shell hands over is text, with no templates in it.
fn fixed(value: Value) -> Spanned<Form> {
    Spanned::new(Form::Fixed(value), &Span::default())
}
