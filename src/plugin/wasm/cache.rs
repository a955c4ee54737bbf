//! The cache of native code on disk. It only saves time: if anything goes wrong here, the plugin is compiled.
//!
//! A file holds wasmtime's serialised component, followed by the CRC-32 of those bytes.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use wasmtime::Engine;
use wasmtime::component::Component;

use crate::base::{files, locations};

/// The CRC-32 of any bytes that are followed by their own CRC-32.
const CRC32_RESIDUE: u32 = 0x2144_df1c;
const READ_BUFFER_BYTES: usize = 128 << 10;

/// The place in the cache for one component, as one engine compiles it. The file may not exist.
pub struct CacheEntry {
    path: PathBuf,
}

impl CacheEntry {
    /// Returns `None` if the user has no cache folder.
    pub fn new(sha256: &str, engine: &Engine) -> Option<Self> {
        Some(Self::in_folder(&locations::cache()?.join("native"), sha256, engine))
    }

    fn in_folder(folder: &Path, sha256: &str, engine: &Engine) -> Self {
        let mut engine_hash = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut engine_hash);
        Self { path: folder.join(format!("{sha256}-{:016x}.cwasm", engine_hash.finish())) }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Returns `None` if the file is missing or damaged.
    pub fn load(&self, engine: &Engine) -> Option<Component> {
        if file_crc32(&self.path).ok()? != CRC32_RESIDUE {
            return None;
        }
        // SAFETY: wasmtime runs these bytes unchecked. They are in the user's own folder, `store`
        // replaces a file and never changes one, and the checksum has ruled out damage.
        unsafe { Component::deserialize_file(engine, &self.path) }.ok()
    }

    pub fn store(&self, component: &Component) -> wasmtime::Result<()> {
        let code = component.serialize()?;
        let checksum = crc32fast::hash(&code).to_le_bytes();
        Ok(files::write_atomically(&self.path, &[&code, &checksum])?)
    }
}

fn file_crc32(path: &Path) -> io::Result<u32> {
    let mut reader = BufReader::with_capacity(READ_BUFFER_BYTES, File::open(path)?);
    let mut hasher = crc32fast::Hasher::new();
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hasher.finalize());
        }
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EMPTY_COMPONENT: &[u8] = b"\0asm\x0d\0\x01\0";

    fn stored_entry(folder: &Path, engine: &Engine) -> CacheEntry {
        let entry = CacheEntry::in_folder(folder, "abc", engine);
        entry.store(&Component::from_binary(engine, EMPTY_COMPONENT).unwrap()).unwrap();
        entry
    }

    #[test]
    fn a_stored_component_loads_only_under_its_own_hash() {
        let folder = tempfile::tempdir().unwrap();
        let engine = Engine::default();
        assert!(stored_entry(folder.path(), &engine).load(&engine).is_some());
        assert!(CacheEntry::in_folder(folder.path(), "def", &engine).load(&engine).is_none());
    }

    #[test]
    fn a_file_with_a_wrong_checksum_is_not_loaded() {
        let folder = tempfile::tempdir().unwrap();
        let engine = Engine::default();
        let entry = stored_entry(folder.path(), &engine);
        let mut bytes = std::fs::read(&entry.path).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        std::fs::write(&entry.path, bytes).unwrap();
        assert!(entry.load(&engine).is_none());
    }

    #[test]
    fn engines_with_different_settings_do_not_share_a_file() {
        let interruptible = Engine::new(wasmtime::Config::new().epoch_interruption(true)).unwrap();
        let path = |engine: &Engine| CacheEntry::in_folder(Path::new("cache"), "abc", engine).path;
        assert_eq!(path(&Engine::default()), path(&Engine::default()));
        assert_ne!(path(&Engine::default()), path(&interruptible));
    }

    #[test]
    fn the_checksum_covers_a_file_that_is_larger_than_the_buffer() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("large");
        let bytes = vec![7; READ_BUFFER_BYTES * 2 + 1];
        std::fs::write(&path, &bytes).unwrap();
        assert_eq!(file_crc32(&path).unwrap(), crc32fast::hash(&bytes));
    }
}
