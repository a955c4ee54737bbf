//! Ocarina in the place of a server: rondos as tools, and cassettes.

mod guard;
mod handler;
mod http;
mod mock;
mod pool;
mod tool;
mod toolbox;

pub use self::http::{HttpListener, ListenAddress, TlsFiles};
pub use self::mock::{mock_over_http, mock_over_stdio};
pub use self::tool::RondoTool;
pub use self::toolbox::{Limits, Toolbox};
