//! Ocarina's own stdin and stdout, where it stands in the place of a server.

use std::io::{BufRead, Read, Write};

use tokio::sync::mpsc;

use super::MAX_FRAME_BYTES;
use super::message::Message;

pub struct HostInput(mpsc::Receiver<Message>);

impl HostInput {
    pub fn start() -> Self {
        let (sender, messages) = mpsc::channel(16);
        std::thread::spawn(move || {
            let (mut stdin, mut line) = (std::io::stdin().lock(), Vec::new());
            while stdin
                .by_ref()
                .take(MAX_FRAME_BYTES as u64)
                .read_until(b'\n', &mut line)
                .is_ok_and(|length| length > 0)
            {
                let text = String::from_utf8_lossy(&line);
                if !text.trim().is_empty()
                    && Message::parse_lenient(text.trim())
                        .into_iter()
                        .any(|message| sender.blocking_send(message).is_err())
                {
                    return;
                }
                line.clear();
            }
        });
        Self(messages)
    }

    /// `None` once the host has closed its end.
    pub async fn next(&mut self) -> Option<Message> {
        self.0.recv().await
    }
}

/// A host that has gone is noticed on stdin.
pub fn send_to_host(message: &Message) {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(format!("{}\n", message.on_one_line()).as_bytes()).and_then(|()| stdout.flush()).ok();
}
