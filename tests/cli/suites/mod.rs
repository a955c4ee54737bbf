//! Folders of rondos, reports, secrets, snapshots and data rows.

#[cfg(unix)]
mod action;
mod data;
mod folders;
mod reports;
mod secrets;
mod snapshots;
