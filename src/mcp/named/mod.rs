//! Servers by name, from the config files that MCP hosts share.

mod entry;
mod files;
mod given;
mod outline;

use std::path::Path;

use self::entry::Entry;
use self::files::ConfigFile;
pub use self::given::ServerArgument;
pub use self::outline::ServerListing;
use super::{Endpoint, ServerCommand};
use crate::base::diagnostic::{Code, Diagnostic, nearest};
use crate::base::environment::Environment;

const DEMO: &str = "demo";

pub struct NamedServers {
    /// The first that has a name defines it.
    files: Vec<ConfigFile>,
}

impl NamedServers {
    pub fn load(rondo_folder: &Path) -> Result<Self, Diagnostic> {
        let (named, diagnostics) = Self::load_what_can_be(rondo_folder);
        diagnostics.into_iter().next().map_or(Ok(named), Err)
    }

    pub fn load_what_can_be(rondo_folder: &Path) -> (Self, Vec<Diagnostic>) {
        let mut diagnostics = Vec::new();
        let files = ConfigFile::all(rondo_folder)
            .filter_map(|file| file.map_err(|mistake| diagnostics.push(mistake)).ok());
        (Self { files: files.collect() }, diagnostics)
    }

    /// For when an entry's variables need not be set.
    pub fn ensure_known(&self, name: &str) -> Result<(), Diagnostic> {
        if self.has(name) { Ok(()) } else { Err(self.unknown(name)) }
    }

    fn has(&self, name: &str) -> bool {
        name == DEMO || self.files.iter().any(|file| file.servers.contains_key(name))
    }

    pub fn find(&self, name: &str, environment: &Environment) -> Result<Endpoint, Diagnostic> {
        match self.files.iter().find_map(|file| Some((file, file.servers.get(name)?))) {
            Some((file, entry)) => Entry { name, file, entry, environment }.endpoint().map_err(|cause| {
                Diagnostic::error(
                    Code::InvalidServer,
                    format!("the server `{name}` in {} {cause}", file.path.display()),
                )
            }),
            None if name == DEMO => demo(),
            None => Err(self.unknown(name)),
        }
    }

    /// Every entry of every file, and the built-in server last.
    pub fn outlines(&self) -> Vec<ServerListing> {
        let entries = self.files.iter().flat_map(|file| {
            file.servers.iter().map(|(name, entry)| ServerListing::of(name, entry, &file.path))
        });
        let mut outlines: Vec<ServerListing> = entries.chain([ServerListing::built_in(DEMO)]).collect();
        for index in 0..outlines.len() {
            outlines[index].overridden =
                outlines[..index].iter().any(|earlier| earlier.name == outlines[index].name);
        }
        outlines
    }

    fn unknown(&self, name: &str) -> Diagnostic {
        let mut unknown = Diagnostic::error(Code::InvalidServer, format!("no server is named `{name}`"));
        let names = self.files.iter().flat_map(|file| file.servers.keys().map(String::as_str));
        if let Some(nearest) = nearest(name, names.chain([DEMO])) {
            unknown = unknown.help(format!("did you mean `{nearest}`?"));
        } else if name.contains([' ', '/']) {
            unknown =
                unknown.help("a command is written `{command: …, args: […]}`, and an address `{url: …}`");
        }
        for file in self.files.iter().filter(|file| !file.servers.is_empty()) {
            let names: Vec<&str> = file.servers.keys().map(String::as_str).collect();
            unknown = unknown.note("known", format!("{} (in {})", names.join(", "), file.path.display()));
        }
        let found = if self.files.is_empty() { "; no .mcp.json or other config file was found" } else { "" };
        unknown.note("known", format!("{DEMO} (built in){found}"))
    }
}

fn demo() -> Result<Endpoint, Diagnostic> {
    let command = std::env::current_exe().map_err(|error| {
        Diagnostic::error(Code::InvalidServer, format!("cannot find Ocarina's own program: {error}"))
    })?;
    Ok(Endpoint::Stdio(ServerCommand { command, args: vec![DEMO.to_owned()], ..ServerCommand::default() }))
}
