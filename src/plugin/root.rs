//! The plugin's `/`, where the rondo's own folder is not granted.
//!
//! A guest's C library matches a path against the granted folders as text. It fails `./data/a`
//! although `data` is granted, and fails an ungranted path without telling the host. With an empty
//! folder at `/` those paths come here, to be sent on to their folder or noted as denied. Nothing
//! here grants anything: wasmtime still resolves every path beneath a granted folder.

use std::sync::Arc;

use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorFlags, ErrorCode, HostDescriptor, OpenFlags, PathFlags,
};
use wasmtime_wasi::{FsPerms, WasiCtxBuilder};

use super::instance::State;
use crate::syntax::Access;

/// The WASI version that wasmtime-wasi defines, whose functions these replace.
const TYPES: &str = "wasi:filesystem/types@0.2.12";

type Folder = Resource<Descriptor>;

#[derive(Default)]
pub struct Root {
    /// Our own handles, which the guest cannot close: to the empty folder, and to each granted one
    /// with its path from there.
    empty: Option<Folder>,
    granted: Vec<(Folder, String)>,
    /// The last path that was refused since this was last taken.
    pub denied: Option<(Access, String)>,
}

impl Root {
    /// Where no temporary folder can be made the plugin does without, and only the help is lost.
    pub fn open_empty(wasi: &mut WasiCtxBuilder) -> bool {
        tempfile::tempdir().is_ok_and(|folder| wasi.preopened_dir(&folder, "/", FsPerms::ReadOnly).is_ok())
    }

    /// For a plugin whose `/` is the empty folder.
    pub fn watch(state: &mut State) -> wasmtime::Result<()> {
        for (folder, path) in preopens::Host::get_directories(&mut state.filesystem())? {
            match path.trim_start_matches('/') {
                "" => state.root.empty = Some(folder),
                path => state.root.granted.push((folder, path.to_owned())),
            }
        }
        Ok(())
    }
}

fn route(state: &mut State, folder: Folder, path: String, access: Access) -> (Folder, String) {
    let opened = |folder: &Folder| match state.resources.get(folder) {
        Ok(Descriptor::Dir(opened)) => Some(Arc::as_ptr(&opened.dir)),
        _ => None,
    };
    let is_empty_root = state.root.empty.as_ref().is_some_and(|empty| opened(empty) == opened(&folder));
    let Some(wanted) = is_empty_root.then(|| Access::Read.normal_form(&path).ok()).flatten() else {
        return (folder, path);
    };
    let beneath = |(granted, granted_path): &(Folder, String)| {
        let rest = wanted.strip_prefix(granted_path)?;
        Some((granted.rep(), if rest.is_empty() { "." } else { rest.strip_prefix('/')? }))
    };
    match state.root.granted.iter().filter_map(beneath).min_by_key(|(_, rest)| rest.len()) {
        Some((granted, rest)) => (Resource::new_borrow(granted), rest.to_owned()),
        None => {
            state.root.denied = Some((access, wanted));
            (folder, path)
        }
    }
}

/// Replaces a function that takes a folder and a path with one that routes them first.
macro_rules! route {
    ($instance:ident, $name:literal, $method:ident($($before:ident: $Before:ty),*; $($after:ident: $After:ty),*), $access:expr) => {
        $instance.func_wrap_async(
            $name,
            |mut store: StoreContextMut<'_, State>, (folder, $($before,)* path, $($after),*): (Folder, $($Before,)* String, $($After),*)| {
                Box::new(async move {
                    let state = store.data_mut();
                    let (folder, path) = route(state, folder, path, $access);
                    match state.filesystem().$method(folder, $($before,)* path, $($after),*).await {
                        Ok(result) => Ok((Ok(result),)),
                        Err(error) => Ok((Err::<_, ErrorCode>(error.downcast()?),)),
                    }
                })
            },
        )?
    };
}

pub fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    linker.allow_shadowing(true);
    let mut types = linker.instance(TYPES)?;
    route!(types, "[method]descriptor.open-at", open_at(links: PathFlags; how: OpenFlags, flags: DescriptorFlags), {
        if flags.contains(DescriptorFlags::WRITE) { Access::Write } else { Access::Read }
    });
    route!(types, "[method]descriptor.stat-at", stat_at(links: PathFlags;), Access::Read);
    route!(types, "[method]descriptor.metadata-hash-at", metadata_hash_at(links: PathFlags;), Access::Read);
    route!(types, "[method]descriptor.create-directory-at", create_directory_at(;), Access::Write);
    route!(types, "[method]descriptor.remove-directory-at", remove_directory_at(;), Access::Write);
    route!(types, "[method]descriptor.unlink-file-at", unlink_file_at(;), Access::Write);
    Ok(())
}
