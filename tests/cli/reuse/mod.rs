//! `record`, cassettes, `mock`, `serve` and `load`.

mod cassettes;
mod load;
mod official_clients;
pub mod peers;
mod record;
mod serve;
mod serve_http;
