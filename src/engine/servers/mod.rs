//! A rondo's servers, from their description to running sessions.
//!
//! A [`RondoServer`] is one server, which starts when a step first needs it. A [`ServerSet`] has one for
//! each server of a rondo. A [`ServerPool`] lends sets to runs and makes more when all are in use.
//!
//! `resolve` expands a server's templates and applies `--server`, `endpoint` works out its command or its
//! URL, and `capabilities` works out what it may ask of the client.

mod capabilities;
mod endpoint;
mod pool;
mod resolve;
mod server;
mod set;

pub use self::pool::{ServerLease, ServerPool};
pub use self::server::{RondoServer, observer};
pub use self::set::ServerSet;
