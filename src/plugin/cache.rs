//! Native code on disk. It is only ever a saving: whatever goes wrong here, the plugin is compiled.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use wasmtime::Engine;
use wasmtime::component::Component;

use crate::base::{files, folders};

/// What CRC-32 gives for any bytes that are followed by their own checksum.
const INTACT: u32 = 0x2144_df1c;

pub struct CacheEntry {
    path: PathBuf,
}

impl CacheEntry {
    /// `None` where the user has no cache folder.
    pub fn new(sha256: &str, engine: &Engine) -> Option<Self> {
        let folder = folders::cache()?.join("native");
        let mut engine_hash = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut engine_hash);
        Some(Self { path: folder.join(format!("{sha256}-{:016x}.cwasm", engine_hash.finish())) })
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    pub fn load(&self, engine: &Engine) -> Option<Component> {
        let path = &self.path;
        if checksum(File::open(path).ok()?).ok()? != INTACT {
            return None;
        }
        // SAFETY: wasmtime runs these bytes unchecked. They are in the user's own folder, `store`
        // replaces a file and never changes one, and the checksum has ruled out damage.
        unsafe { Component::deserialize_file(engine, path) }.ok()
    }

    pub fn store(&self, component: &Component) -> wasmtime::Result<()> {
        let code = component.serialize()?;
        Ok(files::write_atomically(&self.path, &[&code, &crc32fast::hash(&code).to_le_bytes()])?)
    }
}

fn checksum(file: File) -> io::Result<u32> {
    let mut reader = BufReader::with_capacity(128 << 10, file);
    let mut hasher = crc32fast::Hasher::new();
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hasher.finalize())
}
