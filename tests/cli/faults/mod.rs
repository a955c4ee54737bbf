//! Faults outside Ocarina: failing disks, dying servers and SIGTERM.
//!
//! Malformed replies are tested in `servers`, and dropped HTTP streams in `http`.

mod disk;
mod outputs;
mod replies;
mod sigterm;
