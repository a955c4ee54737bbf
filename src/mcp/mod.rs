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

pub use answers::{Answer, Capabilities, Root, Round};
pub use auth::{ClientCredentials, Login, logout};
pub use cassette::{Cassette, Deck, Entry as CassetteEntry};
pub use catalog::Tool;
pub use content::{ToolResult, resource_text};
pub use error::{Error, ErrorKind, RpcError};
pub use exchange::{Asked, Exchange, Exchanges};
pub use host::{HostLines, tell_host};
pub use message::Message;
pub use named::{GivenServer, NamedServers, Outline};
pub use relay::Relay;
pub use revision::Revision;
pub use session::Session;
pub use target::{Endpoint, Launch, Target, Web};
pub use wire::{Activity, Direction, Observer};

/// The most that one message from a server may hold.
const LARGEST_FRAME: usize = 256 << 20;
