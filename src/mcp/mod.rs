//! Finding servers, reaching them and agreeing on a revision. This is the only client of rmcp.
//!
//! ```text
//! Session ─ Connection ─ rmcp ─ Wire ─ stdio or http ─ the server
//! ```

mod calls;
mod catalog;
mod connection;
mod content;
mod error;
mod handshake;
mod http;
mod named;
mod process;
mod revision;
mod session;
mod stdio;
mod target;
mod wire;

pub use catalog::Tool;
pub use content::{ToolResult, resource_text};
pub use error::{Error, RpcError};
pub use named::NamedServers;
pub use revision::Revision;
pub use session::Session;
pub use target::{Endpoint, Launch, Target, Web};
pub use wire::{Activity, Direction, Observer};

/// The most that one message from a server may hold.
const LARGEST_FRAME: usize = 256 << 20;
