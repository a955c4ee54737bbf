//! The project in `examples/project`, against a server with one mistake at a time.
