//! The MCP client: finding servers, connecting to them and agreeing on a revision.
//!
//! Start with [`Session`] (`session`), which connects to a [`ServerTarget`] and makes calls.
//!
//! ```text
//! Session ─ Connection ─ Transport (stdio, Streamable HTTP, HTTP+SSE, a cassette) ─ the server
//!               ▲             │
//!               └─── Wire ────┘
//! ```
//!
//! - `named` reads the servers in config files, and `auth` gets tokens for those that need OAuth.
//! - `answers` replies to a server's own questions, and `content` reads the results of calls.
//! - `cassette` reads recorded exchanges, and `exchange` finds the exchanges in a stream of frames.
//! - `relay` and `host` are for commands in which an MCP host talks to Ocarina.

mod answers;
mod auth;
mod cassette;
mod content;
mod error;
mod exchange;
mod host;
mod http;
mod launch;
mod message;
mod named;
mod notifications;
mod pipe;
mod process;
mod relay;
mod revision;
mod session;
mod stdin_writer;
mod stdio;
mod target;
mod transport;
pub mod uri_template;
mod wire;

pub use answers::{Answer, AnsweredQuestion, AskUser, Capabilities, Question, Root, SamplingRound};
pub use auth::{
    CallbackAddress, ClientCredentials, Grant, IdentityProvider, Login, LogoutOutcome, SecretSource, logout,
};
pub use cassette::{Cassette, CassetteEntry, CassetteReader, CassetteUpdate};
pub use content::{ToolResult, content_blocks, first_binary_content, resource_text, without_frame};
pub use error::{McpError, McpErrorKind, RpcError};
pub use exchange::{Exchange, ExchangeTracker, NoReply, RecordedQuestion};
pub use host::{HostInput, send_to_host};
pub use message::Message;
use message::{is_handshake_method, non_null_field};
pub use named::{NamedServers, ServerArgument, ServerListing};
pub use relay::Relay;
pub use revision::Revision;
pub use session::{
    BacklogReader, CallContext, ProgressObserver, Session, Tool, TransportFacts, WantedNotification,
};
pub use target::{Endpoint, HttpEndpoint, ServerCommand, ServerTarget, ToolListRefresh};
pub use transport::EndOfInput;
pub use wire::{Direction, Observer, ServerActivity};
use wire::{Listener, Wire};

/// The size limit for one message from a server.
const MAX_FRAME_BYTES: usize = 256 << 20;
/// The limit for our answers that a server has not read yet.
const MAX_UNREAD_BYTES: usize = 64 << 20;
