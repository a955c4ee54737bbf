//! The two transports over HTTP.

mod client;
mod events;
mod headers;
mod old_sse;
mod streamable;

pub use headers::header_parameters;
pub use old_sse::EventTransport;
pub use streamable::StreamableTransport;
