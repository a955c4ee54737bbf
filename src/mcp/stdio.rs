//! One frame a line, over a child's stdin and stdout.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::message::Message;
use super::process::{Exit, Process};
use super::transport::Transport;
use super::wire::{ServerActivity, Wire};
use super::{MAX_FRAME_BYTES, McpError, ServerCommand};
use crate::base::output_tail::OutputTail;

/// How long the pipes of a process that has exited may stay open. A child of it may hold them.
const LAST_WORDS: Duration = Duration::from_millis(250);
/// Going to sleep and being woken takes longer than a quick server takes to reply.
const TIME_AWAKE: Duration = Duration::from_micros(250);
const LONGEST_STDERR_LINE: usize = 16 << 10;

pub struct StdioTransport {
    process: Process,
    pipe: Pipe,
}

#[derive(Clone)]
struct Pipe {
    wire: Arc<Wire>,
    /// `None` closes the server's stdin.
    lines: mpsc::UnboundedSender<Option<String>>,
    /// Since the last line was written.
    has_replied: Arc<AtomicBool>,
}

impl StdioTransport {
    pub fn start(launch: &ServerCommand, wire: &Arc<Wire>, stderr: &OutputTail) -> Result<Self, McpError> {
        let (process, pipes) = Process::spawn(launch)?;
        let (lines, to_write) = mpsc::unbounded_channel();
        let has_replied = Arc::<AtomicBool>::default();
        tokio::spawn(write_lines(pipes.stdin, to_write, has_replied.clone()));
        let drained = tokio::spawn(drain_stderr(pipes.stderr, wire.clone(), stderr.clone()));
        let pipe = Pipe { wire: wire.clone(), lines, has_replied };
        let (reader, exit) = (pipe.clone(), process.exit());
        tokio::spawn(async move {
            let reason = reader.read_frames(pipes.stdout, exit).await;
            timeout(LAST_WORDS, drained).await.ok();
            reader.wire.listener.on_close(reason);
        });
        Ok(Self { process, pipe })
    }
}

#[async_trait]
impl Transport for StdioTransport {
    async fn send(&self, message: &Message) -> Result<(), McpError> {
        self.pipe.write(message);
        Ok(())
    }

    fn send_in_background(&self, message: Message) {
        self.pipe.write(&message);
    }

    async fn close(&self) {
        self.pipe.lines.send(None).ok();
        self.process.stop().await;
    }
}

impl Pipe {
    fn write(&self, message: &Message) {
        self.lines.send(Some([self.wire.outgoing(message), "\n"].concat())).ok();
    }

    /// It gives the reason why there are no more.
    async fn read_frames(&self, stdout: ChildStdout, exit: Exit) -> String {
        let mut stdout = BufReader::with_capacity(64 << 10, stdout);
        let mut was_cut = false;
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
                let messages = self.wire.incoming(self.wire.text(line));
                was_cut = !is_whole && messages.is_empty();
                messages
                    .into_iter()
                    .filter_map(|message| self.wire.listener.on_message(message, None))
                    .for_each(|reply| self.write(&reply));
            }
            None
        };
        let overrun = tokio::select! {
            overrun = read_all => overrun,
            () = async { exit.clone().status().await; sleep(LAST_WORDS).await } => None,
        };
        let when = if was_cut { " in the middle of a line" } else { "" };
        match overrun {
            Some(overrun) => overrun,
            None => match timeout(LAST_WORDS, exit.status()).await {
                Ok(Some(status)) => format!("the server exited ({status}){when}"),
                _ => format!("the server closed its stdout{when}"),
            },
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
        while !has_replied.load(Ordering::Relaxed) && lines.is_empty() && written.elapsed() < TIME_AWAKE {
            // Both, since the server may need this very core.
            std::thread::yield_now();
            tokio::task::yield_now().await;
        }
    }
}

/// Up to `limit` bytes of the next line. `None` at the end.
async fn read_line(reader: &mut BufReader<impl AsyncRead + Unpin>, limit: usize) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    reader.take(limit as u64).read_until(b'\n', &mut line).await.ok().filter(|length| *length > 0)?;
    Some(line)
}

async fn drain_stderr(stderr: ChildStderr, wire: Arc<Wire>, tail: OutputTail) {
    let mut stderr = BufReader::with_capacity(64 << 10, stderr);
    while let Some(line) = read_line(&mut stderr, LONGEST_STDERR_LINE).await {
        tail.push(&line);
        (wire.observer)(ServerActivity::Stderr(String::from_utf8_lossy(&line).trim_end()));
    }
}
