//! The commands that are more than playing a suite. Each folder has one job, and none uses another.

pub mod author;
pub mod demo;
pub mod editor;
pub mod load;
pub mod record;
pub mod serve;
