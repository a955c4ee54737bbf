//! A source of "random" bytes that always gives the same ones.
//!
//! The jsonschema crate asks for randomness to seed its hash tables. The target `wasm32-unknown-unknown` has
//! none, and fixed seeds make a check repeatable.

/// The getrandom crate calls this by its name, as `plugins/bundle` selects that crate's custom backend.
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    destination: *mut u8,
    length: usize,
) -> Result<(), getrandom::Error> {
    for offset in 0..length {
        let arbitrary_byte = (offset as u8).wrapping_mul(167).wrapping_add(13);
        // SAFETY: getrandom passes a buffer of `length` writable bytes.
        unsafe { destination.add(offset).write(arbitrary_byte) };
    }
    Ok(())
}
