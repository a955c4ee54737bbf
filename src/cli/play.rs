use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::flags::{DetailFlags, Output, OutputFlag, RondoFlags};
use super::perform::{perform, refuse};
use super::setup::Setup;
use crate::engine::{Ending, Options};
use crate::report::{self, Console, Format};
use crate::rondo::TagFilter;

#[derive(Args)]
pub struct Play {
    /// The rondo's YAML file
    path: PathBuf,
    #[command(flatten)]
    inputs: RondoFlags,
    /// Run only the steps with one of these tags (repeatable, or with commas)
    #[arg(long, value_delimiter = ',')]
    tags: Vec<String>,
    /// Leave out the steps with one of these tags
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    skip_tags: Vec<String>,
    /// Check the rondo and show what each step would send, starting nothing
    #[arg(long)]
    dry_run: bool,
    /// Refuse tools that the server does not mark read-only
    #[arg(long)]
    safe: bool,
    /// Run the remaining steps after a failure
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    format: OutputFlag,
    #[command(flatten)]
    detail: DetailFlags,
}

impl Play {
    pub async fn run(self, console: &Arc<Console>) -> Ending {
        let format = if self.format.output == Output::Json { Format::Json } else { Format::Text };
        let events = report::events(console, format, self.detail.verbosity(), self.detail.trace);
        let trimmed = |tags: Vec<String>| tags.iter().map(|tag| tag.trim().to_owned()).collect();
        let options = Options {
            tags: TagFilter { only: trimmed(self.tags), skip: trimmed(self.skip_tags) },
            dry_run: self.dry_run,
            safe: self.safe,
            keep_going: self.keep_going,
            ..Options::default()
        };
        let play = async {
            let setup = Setup::new(&self.inputs, options, &events)?;
            Ok(perform(&setup.read_one(&self.path).await?, &setup).await)
        };
        play.await.unwrap_or_else(|mistake| refuse(&events, &[mistake]))
    }
}
