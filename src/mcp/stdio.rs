//! The stdio transport: one frame on each line of a child process's stdin and stdout.

use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::io::BufReader;
use tokio::process::ChildStdout;
use tokio::time::{sleep, timeout};

use super::message::Message;
use super::pipe::read_line;
use super::process::{ProcessExit, ServerProcess};
use super::stdin_writer::StdinWriter;
use super::transport::{EndOfInput, Transport};
use super::wire::Wire;
use super::{MAX_FRAME_BYTES, MAX_UNREAD_BYTES, McpError, ServerCommand};
use crate::base::output_tail::OutputTail;

/// How long the pipes of a process that has exited may stay open. A child of it may hold them.
const PIPE_CLOSE_TIMEOUT: Duration = Duration::from_millis(250);

pub struct StdioTransport {
    process: ServerProcess,
    channel: StdioChannel,
}

/// The state that the transport shares with the task that reads from the server.
#[derive(Clone)]
struct StdioChannel {
    wire: Arc<Wire>,
    stdin: StdinWriter,
}

impl StdioTransport {
    pub fn start(server: &ServerCommand, wire: &Arc<Wire>, stderr: &OutputTail) -> Result<Self, McpError> {
        let (process, pipes) = ServerProcess::spawn(server, &wire.observer, stderr)?;
        let channel = StdioChannel { wire: wire.clone(), stdin: StdinWriter::new(pipes.stdin) };
        let reader = channel.clone();
        let exit = process.exit();
        tokio::spawn(async move {
            let reason = reader.read_frames(pipes.stdout, exit.clone()).await;
            timeout(PIPE_CLOSE_TIMEOUT, exit.end_of_stderr()).await.ok();
            reader.wire.listener.on_close(reason);
        });
        Ok(Self { process, channel })
    }
}

#[async_trait]
impl Transport for StdioTransport {
    async fn send(&self, message: &Message) -> Result<(), McpError> {
        self.channel.write(message);
        Ok(())
    }

    fn send_in_background(&self, message: Message) {
        self.channel.write(&message);
    }

    fn crash(&self) -> Option<ExitStatus> {
        self.process.failure()
    }

    async fn end_input(&self, time_limit: Duration) -> Option<EndOfInput> {
        self.channel.stdin.close();
        let status = timeout(time_limit, self.process.exit().status()).await.ok().flatten();
        Some(status.map_or(EndOfInput::StillRunning, EndOfInput::Exited))
    }

    async fn kill(&self) {
        self.process.kill().await;
    }

    async fn close(&self) {
        self.channel.stdin.close();
        self.process.stop().await;
    }
}

impl StdioChannel {
    fn write(&self, message: &Message) {
        self.stdin.write_line(self.wire.outgoing(message));
    }

    /// Passes the server's messages to the listener, and returns the reason why there are no more.
    async fn read_frames(&self, stdout: ChildStdout, exit: ProcessExit) -> String {
        let mut stdout = BufReader::with_capacity(64 << 10, stdout);
        let mut ended_mid_line = false;
        let read_all = async {
            while let Some(line) = read_line(&mut stdout, MAX_FRAME_BYTES + 1).await {
                if line.len() > MAX_FRAME_BYTES {
                    return Some(format!(
                        "the server sent a line of more than {} MiB",
                        MAX_FRAME_BYTES >> 20
                    ));
                }
                let is_whole = line.ends_with(b"\n");
                let messages = self.wire.incoming(self.wire.decode(line));
                ended_mid_line = !is_whole && messages.is_empty();
                for message in messages {
                    let Some(reply) = self.wire.listener.on_message(message, None) else { continue };
                    if self.stdin.unwritten_bytes() > MAX_UNREAD_BYTES {
                        return Some(
                            "the server keeps sending requests, and does not read the answers".into(),
                        );
                    }
                    self.write(&reply);
                }
                // The pipe is most likely empty now, so the caller goes on before it is read again.
                if stdout.buffer().is_empty() {
                    tokio::task::yield_now().await;
                }
            }
            None
        };
        let exceeded_limit = tokio::select! {
            reason = read_all => reason,
            () = async { exit.clone().status().await; sleep(PIPE_CLOSE_TIMEOUT).await } => None,
        };
        if let Some(reason) = exceeded_limit {
            return reason;
        }
        let when = if ended_mid_line { " in the middle of a line" } else { "" };
        match timeout(PIPE_CLOSE_TIMEOUT, exit.status()).await {
            Ok(Some(status)) => format!("the server exited ({status}){when}"),
            _ => format!("the server closed its stdout{when}"),
        }
    }
}
