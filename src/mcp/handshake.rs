//! Agreeing on a revision. Those up to 2025-11-25 start with `initialize`; 2026-07-28 has no
//! handshake, and is recognised by its answer to `server/discover`.

use std::pin::pin;
use std::time::Duration;

use rmcp::model::{
    ClientCapabilities, ClientNotification, ClientRequest, CustomRequest, GetMeta, Implementation,
    InitializeRequest, InitializeRequestParams, InitializedNotification, ProtocolVersion, TASKS_EXTENSION_ID,
};
use serde_json::{Value as Json, json};
use tokio::time::timeout;

use super::connection::Connection;
use super::wire::Observer;
use super::{Endpoint, Error, Revision, RpcError, Target};
use crate::tail::Tail;
use crate::value::{Fields, Value};

/// Only a server that answers an unknown method with nothing at all waits this out.
const SILENCE: Duration = Duration::from_secs(5);

/// How much later than the reply to a later request the probe's may still come.
const OUT_OF_ORDER: Duration = Duration::from_secs(1);

pub struct Agreement {
    pub revision: Revision,
    /// The server's name, version and revision.
    pub identity: Value,
}

pub async fn connect(
    target: &Target,
    observer: &Observer,
    stderr: &Tail,
) -> Result<(Connection, Agreement), Error> {
    let open = || Connection::open(&target.endpoint, observer, stderr);
    let connection = open()?;
    let probed = match (target.pinned, &target.endpoint) {
        (Some(pinned), _) => Probed::Agreed(pin_revision(&connection, pinned).await?),
        (None, Endpoint::Stdio(_)) => probe_process(&connection).await?,
        (None, Endpoint::Http(_)) => probe_address(&connection).await?,
    };
    let revision = match probed {
        Probed::Agreed(agreement) => return Ok((connection, agreement)),
        Probed::StartAgain(revision) => revision,
    };
    drop(connection);
    // What a server said about being probed would only mislead.
    stderr.take();
    let connection = open()?;
    let agreement = offer(&connection, revision).await?;
    Ok((connection, agreement))
}

enum Probed {
    Agreed(Agreement),
    /// The probe has used up the process, or rmcp's HTTP transport, which ends on a first refusal.
    StartAgain(Revision),
}

const AS_OLD: Probed = Probed::StartAgain(Revision::NEWEST_WITH_HANDSHAKE);

async fn offer(connection: &Connection, revision: Revision) -> Result<Agreement, Error> {
    if revision.has_handshake() { initialize(connection, revision).await } else { discover(connection).await }
}

async fn pin_revision(connection: &Connection, pinned: Revision) -> Result<Agreement, Error> {
    match offer(connection, pinned).await {
        Ok(agreement) if agreement.revision == pinned => Ok(agreement),
        Ok(agreement) => Err(Error::Closed(format!(
            "`protocol` pins {pinned}, but the server speaks {}",
            agreement.revision
        ))),
        Err(Error::Rpc(refusal)) => {
            Err(Error::Closed(format!("`protocol` pins {pinned}, and the server refused: {refusal}")))
        }
        Err(error) => Err(error),
    }
}

async fn probe_process(connection: &Connection) -> Result<Probed, Error> {
    // Twice, because Python's `mcp` 1.9 says nothing to the first and exits on the next line.
    let mut probe = pin!(async { tokio::join!(discover(connection), discover(connection)).0 });
    let is_new = |agreement: &Agreement| !agreement.revision.has_handshake();
    let old_way = initialize(connection, Revision::NEWEST_WITH_HANDSHAKE);
    let agreement = match timeout(SILENCE, &mut probe).await {
        Ok(Ok(agreement)) if is_new(&agreement) => Ok(agreement),
        Ok(Err(Error::Closed(_))) => return Ok(AS_OLD),
        Ok(_) => old_way.await,
        // It is old and silent, or it is slow to start and has answered the probe by now.
        Err(_) => match (old_way.await, timeout(OUT_OF_ORDER, probe).await) {
            (Ok(_), Ok(Ok(late))) if is_new(&late) => return Ok(Probed::StartAgain(late.revision)),
            (Err(Error::Rpc(_)), Ok(Ok(late))) if is_new(&late) => Ok(late),
            (agreement, _) => agreement,
        },
    };
    match agreement {
        Err(Error::Closed(_)) => Ok(AS_OLD),
        agreement => agreement.map(Probed::Agreed),
    }
}

async fn probe_address(connection: &Connection) -> Result<Probed, Error> {
    match discover(connection).await {
        Ok(agreement) if !agreement.revision.has_handshake() => Ok(Probed::Agreed(agreement)),
        Err(refusal @ Error::Status { status: 401 | 403, .. }) => Err(refusal),
        Ok(_) | Err(Error::Rpc(_) | Error::Status { .. }) => Ok(AS_OLD),
        Err(error) => Err(error),
    }
}

async fn discover(connection: &Connection) -> Result<Agreement, Error> {
    let ask = || connection.request(request(Revision::NEWEST, "server/discover", json!({})));
    let supported =
        |list: Option<Value>| list?.elements()?.iter().filter_map(|name| Revision::named(&name.text())).max();
    let result = match ask().await {
        // A server may refuse a revision and list that very one, as during a deployment.
        Err(Error::Rpc(refusal))
            if refusal.code == RpcError::UNSUPPORTED_REVISION
                && supported(refusal.whole.get("data").and_then(|data| data.get("supported")))
                    == Some(Revision::NEWEST) =>
        {
            ask().await?
        }
        result => result?,
    };
    let revision = supported(result.get("supportedVersions")).unwrap_or(Revision::NEWEST_WITH_HANDSHAKE);
    let info = result.get("_meta").and_then(|meta| meta.get("io.modelcontextprotocol/serverInfo"));
    Ok(Agreement::new(revision, info.or_else(|| result.get("serverInfo"))))
}

async fn initialize(connection: &Connection, offered: Revision) -> Result<Agreement, Error> {
    let params = InitializeRequestParams::new(ClientCapabilities::default(), ourselves())
        .with_protocol_version(version(offered));
    let result = connection.request(ClientRequest::InitializeRequest(InitializeRequest::new(params))).await?;
    let answered = result.get_string("protocolVersion").unwrap_or_default();
    let unknown = || {
        Error::Exchange(format!("the server speaks the revision {answered:?}, which Ocarina does not know"))
    };
    let revision = Revision::named(&answered).ok_or_else(unknown)?;
    connection
        .notify(ClientNotification::InitializedNotification(InitializedNotification::default()))
        .await?;
    Ok(Agreement::new(revision, result.get("serverInfo")))
}

impl Agreement {
    fn new(revision: Revision, info: Option<Value>) -> Self {
        let field =
            |key: &str| (key.to_owned(), info.as_ref().and_then(|info| info.get(key)).unwrap_or(Value::NULL));
        let protocol = ("protocol".to_owned(), Value::string(revision.as_str()));
        Self { revision, identity: Fields::from([field("name"), field("version"), protocol]).into() }
    }
}

/// A request as this revision wants it. Without a handshake, each says who is asking.
pub fn request(revision: Revision, method: &str, params: Json) -> ClientRequest {
    let mut request = ClientRequest::CustomRequest(CustomRequest::new(method, Some(params)));
    if !revision.has_handshake() {
        let mut capabilities = ClientCapabilities::default();
        capabilities.extensions = Some([(TASKS_EXTENSION_ID.to_owned(), serde_json::Map::new())].into());
        let meta = request.get_meta_mut();
        meta.set_protocol_version(version(revision));
        meta.set_client_info(ourselves());
        meta.set_client_capabilities(capabilities);
    }
    request
}

fn ourselves() -> Implementation {
    Implementation::new("ocarina", env!("CARGO_PKG_VERSION"))
}

fn version(revision: Revision) -> ProtocolVersion {
    let known = ProtocolVersion::KNOWN_VERSIONS.iter().find(|known| known.as_str() == revision.as_str());
    known.cloned().unwrap_or_default()
}
