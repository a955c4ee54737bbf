//! What goes wrong round a run. Malformed replies are in `servers`, and dropped streams in `http`.

mod disk;
mod replies;
mod sigterm;
