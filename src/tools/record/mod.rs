//! `ocarina record`: stands between an MCP host and a server, and writes the host's calls as a rondo.

mod distinctive;
mod links;
mod origin;
mod recorder;
mod session;

pub use self::session::{RecordOptions, record_session};
