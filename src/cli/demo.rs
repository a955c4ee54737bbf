use std::io::IsTerminal;

use crate::engine::Ending;
use crate::report::{Console, one_line};

pub async fn run(console: &Console) -> Ending {
    if std::io::stdin().is_terminal() {
        console.err(
            "This is an MCP server, waiting for a client on stdin. Try `ocarina hum demo -- list_tasks`.\n",
        );
    }
    match crate::demo::serve().await {
        Ok(()) => Ending::Held,
        Err(error) => {
            console.err(&format!("error: {}\n", one_line(&format!("{error:#}"))));
            Ending::Failed
        }
    }
}
