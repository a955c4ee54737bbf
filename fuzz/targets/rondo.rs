//! Any file gives a rondo or a diagnostic, and each diagnostic can be underlined.

#![cfg_attr(fuzzing, no_main)]

use ocarina_fuzz::{fuzz_bytes, read_rondo};

fuzz_bytes!(check);

fn check(content: &[u8]) {
    let (rondo, diagnostics) = read_rondo(content);
    assert!(rondo.is_some() || !diagnostics.is_empty());
    for diagnostic in &diagnostics {
        if let Some((line, underlined)) = diagnostic.span.first_line() {
            assert!(line.get(underlined).is_some());
        }
    }
}
