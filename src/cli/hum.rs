use std::path::Path;
use std::sync::Arc;

use clap::Args;
use tokio_util::sync::CancellationToken;

use super::flags::{DetailFlags, Output, OutputFlag, assignment};
use super::perform::{perform, refuse, sandbox};
use crate::diagnostic::{Diagnostic, Span, Spanned};
use crate::engine::{Ending, Options, Stage};
use crate::environment::Environment;
use crate::mcp::NamedServers;
use crate::plugin::Registry;
use crate::report::{self, Console, Format};
use crate::rondo::{Action, Call, CallKind, DEFAULT_SERVER, Form, Rondo, Server, Step};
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
        let rondo = match one_call(&self.words) {
            Ok(rondo) => rondo,
            Err(mistake) => return refuse(&events, &[mistake]),
        };
        let stage = Stage {
            registry: &Registry::bundled(),
            sandbox: &sandbox(&events),
            environment: &Environment::default(),
            options: &Options::default(),
            events: &events,
            interrupt: &CancellationToken::new(),
        };
        perform(&rondo, stage, Vec::new()).await
    }
}

fn one_call(words: &[String]) -> Result<Rondo, Diagnostic> {
    // The last one, since the server's own command may have a `--` too.
    let parts = words.iter().rposition(|word| word == "--").map(|at| (&words[..at], &words[at + 1..]));
    let Some(([first, rest @ ..], [tool, assignments @ ..])) = parts else {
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
    Ok(Rondo::of_one_step(server(first, rest)?, step))
}

fn server(first: &str, rest: &[String]) -> Result<Server, Diagnostic> {
    let blank = Server::new(Spanned::new(DEFAULT_SERVER.to_owned(), &Span::default()));
    let word = Some(fixed(Value::string(first)));
    let is_url = crate::web::is_url(first);
    let is_named = !is_url && NamedServers::load(Path::new(""))?.has(first);
    let is_program = first.contains(['/', '\\']) || which::which(first).is_ok();
    match rest.first() {
        None if is_url => Ok(Server { url: word, ..blank }),
        None if is_named || !is_program => Ok(Server { base: word, ..blank }),
        Some(extra) if is_url || (is_named && !is_program) => {
            Err(Diagnostic::error(format!("`{extra}` cannot follow a server's name or URL"))
                .help("Ocarina's own flags come before the server"))
        }
        _ => Ok(Server {
            command: word,
            args: Some(fixed(rest.iter().map(|arg| Value::string(arg.as_str())).collect())),
            ..blank
        }),
    }
}

/// What the shell hands over is text, with no templates in it.
fn fixed(value: Value) -> Spanned<Form> {
    Spanned::new(Form::Fixed(value), &Span::default())
}
