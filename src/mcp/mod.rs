//! Finding servers, reaching them and agreeing on a revision.
//!
//! ```text
//! Session ─ Connection ─ Transport (stdio, Streamable HTTP, HTTP+SSE, a cassette) ─ the server
//!               ▲             │
//!               └─── Wire ────┘
//! ```

mod answers;
mod auth;
mod calls;
mod cassette;
mod catalog;
mod connection;
mod content;
mod error;
mod exchange;
mod handshake;
mod host;
mod http;
mod inbox;
mod message;
mod named;
mod process;
mod relay;
mod revision;
mod session;
mod stdio;
mod target;
mod tasks;
mod transport;
mod wire;

pub use answers::{Answer, Capabilities, Root, SamplingRound};
pub use auth::{ClientCredentials, Login, logout};
pub use cassette::{Cassette, CassetteEntry, CassetteReader};
pub use catalog::Tool;
pub use content::{ToolResult, resource_text};
pub use error::{McpError, McpErrorKind, RpcError};
pub use exchange::{Exchange, Exchanges, RecordedQuestion};
pub use host::{HostLines, tell_host};
pub use message::Message;
pub use named::{NamedServers, ServerArgument, ServerListing};
pub use relay::Relay;
pub use revision::Revision;
pub use session::Session;
pub use target::{Endpoint, HttpEndpoint, ServerCommand, ServerTarget};
pub use wire::{Direction, Observer, ServerActivity};

/// The most that one message from a server may hold.
const MAX_FRAME_BYTES: usize = 256 << 20;
