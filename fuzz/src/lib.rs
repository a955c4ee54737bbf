//! What the fuzz targets share. Each file in `targets/` checks one law, and passes its check to
//! [`fuzz_bytes!`] or [`fuzz_text!`].
//!
//! `fuzz/run` builds the targets with libFuzzer. In an ordinary build, a target instead runs its check on each
//! file that is named on its command line, which reproduces a finding without a nightly compiler.

use std::fs;

use ocarina::fuzzing::{Diagnostic, Document, Rondo};
use tempfile::NamedTempFile;

/// The steps that the bundled plugins provide.
const PLUGIN_STEPS: [&str; 5] = ["print", "request", "set", "sleep", "value"];

/// Makes a `fn(&[u8])` the target's entry point.
#[macro_export]
macro_rules! fuzz_bytes {
    ($check:expr) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|input: &[u8]| {
            $check(input);
        });

        #[cfg(not(fuzzing))]
        fn main() {
            $crate::check_files_from_arguments($check);
        }
    };
}

/// Makes a `fn(&str)` the target's entry point. It gets the input up to the first byte that is not UTF-8.
#[macro_export]
macro_rules! fuzz_text {
    ($check:path) => {
        fn check_as_text(input: &[u8]) {
            $check(input.utf8_chunks().next().map_or("", |chunk| chunk.valid()));
        }

        $crate::fuzz_bytes!(check_as_text);
    };
}

pub fn check_files_from_arguments(check: fn(&[u8])) {
    for path in std::env::args_os().skip(1) {
        check(&fs::read(path).expect("each argument is a file"));
    }
}

/// The parsers take a path, and some choose the format by its suffix.
pub fn temporary_file(suffix: &str, content: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(suffix).unwrap();
    fs::write(&file, content).unwrap();
    file
}

/// Parses a rondo. One with errors may still give a tree.
pub fn read_rondo(content: &[u8]) -> (Option<Rondo>, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let Some(document) = Document::load(temporary_file(".yaml", content).path(), &mut diagnostics) else {
        return (None, diagnostics);
    };
    document.plugins(&mut diagnostics);
    let (rondo, _motif_paths) = document.into_rondo(&PLUGIN_STEPS, &mut diagnostics);
    (rondo, diagnostics)
}
