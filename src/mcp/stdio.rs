//! One frame a line, over a child's stdin and stdout.

use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};

use super::process::{Exit, Process};
use super::wire::{Activity, Wire};
use super::{LARGEST_FRAME, Launch};
use crate::tail::Tail;

/// How long the pipes of a process that has exited may stay open. A child of it may hold them.
const LAST_WORDS: Duration = Duration::from_millis(250);
const LONGEST_STDERR_LINE: usize = 16 << 10;

/// The part that rmcp holds.
pub struct StdioTransport {
    wire: Arc<Wire>,
    /// `None` closes the server's stdin.
    lines: mpsc::UnboundedSender<Option<String>>,
    messages: mpsc::Receiver<ServerJsonRpcMessage>,
}

/// The part that the connection holds.
pub struct StdioServer {
    process: Process,
    lines: mpsc::UnboundedSender<Option<String>>,
    ending: watch::Receiver<Option<String>>,
}

pub fn start(
    launch: &Launch,
    wire: &Arc<Wire>,
    stderr: &Tail,
) -> Result<(StdioTransport, StdioServer), String> {
    let (process, pipes) = Process::spawn(launch)?;
    let (lines, to_write) = mpsc::unbounded_channel();
    let (read, messages) = mpsc::channel(16);
    let (ended, ending) = watch::channel(None);
    tokio::spawn(write_lines(pipes.stdin, to_write));
    let drained = tokio::spawn(drain_stderr(pipes.stderr, wire.clone(), stderr.clone()));
    let (reading_wire, exit) = (wire.clone(), process.exit());
    tokio::spawn(async move {
        let reason = read_frames(pipes.stdout, &reading_wire, &read, exit).await;
        timeout(LAST_WORDS, drained).await.ok();
        ended.send_replace(Some(reason));
    });
    Ok((
        StdioTransport { wire: wire.clone(), lines: lines.clone(), messages },
        StdioServer { process, lines, ending },
    ))
}

impl StdioServer {
    /// Why nothing more will come from the server, once that is so.
    pub fn ending(&self) -> Option<String> {
        self.ending.borrow().clone()
    }

    pub async fn stop(self) {
        self.lines.send(None).ok();
        self.process.stop().await;
    }
}

/// A failed write needs no report of its own: the reader sees the server go.
async fn write_lines(mut stdin: ChildStdin, mut lines: mpsc::UnboundedReceiver<Option<String>>) {
    while let Some(Some(line)) = lines.recv().await
        && stdin.write_all(line.as_bytes()).await.is_ok()
    {}
}

/// Up to `limit` bytes of the next line. `None` at the end.
async fn read_line(reader: &mut BufReader<impl AsyncRead + Unpin>, limit: usize) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    reader.take(limit as u64).read_until(b'\n', &mut line).await.ok().filter(|length| *length > 0)?;
    Some(line)
}

async fn read_frames(
    stdout: ChildStdout,
    wire: &Wire,
    messages: &mpsc::Sender<ServerJsonRpcMessage>,
    exit: Exit,
) -> String {
    let mut stdout = BufReader::with_capacity(64 << 10, stdout);
    let read_all = async {
        while let Some(line) = read_line(&mut stdout, LARGEST_FRAME + 1).await {
            if line.len() > LARGEST_FRAME {
                return Some(format!("the server sent a line of more than {} MiB", LARGEST_FRAME >> 20));
            }
            if let Some(message) = wire.incoming(wire.text(line)) {
                messages.send(message).await.ok();
            }
        }
        None
    };
    let overrun = tokio::select! {
        overrun = read_all => overrun,
        () = async { exit.clone().status().await; sleep(LAST_WORDS).await } => None,
    };
    match overrun {
        Some(overrun) => overrun,
        None => match timeout(LAST_WORDS, exit.status()).await {
            Ok(Some(status)) => format!("the server exited ({status})"),
            _ => "the server closed its stdout".to_owned(),
        },
    }
}

async fn drain_stderr(stderr: ChildStderr, wire: Arc<Wire>, tail: Tail) {
    let mut stderr = BufReader::with_capacity(64 << 10, stderr);
    while let Some(line) = read_line(&mut stderr, LONGEST_STDERR_LINE).await {
        tail.push(&line);
        (wire.observer)(Activity::Stderr(String::from_utf8_lossy(&line).trim_end()));
    }
}

impl Transport<RoleClient> for StdioTransport {
    type Error = serde_json::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        let queued = self.wire.outgoing(&message).map(|frame| drop(self.lines.send(Some(frame + "\n"))));
        std::future::ready(queued)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.messages.recv().await
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}
