//! The commands that are more than playing a suite. Each has one job, and none uses another.

pub mod author;
pub mod demo;
pub mod editor;
pub mod hum;
pub mod load;
pub mod login;
pub mod record;
pub mod serve;
pub mod verify;
