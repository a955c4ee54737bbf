//! The two transports over HTTP.
//!
//! Start with [`StreamableTransport`] (`streamable`). [`LegacySseTransport`] is the one that it replaced.
//! Both send their requests through `client` and read server-sent events through `events`.

mod client;
mod cookies;
mod error_response;
mod events;
mod headers;
mod legacy_sse;
mod probe;
mod streamable;

pub use headers::header_parameters;
pub use legacy_sse::LegacySseTransport;
pub use streamable::StreamableTransport;
