//! A child process together with everything that it starts, so that they can be ended as one.

#[cfg(unix)]
pub use self::unix::ProcessGroup;
#[cfg(windows)]
pub use self::windows::ProcessGroup;

#[cfg(unix)]
mod unix {
    use std::io;
    use std::process::Stdio;

    use rustix::process::{Pid, Signal, kill_process_group};
    use tokio::process::{Child, Command};

    /// Ocarina cannot clean up after SIGKILL. So a shell in the group waits for its pipe from Ocarina
    /// to close, and then kills the group.
    const WATCHDOG: &str = "trap '' TERM; read _; kill -s KILL 0";

    /// Dropping it kills the whole group.
    pub struct ProcessGroup {
        id: Option<Pid>,
        _watchdog: Option<Child>,
    }

    impl ProcessGroup {
        pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
            let leader = command.process_group(0).kill_on_drop(true).spawn()?;
            let id = leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
            Ok((leader, Self { id, _watchdog: id.and_then(spawn_watchdog) }))
        }

        pub fn ask_to_stop(&self) {
            self.signal(Signal::TERM);
        }

        fn signal(&self, signal: Signal) {
            if let Some(id) = self.id {
                // It fails only if nothing is left of the group.
                kill_process_group(id, signal).ok();
            }
        }
    }

    impl Drop for ProcessGroup {
        fn drop(&mut self) {
            self.signal(Signal::KILL);
        }
    }

    fn spawn_watchdog(group: Pid) -> Option<Child> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCHDOG]).process_group(group.as_raw_pid());
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
    }
}

#[cfg(windows)]
mod windows {
    use std::io;
    use std::process::Stdio;

    use tokio::process::{Child, Command};

    pub struct ProcessGroup(Option<u32>);

    impl ProcessGroup {
        pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
            let leader = command.kill_on_drop(true).spawn()?;
            let group = Self(leader.id());
            Ok((leader, group))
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
