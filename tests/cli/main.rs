//! The built binary, driven as a user drives it. All of it is one program, so it links once.

mod answers;
mod assertions;
mod auth;
mod cache;
mod commands;
mod contract;
mod docs;
mod expressions;
mod files;
mod flow;
mod http;
mod mistakes;
mod named;
mod output;
mod plugins;
#[cfg(unix)]
mod processes;
mod project;
mod real_servers;
mod results;
mod reuse;
mod selectors;
mod servers;
mod suites;
mod values;
