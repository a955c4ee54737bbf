//! Capturing a plugin's stdout and stderr.
//!
//! wasmtime's own memory pipe closes when it is full, which would fail a plugin that prints a lot.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

use crate::base::output_tail::OutputTail;

/// How much the plugin is invited to write at a time.
const MAX_WRITE_BYTES: usize = 64 << 10;

/// A stream that never fills, because it keeps only the end of what is written.
#[derive(Clone)]
pub struct OutputCapture(pub OutputTail);

impl IsTerminal for OutputCapture {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for OutputCapture {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }
}

impl OutputStream for OutputCapture {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.0.push(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_WRITE_BYTES)
    }
}

#[async_trait::async_trait]
impl Pollable for OutputCapture {
    async fn ready(&mut self) {}
}

impl AsyncWrite for OutputCapture {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.0.push(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;

    use super::*;

    #[test]
    fn both_kinds_of_stream_write_to_the_same_tail() {
        let tail = OutputTail::default();
        let capture = OutputCapture(tail.clone());
        capture.p2_stream().write(Bytes::from_static(b"one\n")).unwrap();
        let mut stream = Box::into_pin(capture.async_stream());
        futures::FutureExt::now_or_never(stream.write_all(b"two\n")).unwrap().unwrap();
        assert_eq!(tail.take().unwrap(), "one\ntwo");
    }

    #[test]
    fn the_stream_stays_open_after_a_lot_of_output() {
        let tail = OutputTail::default();
        let mut stream = OutputCapture(tail.clone()).p2_stream();
        for _ in 0..100 {
            assert_eq!(stream.check_write().unwrap(), MAX_WRITE_BYTES);
            stream.write(Bytes::from(vec![b'x'; MAX_WRITE_BYTES])).unwrap();
        }
        stream.write(Bytes::from_static(b"\nlast words")).unwrap();
        assert_eq!(tail.take().unwrap().lines().last(), Some("last words"));
    }
}
