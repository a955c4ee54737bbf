//! `ocarina demo`, which runs the built-in MCP server on stdin and stdout.

use std::io::IsTerminal;

use crate::engine::RunStatus;
use crate::report::{Console, one_line};
use crate::tools::demo;

pub async fn run(console: &Console) -> RunStatus {
    if std::io::stdin().is_terminal() {
        console.err(
            "This is an MCP server, waiting for a client on stdin. Try `ocarina hum demo -- list_tasks`.\n",
        );
    }
    match demo::serve().await {
        Ok(()) => RunStatus::Passed,
        Err(error) => {
            console.err(&format!("error: {}\n", one_line(&format!("{error:#}"))));
            RunStatus::Failed
        }
    }
}
