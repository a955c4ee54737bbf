//! The built binary, driven as a user drives it. All of it is one program, so it links once.

mod answers;
mod assertions;
mod auth;
mod cache;
mod commands;
mod compatibility;
mod contract;
mod docs;
mod expressions;
#[cfg(target_os = "linux")]
mod faults;
mod files;
mod flow;
mod http;
#[cfg(target_os = "linux")]
mod limits;
mod mistakes;
mod named;
mod output;
mod plugins;
#[cfg(unix)]
mod processes;
mod project;
mod properties;
mod real_servers;
mod results;
mod reuse;
mod selectors;
mod servers;
mod suites;
mod values;
