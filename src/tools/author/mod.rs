//! The `ocarina plugin` commands, for those who write or install plugins.
//!
//! Start with [`PluginManager`] (`manager`), which has a method for each command.
//!
//! - `scaffold` writes a new project, with the files that `language` lists.
//! - `toolchain` builds it, and `componentize` turns a core module into a component.
//! - `test` runs the `examples` of its manifest.
//! - `list` and `info` describe plugins.

mod componentize;
mod examples;
mod info;
mod language;
mod list;
mod manager;
mod scaffold;
mod test;
mod toolchain;

pub use self::language::Language;
pub use self::manager::PluginManager;
