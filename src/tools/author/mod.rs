//! For those who write plugins: a project to start from, its build, and its examples as tests.

mod examples;
mod project;
mod toolchain;
mod wrap;

pub use examples::try_example;
pub use project::{Language, scaffold};
pub use toolchain::build;
