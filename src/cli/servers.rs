//! `ocarina servers`, which lists the servers in config files.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::flags::OutputFlag;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::RunStatus;
use crate::mcp::{NamedServers, ServerListing};
use crate::report::{Console, OutputFormat, table};

#[derive(Args)]
pub struct ServersCommand {
    /// Show what this rondo can name, with the config files in and above its folder
    rondo: Option<PathBuf>,
    #[command(flatten)]
    format: OutputFlag,
}

impl ServersCommand {
    /// A file that cannot be read is reported, and the others are listed all the same.
    pub fn run(self, console: &Console) -> Result<RunStatus, Diagnostic> {
        if let Some(missing) = self.rondo.as_ref().filter(|rondo| !rondo.is_file()) {
            return Err(Diagnostic::error(
                Code::UnreadableFile,
                format!("there is no file {}", missing.display()),
            ));
        }
        let folder = self.rondo.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let (named, diagnostics) = NamedServers::load_readable(folder);
        let listings = named.listings();
        match self.format.get() {
            OutputFormat::Json => console.json(&json!({ "servers": listings })),
            OutputFormat::Text => {
                console.out(&table(["NAME", "TRANSPORT", "SOURCE", "TARGET"], listings.iter().map(row)))
            }
        }
        for diagnostic in &diagnostics {
            console.print_diagnostic(diagnostic);
        }
        Ok(if diagnostics.is_empty() { RunStatus::Passed } else { RunStatus::Invalid })
    }
}

fn row(listing: &ServerListing) -> [String; 4] {
    let names = |what: &str, names: &[String]| {
        if names.is_empty() { String::new() } else { format!(" ({what}: {})", names.join(", ")) }
    };
    [
        listing.name.clone(),
        listing.transport.to_owned(),
        format!("{}{}", listing.source, if listing.overridden { " (overridden)" } else { "" }),
        format!("{}{}{}", listing.target, names("env", &listing.env), names("headers", &listing.headers)),
    ]
}
