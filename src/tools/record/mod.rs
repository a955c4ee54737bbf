//! `ocarina record`: stands between an MCP host and a server, and writes the host's calls as a rondo.
//!
//! Start with [`record_session`] (`session`). The `recorder` turns each finished call into a step. `links`
//! replaces ids that came from earlier outputs with variables: `distinctive` says what counts as an id, and
//! `origin` writes the grab that finds it again.

mod distinctive;
mod links;
mod origin;
mod recorder;
mod session;

pub use self::session::{RecordOptions, record_session};
