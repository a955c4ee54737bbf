//! Writing lines to a server's stdin, without waiting for the server to read them.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker, ready};

use bytes::{Buf, BytesMut};
use tokio::io::AsyncWrite;
use tokio::process::ChildStdin;
use tokio::runtime::Handle;

use crate::base::sync::lock;

#[derive(Clone)]
pub struct StdinWriter {
    buffer: Arc<Mutex<StdinBuffer>>,
    runtime: Handle,
}

struct StdinBuffer {
    /// It is `None` once it is closed, or a write has failed.
    stdin: Option<ChildStdin>,
    unwritten: BytesMut,
    is_closing: bool,
}

impl StdinWriter {
    pub fn new(stdin: ChildStdin) -> Self {
        let buffer = StdinBuffer { stdin: Some(stdin), unwritten: BytesMut::new(), is_closing: false };
        Self { buffer: Arc::new(Mutex::new(buffer)), runtime: Handle::current() }
    }

    /// The line is written at once if the pipe has room. Otherwise a task writes it, and all that follows.
    pub fn write_line(&self, line: &str) {
        let mut buffer = lock(&self.buffer);
        if buffer.is_closing {
            return;
        }
        let has_earlier_lines = !buffer.unwritten.is_empty();
        buffer.unwritten.extend_from_slice(line.as_bytes());
        buffer.unwritten.extend_from_slice(b"\n");
        if !has_earlier_lines && buffer.poll_write(&mut Context::from_waker(Waker::noop())).is_pending() {
            let shared = self.buffer.clone();
            self.runtime.spawn(poll_fn(move |context| lock(&shared).poll_write(context)));
        }
    }

    /// Closes stdin after the lines that are still unwritten.
    pub fn close(&self) {
        let mut buffer = lock(&self.buffer);
        buffer.is_closing = true;
        if buffer.unwritten.is_empty() {
            buffer.stdin = None;
        }
    }

    pub fn unwritten_bytes(&self) -> usize {
        lock(&self.buffer).unwritten.len()
    }
}

impl StdinBuffer {
    fn poll_write(&mut self, context: &mut Context) -> Poll<()> {
        while let Some(stdin) = &mut self.stdin
            && !self.unwritten.is_empty()
        {
            match ready!(Pin::new(stdin).poll_write(context, &self.unwritten)) {
                Ok(count) => self.unwritten.advance(count),
                // This needs no report of its own, since the reader sees the server go.
                Err(_) => self.stdin = None,
            }
        }
        if self.is_closing {
            self.stdin = None;
        }
        Poll::Ready(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Stdio;

    use tokio::process::Command;

    use super::*;

    #[tokio::test]
    async fn lines_that_overfill_the_pipe_arrive_in_order_before_it_is_closed() {
        let mut cat = Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let writer = StdinWriter::new(cat.stdin.take().unwrap());
        let mut expected = String::new();
        for line in ["first", &"long ".repeat(200_000), "last"] {
            writer.write_line(line);
            expected += &format!("{line}\n");
            tokio::task::yield_now().await;
        }
        assert!(writer.unwritten_bytes() > 0);
        writer.close();
        writer.write_line("too late");
        assert!(cat.wait_with_output().await.unwrap().stdout == expected.as_bytes());
    }
}
