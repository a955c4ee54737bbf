//! The command line: flags in, exit code out.
//!
//! Start with [`main`]. Each command has a file with its flags, which passes them on to a lower layer.
//! `flags` has those that several commands share, and `signals` handles Ctrl-C.

mod audit;
mod demo;
mod docs;
mod flag_defaults;
mod flags;
mod hum;
mod init;
mod load;
mod login;
mod lsp;
mod play;
mod plugin;
mod record;
mod reports;
mod schema;
mod serve;
mod servers;
mod shell;
mod signals;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::signals::drop_on_signal;
use crate::engine::RunStatus;
use crate::report::{Console, WriteOutcome};

const INTERRUPTED_EXIT_CODE: u8 = 130;

const EXIT_CODES: &str = "\
Exit codes:
  0    everything passed
  1    a step, a threshold, a validation or a drift check failed, or a server died during the run
  2    bad usage, or a bad rondo, config file or plugin; nothing was called
  3    a server could not be started or reached
  130  interrupted";

/// Plays YAML playbooks ("rondos") against MCP servers.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Only the flags of the command that is run are built.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Play rondos
    Play(play::PlayCommand),
    /// Find a server's faults, with no rondo written
    Audit(audit::AuditCommand),
    /// Call one tool and print its output
    Hum(hum::HumCommand),
    /// Call a server's tools at a prompt, and save what was tried as a rondo
    Shell(shell::ShellCommand),
    /// Check rondos against their servers, calling no tool
    Validate(verify::ValidateCommand),
    /// Show what the live servers mean for rondos
    Diff(verify::DiffCommand),
    /// Pin what the servers of a project or a rondo offer, or check that it has not changed
    Lock(verify::LockCommand),
    /// Write Markdown about all that a server offers
    Docs(docs::DocsCommand),
    /// Write a first rondo or project for a server
    Init(init::InitCommand),
    /// Stand between an MCP host and a server, and write the host's calls as a rondo
    Record(record::RecordCommand),
    /// Serve a cassette to any MCP client
    Mock(serve::MockCommand),
    /// Serve rondos as MCP tools
    Serve(serve::ServeCommand),
    /// Play a rondo over and over with virtual users, and measure each step
    Load(load::LoadCommand),
    /// List the servers that the project and config files name, and where each comes from
    Servers(servers::ServersCommand),
    /// Log in to a server with a browser, for later runs to use
    Login(login::LoginCommand),
    /// Forget the login to a server
    Logout(login::LogoutCommand),
    /// Write, install and look at the plugins that serve grabs, checks and step kinds
    #[command(subcommand)]
    Plugin(plugin::PluginCommand),
    /// Serve an editor with completion, diagnostics and more, over stdio
    Lsp,
    /// Print a JSON Schema of a rondo or a project, for editors
    Schema(schema::SchemaCommand),
    /// Print a shell's completions for this program
    Completions { shell: clap_complete::Shell },
    /// Serve a small task list over stdio; a rondo reaches it as `server: demo`
    Demo,
}

/// Blocks and motifs may nest as deep as their limits allow, and each level takes stack.
const STACK_BYTES: usize = 256 << 20;

/// Runs the command that the process's arguments name.
pub fn main() -> anyhow::Result<ExitCode> {
    crate::base::memory::share_one_libc_arena();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let exit_code = runtime.block_on(run());
        // A plugin may still be compiling after a signal, and that is not worth waiting for.
        runtime.shutdown_background();
        crate::base::files::stop_writing();
        exit_code
    })?;
    Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

async fn run() -> ExitCode {
    let command = Cli::parse().command;
    signals::survive_file_size_limit();
    let console = Console::new();
    let result = match command {
        Command::Play(play) => play.run(&console).await,
        Command::Audit(audit) => audit.run(&console).await,
        Command::Hum(hum) => Ok(hum.run(&console).await),
        Command::Shell(shell) => Box::pin(shell.run(&console)).await,
        Command::Validate(validate) => drop_on_signal(validate.run(&console)).await,
        Command::Diff(diff) => drop_on_signal(diff.run(&console)).await,
        Command::Lock(lock) => drop_on_signal(lock.run(&console)).await,
        Command::Docs(docs) => drop_on_signal(docs.run(&console)).await,
        Command::Init(init) => drop_on_signal(init.run(&console)).await,
        Command::Lsp => drop_on_signal(Box::pin(lsp::run())).await,
        Command::Schema(schema) => Ok(schema.run(&console).await),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ocarina", &mut script);
            console.out(&String::from_utf8_lossy(&script));
            Ok(RunStatus::Passed)
        }
        Command::Record(record) => record.run(&console).await,
        Command::Mock(mock) => mock.run(&console).await,
        Command::Serve(serve) => serve.run(&console).await,
        Command::Load(load) => load.run(&console).await,
        Command::Servers(servers) => servers.run(&console).await,
        Command::Login(login) => drop_on_signal(login.run(&console)).await,
        Command::Logout(logout) => logout.run(&console).await,
        Command::Plugin(plugin) => Ok(plugin.run(&console).await),
        Command::Demo => Ok(demo::run(&console).await),
    };
    let status = result.unwrap_or_else(|error| {
        console.print_diagnostic(&error);
        RunStatus::Invalid
    });
    let lost_output = console.finish() == WriteOutcome::Failed;
    ExitCode::from(match status {
        RunStatus::Passed if !lost_output => 0,
        RunStatus::Passed | RunStatus::Failed => 1,
        RunStatus::Invalid => 2,
        RunStatus::Unreachable => 3,
        RunStatus::Interrupted => INTERRUPTED_EXIT_CODE,
    })
}
