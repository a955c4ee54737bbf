//! A bare JSON-RPC loop. It writes a request, and waits for a line with a result.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::json;

/// `argument` is the name of the tool's argument, and `server` is a command.
pub fn call_echo(calls: u32, argument: &str, server: &[String]) -> Result<()> {
    let mut process =
        Command::new(&server[0]).args(&server[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut stdin = process.stdin.take().context("stdin is piped")?;
    let mut stdout = BufReader::new(process.stdout.take().context("stdout is piped")?);

    let client = json!({ "name": "floor", "version": "1" });
    let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    stdin.write_all(request(0, "initialize", &params.to_string()).as_bytes())?;
    wait_for_result(&mut stdout)?;
    stdin.write_all(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n")?;
    for id in 1..=calls {
        let params = format!(r#"{{"name":"echo","arguments":{{"{argument}":"hello {id}"}}}}"#);
        stdin.write_all(request(id, "tools/call", &params).as_bytes())?;
        wait_for_result(&mut stdout)?;
    }
    drop(stdin);
    process.wait()?;
    Ok(())
}

fn request(id: u32, method: &str, params: &str) -> String {
    format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"{method}\",\"params\":{params}}}\n")
}

/// Skips the notifications that come first.
fn wait_for_result(stdout: &mut impl BufRead) -> Result<()> {
    let mut line = String::new();
    while !line.contains("\"result\"") {
        line.clear();
        ensure!(stdout.read_line(&mut line)? > 0, "the server has closed its stdout");
        ensure!(!line.contains("\"error\""), "the server has sent an error: {line}");
    }
    Ok(())
}
