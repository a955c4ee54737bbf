//! Ocarina's own stdin and stdout, for when an MCP host runs it as a server.

use std::io::{BufRead, Read, Write};

use tokio::sync::mpsc;

use super::MAX_FRAME_BYTES;
use super::message::Message;

/// The messages that the host writes to stdin.
pub struct HostInput(mpsc::Receiver<Message>);

impl HostInput {
    pub fn start() -> Self {
        let (sender, messages) = mpsc::channel(16);
        std::thread::spawn(move || read_stdin(&sender));
        Self(messages)
    }

    /// `None` once the host has closed its end.
    pub async fn next(&mut self) -> Option<Message> {
        self.0.recv().await
    }
}

fn read_stdin(sender: &mpsc::Sender<Message>) {
    let mut stdin = std::io::stdin().lock();
    loop {
        let mut line = Vec::new();
        let Ok(1..) = stdin.by_ref().take(MAX_FRAME_BYTES as u64).read_until(b'\n', &mut line) else {
            return;
        };
        let text = String::from_utf8_lossy(&line);
        if text.trim().is_empty() {
            continue;
        }
        for message in Message::parse_lenient(text.trim()) {
            if sender.blocking_send(message).is_err() {
                return;
            }
        }
    }
}

/// A failed write is ignored, because a host that has gone is noticed on stdin.
pub fn send_to_host(message: &Message) {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(format!("{}\n", message.on_one_line()).as_bytes()).and_then(|()| stdout.flush()).ok();
}
