//! Driving one call into a plugin: answering its requests, and enforcing its timeout.

use std::pin::pin;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;
use wasmtime::format_err;

use super::host::{CallHost, HostRequest, PendingHostRequest};
use crate::plugin::LogLevel;

const MAX_LOGS_PER_CALL: usize = 1000;

/// The host's end of one instance's channel.
pub struct CallSupervisor {
    pub requests: mpsc::UnboundedReceiver<PendingHostRequest>,
    pub call_timeout: Duration,
}

impl CallSupervisor {
    /// Runs `call` until it ends or has used up its time.
    ///
    /// wasmtime's epochs only make running wasm yield. The timer here is what stops a call, so it also
    /// covers a plugin that waits inside WASI.
    pub async fn run<T>(
        &mut self,
        call: impl Future<Output = wasmtime::Result<T>>,
        host: &mut CallHost<'_>,
    ) -> wasmtime::Result<T> {
        let mut call = pin!(call);
        let mut time_left = self.call_timeout;
        let mut log_count = 0;
        while !time_left.is_zero() {
            let resumed_at = Instant::now();
            let PendingHostRequest { request, reply_sender } = tokio::select! {
                biased;
                outcome = &mut call => return outcome,
                Some(pending) = self.requests.recv() => pending,
                () = tokio::time::sleep(time_left) => break,
            };
            let time_before_request = resumed_at.elapsed();
            let is_wait = host.waits_for(&request);
            let reply = match limit_logs(request, &mut log_count) {
                Some(request) => host.answer(request).await,
                None => Ok(None),
            };
            // Waiting for a server or a timer does not count as the plugin's time. Answering any other
            // request does, or a loop that only makes such requests would never time out.
            let time_used = if is_wait { time_before_request } else { resumed_at.elapsed() };
            time_left = time_left.saturating_sub(time_used);
            reply_sender.send(reply).ok();
        }
        Err(format_err!("it ran for more than its {:?}", self.call_timeout))
    }
}

/// Counts log requests. The one that reaches the limit becomes a warning, and later ones are dropped.
fn limit_logs(request: HostRequest, log_count: &mut usize) -> Option<HostRequest> {
    if !matches!(request, HostRequest::Log { .. }) {
        return Some(request);
    }
    *log_count += 1;
    if *log_count < MAX_LOGS_PER_CALL {
        Some(request)
    } else if *log_count == MAX_LOGS_PER_CALL {
        Some(HostRequest::Log {
            level: LogLevel::Warn,
            text: "the rest of this call's log is dropped".into(),
        })
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::context::EmptyContext;

    #[test]
    fn the_log_ends_with_a_warning_at_the_limit() {
        let mut log_count = 0;
        let mut texts = Vec::new();
        for _ in 0..MAX_LOGS_PER_CALL + 5 {
            let request = HostRequest::Log { level: LogLevel::Info, text: "line".into() };
            if let Some(HostRequest::Log { text, .. }) = limit_logs(request, &mut log_count) {
                texts.push(text);
            }
        }
        assert_eq!(texts[MAX_LOGS_PER_CALL - 2..], ["line", "the rest of this call's log is dropped"]);
        assert!(limit_logs(HostRequest::Variable { name: "city".into() }, &mut log_count).is_some());
    }

    #[tokio::test]
    async fn a_call_that_never_ends_times_out() {
        let (_sender, requests) = mpsc::unbounded_channel();
        let mut supervisor = CallSupervisor { requests, call_timeout: Duration::from_millis(1) };
        let call = std::future::pending::<wasmtime::Result<()>>();
        let error = supervisor.run(call, &mut CallHost::ReadOnly(&EmptyContext)).await.unwrap_err();
        assert_eq!(error.to_string(), "it ran for more than its 1ms");
    }

    #[tokio::test]
    async fn only_a_step_may_sleep() {
        let (sender, requests) = mpsc::unbounded_channel();
        let mut supervisor = CallSupervisor { requests, call_timeout: Duration::from_secs(60) };
        let call = async {
            let (reply_sender, reply) = tokio::sync::oneshot::channel();
            sender
                .send(PendingHostRequest { request: HostRequest::Sleep(Duration::ZERO), reply_sender })
                .unwrap();
            Ok(reply.await.unwrap())
        };
        let reply = supervisor.run(call, &mut CallHost::ReadOnly(&EmptyContext)).await.unwrap();
        assert_eq!(reply.unwrap_err(), "the `runner` functions work only while a step runs");
    }
}
