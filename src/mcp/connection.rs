//! JSON-RPC with one server: a request in, its raw result out.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::model::{
    CancelledNotificationParam, ClientConfig, ClientNotification, ClientRequest, ClientResult, ErrorCode,
    ErrorData, RequestId, ServerNotification, ServerRequest,
};
use rmcp::service::{
    NotificationContext, PeerRequestOptions, RequestContext, RunningService, serve_directly,
};
use rmcp::{RoleClient, Service, ServiceError};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::stdio::StdioServer;
use super::wire::{Observer, Wire};
use super::{Endpoint, Error, http, stdio};
use crate::lock;
use crate::tail::Tail;
use crate::value::Value;

/// For a last cancellation, and for ending an HTTP session.
const TIME_TO_PART: Duration = Duration::from_secs(1);

pub struct Connection {
    pub wire: Arc<Wire>,
    service: RunningService<RoleClient, Responder>,
    child: Option<StdioServer>,
    cancellations: Mutex<JoinSet<()>>,
}

impl Connection {
    pub fn open(endpoint: &Endpoint, observer: &Observer, stderr: &Tail) -> Result<Self, Error> {
        let wire = Wire::new(observer.clone());
        // The handshake is ours, as rmcp's waits on a fixed timer and cannot restart a process.
        let (service, child) = match endpoint {
            Endpoint::Stdio(launch) => {
                let (transport, child) = stdio::start(launch, &wire, stderr).map_err(Error::Closed)?;
                (serve_directly(Responder, transport, None), Some(child))
            }
            Endpoint::Http(web) => {
                (serve_directly(Responder, http::start(web, &wire).map_err(Error::Closed)?, None), None)
            }
        };
        Ok(Self { wire, service, child, cancellations: Mutex::default() })
    }

    /// Dropping the future cancels the request at the server. rmcp's cache sits above the way
    /// that this sends, so every request reaches the live server.
    pub async fn request(&self, request: ClientRequest) -> Result<Value, Error> {
        let is_cancellable = !matches!(request.method(), "initialize" | "server/discover");
        let sent = self.service.send_request_with_option(request, PeerRequestOptions::no_options()).await;
        let handle = sent.map_err(|error| self.explain(&error))?;
        let mut pending = Pending { connection: self, id: handle.id.clone(), is_cancellable };
        let stand_in = handle.await_response().await;
        pending.is_cancellable = false;
        let unexplained = || Err(self.explain(&stand_in.err().unwrap_or(ServiceError::UnexpectedResponse)));
        self.wire.settle(&pending.id).unwrap_or_else(unexplained)
    }

    pub async fn notify(&self, notification: ClientNotification) -> Result<(), Error> {
        self.service.send_notification(notification).await.map_err(|error| self.explain(&error))
    }

    /// Sends a request for which nobody waits, such as one that cancels a task.
    pub fn request_in_passing(&self, request: ClientRequest) {
        let (peer, wire) = (self.service.peer().clone(), self.wire.clone());
        self.in_background(async move {
            if let Ok(handle) =
                peer.send_request_with_option(request, PeerRequestOptions::with_timeout(TIME_TO_PART)).await
            {
                let id = handle.id.clone();
                handle.await_response().await.ok();
                wire.settle(&id);
            }
        });
    }

    fn in_background(&self, work: impl Future<Output = ()> + Send + 'static) {
        let mut cancellations = lock(&self.cancellations);
        while cancellations.try_join_next().is_some() {}
        cancellations.spawn(work);
    }

    fn explain(&self, error: &ServiceError) -> Error {
        match (self.child.as_ref().and_then(StdioServer::ending), error) {
            (Some(ending), _) => Error::Closed(ending),
            (None, ServiceError::TransportClosed) => {
                Error::Exchange("the connection ended before the server replied".into())
            }
            (None, ServiceError::TransportSend(error)) => Error::Exchange(error.error.to_string()),
            (None, error) => Error::Exchange(error.to_string()),
        }
    }

    pub async fn close(mut self) {
        let cancellations = std::mem::take(&mut *lock(&self.cancellations));
        timeout(TIME_TO_PART, cancellations.join_all()).await.ok();
        match self.child {
            Some(child) => child.stop().await,
            None => drop(self.service.close_with_timeout(TIME_TO_PART).await),
        }
    }
}

struct Pending<'a> {
    connection: &'a Connection,
    id: RequestId,
    is_cancellable: bool,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if self.connection.wire.settle(&self.id).is_none() && self.is_cancellable {
            let peer = self.connection.service.peer().clone();
            let notice = CancelledNotificationParam::new(
                Some(self.id.clone()),
                Some("the client stopped waiting".into()),
            );
            self.connection.in_background(async move { drop(peer.notify_cancelled(notice).await) });
        }
    }
}

/// Answers what a server asks of its client. Nothing is improvised, so that is only `ping`.
struct Responder;

impl Service<RoleClient> for Responder {
    async fn handle_request(
        &self,
        request: ServerRequest,
        _: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        match request {
            ServerRequest::PingRequest(_) => Ok(ClientResult::empty(())),
            _ => Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "the rondo has no answer to this", None)),
        }
    }

    async fn handle_notification(
        &self,
        _: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        ClientConfig::default()
    }
}
