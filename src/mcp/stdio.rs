//! The stdio transport: one frame on each line of a child process's stdin and stdout.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::message::Message;
use super::process::{ProcessExit, ServerProcess};
use super::transport::Transport;
use super::wire::{ServerActivity, Wire};
use super::{MAX_FRAME_BYTES, McpError, ServerCommand};
use crate::base::output_tail::OutputTail;

/// How long the pipes of a process that has exited may stay open. A child of it may hold them.
const PIPE_CLOSE_TIMEOUT: Duration = Duration::from_millis(250);
/// How long to poll for a reply. Sleeping and being woken takes longer than a quick server takes to reply.
const BUSY_WAIT: Duration = Duration::from_micros(250);
const MAX_STDERR_LINE_BYTES: usize = 16 << 10;

pub struct StdioTransport {
    process: ServerProcess,
    channel: StdioChannel,
}

/// The state that the transport shares with the tasks that read from the server and write to it.
#[derive(Clone)]
struct StdioChannel {
    wire: Arc<Wire>,
    /// The lines to write. `None` closes the server's stdin.
    lines: mpsc::UnboundedSender<Option<String>>,
    /// Whether the server has sent anything since the last line was written.
    has_replied: Arc<AtomicBool>,
}

impl StdioTransport {
    pub fn start(server: &ServerCommand, wire: &Arc<Wire>, stderr: &OutputTail) -> Result<Self, McpError> {
        let (process, pipes) = ServerProcess::spawn(server)?;
        let (lines, to_write) = mpsc::unbounded_channel();
        let has_replied = Arc::<AtomicBool>::default();
        tokio::spawn(write_lines(pipes.stdin, to_write, has_replied.clone()));
        let drained = tokio::spawn(drain_stderr(pipes.stderr, wire.clone(), stderr.clone()));
        let channel = StdioChannel { wire: wire.clone(), lines, has_replied };
        let reader = channel.clone();
        let exit = process.exit();
        tokio::spawn(async move {
            let reason = reader.read_frames(pipes.stdout, exit).await;
            timeout(PIPE_CLOSE_TIMEOUT, drained).await.ok();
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

    async fn close(&self) {
        self.channel.lines.send(None).ok();
        self.process.stop().await;
    }
}

impl StdioChannel {
    fn write(&self, message: &Message) {
        self.lines.send(Some([self.wire.outgoing(message), "\n"].concat())).ok();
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
                self.has_replied.store(true, Ordering::Relaxed);
                let is_whole = line.ends_with(b"\n");
                let messages = self.wire.incoming(self.wire.decode(line));
                ended_mid_line = !is_whole && messages.is_empty();
                for message in messages {
                    if let Some(reply) = self.wire.listener.on_message(message, None) {
                        self.write(&reply);
                    }
                }
            }
            None
        };
        let too_long = tokio::select! {
            too_long = read_all => too_long,
            () = async { exit.clone().status().await; sleep(PIPE_CLOSE_TIMEOUT).await } => None,
        };
        if let Some(reason) = too_long {
            return reason;
        }
        let when = if ended_mid_line { " in the middle of a line" } else { "" };
        match timeout(PIPE_CLOSE_TIMEOUT, exit.status()).await {
            Ok(Some(status)) => format!("the server exited ({status}){when}"),
            _ => format!("the server closed its stdout{when}"),
        }
    }
}

/// A failed write needs no report of its own: the reader sees the server go.
async fn write_lines(
    mut stdin: ChildStdin,
    mut lines: mpsc::UnboundedReceiver<Option<String>>,
    has_replied: Arc<AtomicBool>,
) {
    while let Some(Some(line)) = lines.recv().await {
        has_replied.store(false, Ordering::Relaxed);
        if stdin.write_all(line.as_bytes()).await.is_err() {
            return;
        }
        let written = Instant::now();
        while !has_replied.load(Ordering::Relaxed) && lines.is_empty() && written.elapsed() < BUSY_WAIT {
            // The thread yields too, because the server may need this very core.
            std::thread::yield_now();
            tokio::task::yield_now().await;
        }
    }
}

/// Reads up to `limit` bytes of the next line. It returns `None` at the end of the stream.
async fn read_line(reader: &mut BufReader<impl AsyncRead + Unpin>, limit: usize) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    match reader.take(limit as u64).read_until(b'\n', &mut line).await {
        Ok(1..) => Some(line),
        _ => None,
    }
}

async fn drain_stderr(stderr: ChildStderr, wire: Arc<Wire>, tail: OutputTail) {
    let mut stderr = BufReader::with_capacity(64 << 10, stderr);
    while let Some(line) = read_line(&mut stderr, MAX_STDERR_LINE_BYTES).await {
        tail.push(&line);
        (wire.observer)(ServerActivity::Stderr(String::from_utf8_lossy(&line).trim_end()));
    }
}
