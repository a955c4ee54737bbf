//! `record`, cassettes, `mock`, `serve` and `load`.

mod cassettes;
pub mod clients;
mod load;
mod official_clients;
mod record;
mod serve;
mod serve_http;
