//! A server's process and everything that it starts, none of which outlives Ocarina.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use self::group::Group;
use super::{McpError, ServerCommand};

/// After its stdin is closed, and again after it is asked to stop.
const TIME_TO_LEAVE: Duration = Duration::from_secs(1);

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

/// Dropping it kills the whole group at once.
pub struct Process {
    group: Group,
    exit: Exit,
    waiter: JoinHandle<()>,
}

#[derive(Clone)]
pub struct Exit(watch::Receiver<Option<ExitStatus>>);

impl Exit {
    pub async fn status(mut self) -> Option<ExitStatus> {
        self.0.wait_for(Option::is_some).await.ok().and_then(|status| *status)
    }
}

impl Process {
    pub fn spawn(launch: &ServerCommand) -> Result<(Self, Pipes), McpError> {
        if let Some(cwd) = launch.cwd.as_ref().filter(|cwd| !cwd.is_dir()) {
            return Err(McpError::closed(format!("its `cwd`, {}, is not a folder", cwd.display())));
        }
        let mut child = command(launch).spawn().map_err(|error| unstartable(launch, &error))?;
        let group = Group::of(&child);
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped");
        };
        let (exited, exit) = watch::channel(None);
        let waiter = tokio::spawn(async move {
            exited.send_replace(child.wait().await.ok());
        });
        Ok((Self { group, exit: Exit(exit), waiter }, Pipes { stdin, stdout, stderr }))
    }

    pub fn exit(&self) -> Exit {
        self.exit.clone()
    }

    /// For a process whose stdin has been closed. It waits only for one that stays.
    pub async fn stop(&self) {
        if timeout(TIME_TO_LEAVE, self.exit().status()).await.is_err() {
            self.group.ask_to_stop();
            timeout(TIME_TO_LEAVE, self.exit().status()).await.ok();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.waiter.abort();
    }
}

fn unstartable(launch: &ServerCommand, error: &io::Error) -> McpError {
    let name = launch.command.display().to_string();
    let missing = McpError::closed(format!("the command `{name}` was not found"));
    match error.kind() {
        io::ErrorKind::NotFound if launch.args.is_empty() && name.contains(' ') => {
            missing.note("help", "its arguments go in a list under `args`")
        }
        io::ErrorKind::NotFound
            if which::which(&launch.command).is_ok() && !launch.env.contains_key("PATH") =>
        {
            McpError::closed(format!(
                "the command `{name}` is there, but the interpreter that its first line names is not"
            ))
        }
        io::ErrorKind::NotFound
            if name.split_once(':').is_some_and(|(_, port)| port.starts_with(char::is_numeric)) =>
        {
            missing.note("help", "a URL starts with http:// or https://")
        }
        io::ErrorKind::NotFound if name.contains(std::path::is_separator) => {
            let folder =
                std::path::absolute(launch.cwd.as_deref().unwrap_or(".".as_ref())).unwrap_or_default();
            missing.note("looked from", folder.display().to_string())
        }
        io::ErrorKind::NotFound => {
            let path = launch.env.get("PATH").cloned().or_else(|| std::env::var("PATH").ok());
            missing.note("PATH", path.unwrap_or_default())
        }
        _ => McpError::closed(format!("the command `{name}` cannot be run: {error}")),
    }
}

fn command(launch: &ServerCommand) -> Command {
    // Windows finds `npx.cmd` for `npx` only in a shell.
    let found = cfg!(windows).then(|| which::which(&launch.command).ok()).flatten();
    let mut command = Command::new(found.as_ref().unwrap_or(&launch.command));
    command.args(&launch.args).envs(&launch.env).kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    if let Some(cwd) = &launch.cwd {
        command.current_dir(cwd);
    }
    // In a group of its own, Ctrl-C does not reach it, and `always` steps still can.
    #[cfg(unix)]
    command.process_group(0);
    command
}

#[cfg(unix)]
mod group {
    use rustix::process::{Pid, Signal, kill_process_group};

    use super::{Child, Command, Stdio};

    /// Nothing runs in Ocarina when it is killed outright, so a shell inside the group waits for
    /// its end of a pipe to close and then does the killing.
    const WATCHDOG: &str = "trap '' TERM; read _; kill -s KILL 0";

    pub struct Group {
        id: Option<Pid>,
        _watchdog: Option<Child>,
    }

    impl Group {
        pub fn of(leader: &Child) -> Self {
            let id = leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
            let watch = |id: Pid| {
                let mut shell = Command::new("/bin/sh");
                shell.args(["-c", WATCHDOG]).process_group(id.as_raw_pid());
                shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
            };
            Self { id, _watchdog: id.and_then(watch) }
        }

        pub fn ask_to_stop(&self) {
            self.signal(Signal::TERM);
        }

        fn signal(&self, signal: Signal) {
            // It fails only where nothing is left of the group.
            self.id.and_then(|id| kill_process_group(id, signal).ok());
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            self.signal(Signal::KILL);
        }
    }
}

#[cfg(windows)]
mod group {
    use super::{Child, Stdio};

    pub struct Group(Option<u32>);

    impl Group {
        pub fn of(leader: &Child) -> Self {
            Self(leader.id())
        }

        /// Windows has no gentler way that reaches a whole tree of console programs.
        pub fn ask_to_stop(&self) {
            let Some(id) = self.0 else { return };
            let mut taskkill = std::process::Command::new("taskkill");
            taskkill.args(["/T", "/F", "/PID", &id.to_string()]).stdout(Stdio::null()).stderr(Stdio::null());
            taskkill.status().ok();
        }
    }
}
