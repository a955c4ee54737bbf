//! A reader's terminal: a shell in a folder that starts empty, with `ocarina` on its path.

use std::fs;
use std::path::Path;

use crate::project::{Project, Run, without_times};

pub struct Terminal {
    pub project: Project,
    last_exit_code: i32,
}

impl Terminal {
    pub fn in_empty_folder() -> Self {
        let binary_folder = Path::new(env!("CARGO_BIN_EXE_ocarina")).parent().unwrap();
        let search_path = format!("{}:{}", binary_folder.display(), std::env::var("PATH").unwrap());
        let project = Project::new().env("PATH", &search_path);
        fs::remove_file(project.path(".mcp.json")).unwrap();
        Self { project, last_exit_code: 0 }
    }

    /// Runs a command, and returns its stdout and stderr in the order in which they were written.
    ///
    /// Each command gets a new shell. Only the files and `$?` carry over to the next one.
    pub fn run(&mut self, command: &str) -> String {
        let script = format!("exec 2>&1; (exit {}); {command}", self.last_exit_code);
        let run = Run::from(self.project.command_in(&script, &[]).output().unwrap());
        self.last_exit_code = run.code.expect("a signal ended the shell");
        run.all_output()
    }

    pub fn last_exit_code(&self) -> i32 {
        self.last_exit_code
    }
}

/// Removes what differs between two correct runs, or cannot be seen on a page: the durations that
/// Ocarina measured, and spaces at the ends of lines.
pub fn normalize(output: &str) -> String {
    let lines: Vec<&str> = output.lines().map(str::trim_end).collect();
    without_times(&lines.join("\n"))
}
