//! Any file gives a rondo or says why not, and each mistake can be underlined.

#![no_main]

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let (rondo, mistakes) = ocarina_fuzz::read_rondo(content);
    assert!(rondo.is_some() || !mistakes.is_empty());
    for (line, underlined) in mistakes.iter().filter_map(|mistake| mistake.span.first_line()) {
        assert!(line.get(underlined).is_some());
    }
});
