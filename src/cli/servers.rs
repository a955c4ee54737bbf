use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::flags::{Output, OutputFlag};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::RunStatus;
use crate::mcp::{NamedServers, ServerListing};
use crate::report::{Console, table};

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
        if let Some(absent) = self.rondo.as_ref().filter(|rondo| !rondo.is_file()) {
            return Err(Diagnostic::error(Code::Usage, format!("there is no file {}", absent.display())));
        }
        let folder = self.rondo.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let (named, diagnostics) = NamedServers::load_what_can_be(folder);
        let outlines = named.outlines();
        match self.format.output {
            Output::Json => console.json(&json!({ "servers": outlines })),
            Output::Text => {
                console.out(&table(["NAME", "TRANSPORT", "SOURCE", "TARGET"], outlines.iter().map(row)))
            }
        }
        diagnostics.iter().for_each(|mistake| console.print_diagnostic(mistake));
        Ok(if diagnostics.is_empty() { RunStatus::Passed } else { RunStatus::Invalid })
    }
}

fn row(outline: &ServerListing) -> [String; 4] {
    let names = |what: &str, names: &[String]| {
        if names.is_empty() { String::new() } else { format!(" ({what}: {})", names.join(", ")) }
    };
    [
        outline.name.clone(),
        outline.transport.to_owned(),
        format!("{}{}", outline.source, if outline.overridden { " (overridden)" } else { "" }),
        format!("{}{}{}", outline.target, names("env", &outline.env), names("headers", &outline.headers)),
    ]
}
