//! One file a command: flags in, exit code out.

mod demo;
mod flags;
mod hum;
mod login;
mod perform;
mod play;
mod plugin;
mod servers;
mod signals;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::engine::Ending;
use crate::report::Console;

const INTERRUPTED: u8 = 130;

const EXIT_CODES: &str = "\
Exit codes:
  0    everything held
  1    a step failed, or a server died during the run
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

#[derive(Subcommand)]
enum Command {
    /// Play a rondo
    Play(play::Play),
    /// Call one tool and print its output
    Hum(hum::Hum),
    /// List the servers that config files name, and where each comes from
    Servers(servers::Servers),
    /// Log in to a server with a browser, for later runs to use
    Login(login::Login),
    /// Forget the login to a server
    Logout(login::Logout),
    /// Write, install and look at the plugins that serve grabs, checks and step kinds
    #[command(subcommand)]
    Plugin(plugin::Plugin),
    /// Serve a small task list over stdio; a rondo reaches it as `server: demo`
    Demo,
}

pub async fn run() -> ExitCode {
    let command = Cli::parse().command;
    let console = Console::new();
    let outcome = match command {
        Command::Play(play) => Ok(play.run(&console).await),
        Command::Hum(hum) => Ok(hum.run(&console).await),
        Command::Servers(servers) => servers.run(&console),
        Command::Login(login) => login.run(&console).await,
        Command::Logout(logout) => logout.run(&console),
        Command::Plugin(plugin) => Ok(plugin.run(&console).await),
        Command::Demo => Ok(demo::run(&console).await),
    };
    let ending = outcome.unwrap_or_else(|mistake| {
        console.diagnose(&mistake);
        Ending::Refused
    });
    let lost_output = console.lost_output();
    ExitCode::from(match ending {
        Ending::Held if !lost_output => 0,
        Ending::Held | Ending::Failed => 1,
        Ending::Refused => 2,
        Ending::Unreachable => 3,
        Ending::Interrupted => INTERRUPTED,
    })
}
