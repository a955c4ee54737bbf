//! The plugin's `/`, where the rondo's own folder is not granted.
//!
//! A guest's C library matches a path against the granted folders as text. It fails `./data/a`
//! although `data` is granted, and fails an ungranted path without telling the host. With an empty
//! folder at `/` those paths come here, to be sent on to their folder or noted as denied. Nothing
//! here grants anything: wasmtime still resolves every path beneath a granted folder.

use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorFlags, ErrorCode, HostDescriptor, OpenFlags, PathFlags,
};
use wasmtime_wasi::{FsPerms, WasiCtxBuilder};

use super::instance::State;
use crate::rondo::Access;

/// The WASI version that wasmtime-wasi defines, whose functions these replace.
const TYPES: &str = "wasi:filesystem/types@0.2.12";
const PREOPENS: &str = "wasi:filesystem/preopens@0.2.12";

type Folder = Resource<Descriptor>;

#[derive(Default)]
pub struct Root {
    is_empty: bool,
    /// The guest's handle for each opened folder, and its path.
    folders: Vec<(u32, String)>,
    /// The last path that was refused since this was last taken.
    pub denied: Option<(Access, String)>,
}

impl Root {
    /// Where no temporary folder can be made the plugin does without, and only the help is lost.
    pub fn empty(wasi: &mut WasiCtxBuilder) -> Self {
        let is_empty = tempfile::tempdir()
            .is_ok_and(|folder| wasi.preopened_dir(&folder, "/", FsPerms::ReadOnly).is_ok());
        Self { is_empty, ..Self::default() }
    }

    fn route(&mut self, folder: Folder, path: String, access: Access) -> (Folder, String) {
        if !self.is_empty || !self.folders.iter().any(|(handle, name)| *handle == folder.rep() && name == "/")
        {
            return (folder, path);
        }
        let Ok(wanted) = Access::Read.normal_form(&path) else { return (folder, path) };
        let beneath = |(handle, name): &(u32, String)| {
            let rest = wanted.strip_prefix(name.strip_prefix('/').filter(|name| !name.is_empty())?)?;
            Some((*handle, if rest.is_empty() { "." } else { rest.strip_prefix('/')? }))
        };
        match self.folders.iter().filter_map(beneath).min_by_key(|(_, rest)| rest.len()) {
            Some((handle, rest)) => (Resource::new_borrow(handle), rest.to_owned()),
            None => {
                self.denied = Some((access, wanted));
                (folder, path)
            }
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
                    let (folder, path) = state.root.route(folder, path, $access);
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
    linker.instance(PREOPENS)?.func_wrap(
        "get-directories",
        |mut store: StoreContextMut<'_, State>, (): ()| {
            let state = store.data_mut();
            let folders = preopens::Host::get_directories(&mut state.filesystem())?;
            state.root.folders = folders.iter().map(|(folder, name)| (folder.rep(), name.clone())).collect();
            Ok((folders,))
        },
    )?;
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
