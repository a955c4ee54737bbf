/// Ctrl-C, and on Unix SIGTERM too.
pub struct Signals {
    #[cfg(unix)]
    streams: Vec<tokio::signal::unix::Signal>,
}

#[cfg(unix)]
impl Signals {
    pub fn listen() -> Self {
        use tokio::signal::unix::{SignalKind, signal};
        // One that cannot be caught ends Ocarina outright, and the servers' watchdogs see to them.
        Self {
            streams: [SignalKind::interrupt(), SignalKind::terminate()]
                .into_iter()
                .flat_map(signal)
                .collect(),
        }
    }

    pub async fn next(&mut self) {
        let any_is_ready = |context: &mut std::task::Context| {
            let is_ready = self.streams.iter_mut().any(|stream| stream.poll_recv(context).is_ready());
            if is_ready { std::task::Poll::Ready(()) } else { std::task::Poll::Pending }
        };
        std::future::poll_fn(any_is_ready).await;
    }
}

#[cfg(not(unix))]
impl Signals {
    pub fn listen() -> Self {
        Self {}
    }

    pub async fn next(&mut self) {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}
