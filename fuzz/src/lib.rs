//! Ocarina is a program and no library, so the modules with its parsers are compiled here again.

#![allow(dead_code, unused_imports, reason = "the rest of Ocarina uses them")]

#[path = "../../src/suite/data/mod.rs"]
pub mod data;
#[path = "../../src/diagnostic/mod.rs"]
pub mod diagnostic;
#[path = "../../src/rondo/mod.rs"]
pub mod rondo;
#[path = "../../src/secrets/mod.rs"]
pub mod secrets;
#[path = "../../src/snapshot/mod.rs"]
pub mod snapshot;
#[path = "../../src/value/mod.rs"]
pub mod value;

use std::sync::{Mutex, MutexGuard};

use tempfile::NamedTempFile;

use crate::diagnostic::Diagnostic;
use crate::rondo::{Document, Rondo};

pub fn file(suffix: &str, content: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(suffix).unwrap();
    std::fs::write(&file, content).unwrap();
    file
}

pub fn read_rondo(content: &[u8]) -> (Option<Rondo>, Vec<Diagnostic>) {
    let mut mistakes = Vec::new();
    let document = Document::load(file(".yaml", content).path(), &mut mistakes);
    let rondo = document.and_then(|document| {
        document.plugins(&mut mistakes);
        document.into_rondo(&["print", "request", "set", "sleep", "value"], &mut mistakes).0
    });
    (rondo, mistakes)
}

// What those modules take from the ones that are left out.

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap()
}

mod engine {
    pub struct Given<'a> {
        pub values: &'a crate::value::Fields,
        pub are_cells: bool,
    }
}

mod web {
    pub fn is_url(text: &str) -> bool {
        text.starts_with("http")
    }
}
