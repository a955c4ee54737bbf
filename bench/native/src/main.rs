//! The floor of the benchmark: an MCP server that answers at once, and a client that only calls it.

mod client;
mod server;
mod transports;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.as_slice() {
        [mode] if mode == "stdio" => transports::serve_stdio(),
        [mode] if mode == "http" => transports::serve_http(),
        [mode, calls, argument, server @ ..] if mode == "loop" && !server.is_empty() => {
            client::call_echo(calls.parse()?, argument, server)
        }
        _ => bail!("usage: stdio | http | loop CALLS ARGUMENT SERVER…"),
    }
}
