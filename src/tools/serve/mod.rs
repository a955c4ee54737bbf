//! Ocarina as an MCP server.
//!
//! - [`serve_rondos`] (`rondos`) offers each rondo as a tool. `tool` is one such tool, `tool_server` limits
//!   and logs the calls, and `handler` connects that to rmcp, through `stdio` or `streamable`. Those add
//!   `batches` and `sessions`.
//! - [`serve_cassette`] (`mock`) answers from a cassette.
//!
//! Both speak stdio, or HTTP through `http`, where `guard` decides which requests get in.

mod batches;
mod guard;
mod handler;
mod http;
mod mock;
mod rondos;
mod sessions;
mod stdio;
mod streamable;
mod tool;
mod tool_server;

use self::http::HttpListener;
pub use self::http::{HttpOptions, ListenAddress, TlsFiles};
pub use self::mock::serve_cassette;
pub use self::rondos::{ServeOptions, serve_rondos};
pub use self::tool::ServerReuse;
pub use self::tool_server::CallOptions;
use crate::report::{Console, one_line};

/// Tells the user what is being served, and where. With no listener, that is on stdio.
fn announce(what: &str, listener: Option<&HttpListener>, console: &Console) {
    let place = listener.map_or("stdio", |listener| &listener.url);
    console.err(&format!("Serving {} on {place}\n", one_line(what)));
}
