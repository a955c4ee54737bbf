//! Finding servers, reaching them and agreeing on a revision.
//!
//! ```text
//! Session ─ Connection ─ Transport (stdio, Streamable HTTP, HTTP+SSE, a cassette) ─ the server
//!               ▲             │
//!               └─── Wire ────┘
//! ```

mod answers;
mod auth;
mod cassette;
mod content;
mod error;
mod exchange;
mod host;
mod http;
mod message;
mod named;
mod process;
mod relay;
mod revision;
mod session;
mod stdio;
mod target;
mod transport;
mod wire;

pub use answers::{Answer, Capabilities, Root, SamplingRound};
pub use auth::{ClientCredentials, Login, logout};
pub use cassette::{Cassette, CassetteEntry, CassetteReader};
pub use content::{ToolResult, resource_text};
pub use error::{McpError, McpErrorKind, RpcError};
pub use exchange::{Exchange, ExchangeTracker, RecordedQuestion};
pub use host::{HostInput, send_to_host};
pub use message::Message;
use message::{is_handshake_method, non_null_field};
pub use named::{NamedServers, ServerArgument, ServerListing};
pub use relay::Relay;
pub use revision::Revision;
pub use session::{CallContext, ProgressObserver, Session, Tool};
pub use target::{Endpoint, HttpEndpoint, ServerCommand, ServerTarget};
pub use wire::{Direction, Observer, ServerActivity};
use wire::{Listener, Wire};

/// The most that one message from a server may hold.
const MAX_FRAME_BYTES: usize = 256 << 20;
