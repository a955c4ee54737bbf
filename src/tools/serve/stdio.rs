//! Passes lines between Ocarina's stdio and rmcp, and takes batches apart on the way.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream};

use super::batches::{self, OpenBatches, cancelled_id, request_id};
use crate::mcp::Message;
use tokio::sync::mpsc::{self, UnboundedSender};

/// What the reading of stdin tells the writing of stdout.
enum BatchEvent {
    Opened(Vec<String>),
    Cancelled(String),
}

/// Returns when rmcp has closed its end of `server`, or the client its end of stdout.
pub async fn relay(server: DuplexStream) -> io::Result<()> {
    let (from_server, to_server) = tokio::io::split(server);
    let (sender, mut events) = mpsc::unbounded_channel();
    tokio::spawn(forward_stdin(to_server, sender));

    let mut lines = BufReader::new(from_server).lines();
    let mut stdout = tokio::io::stdout();
    let mut open = OpenBatches::default();
    loop {
        let output = tokio::select! {
            // A batch has to be known before its first reply is read.
            biased;
            Some(event) = events.recv() => match event {
                BatchEvent::Opened(ids) => {
                    open.open(ids.into_iter().collect());
                    None
                }
                BatchEvent::Cancelled(id) => open.stop_waiting_for(&id),
            },
            line = lines.next_line() => match line? {
                Some(line) => hold_if_in_batch(&mut open, line),
                None => return Ok(()),
            },
        };
        if let Some(output) = output {
            stdout.write_all((output + "\n").as_bytes()).await?;
            stdout.flush().await?;
        }
    }
}

fn hold_if_in_batch(open: &mut OpenBatches, line: String) -> Option<String> {
    if open.is_empty() {
        return Some(line);
    }
    match Message::parse_lenient(&line)[0].id() {
        Some(id) => open.add_reply(&id.json(), line),
        None => Some(line),
    }
}

async fn forward_stdin(
    mut server: impl AsyncWrite + Unpin,
    events: UnboundedSender<BatchEvent>,
) -> io::Result<()> {
    let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        let messages = Message::parse_lenient(String::from_utf8_lossy(&line).trim());
        let frames = match batches::split(&line) {
            Some(frames) => {
                events.send(BatchEvent::Opened(messages.iter().filter_map(request_id).collect())).ok();
                frames.into_iter().map(str::as_bytes).collect()
            }
            None => vec![line.as_slice()],
        };
        for id in messages.iter().filter_map(cancelled_id) {
            events.send(BatchEvent::Cancelled(id)).ok();
        }
        for frame in frames {
            server.write_all(&[frame, b"\n"].concat()).await?;
        }
    }
    server.shutdown().await
}
