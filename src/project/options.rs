//! What the command line of `ocarina play` asks for.

use std::path::PathBuf;

use super::files::yaml_files_with_motifs;
use super::{CommandInputs, LoadedRondo, Shard};
use crate::analysis::ProgramOptions;
use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::engine::ToolAccess;
use crate::report::{OutputOptions, ReportPlan};

pub struct PlayOptions {
    /// Rondos, or folders of them.
    pub paths: Vec<PathBuf>,
    pub inputs: CommandInputs,
    pub data: Option<PathBuf>,
    pub mode: PlayMode,
    pub program: ProgramOptions,
    pub tool_access: ToolAccess,
    /// How many rondos play side by side.
    pub jobs: usize,
    pub shard: Option<Shard>,
    pub watch: bool,
    /// In percent. It is `None` if coverage is not measured, and 0 if it is only shown.
    pub min_coverage: Option<f64>,
    pub reports: ReportPlan,
    pub output: OutputOptions,
}

pub enum PlayMode {
    Live,
    /// A live run that also writes this cassette.
    Record(PathBuf),
    /// A run from this cassette.
    Replay(PathBuf),
    DryRun,
}

impl PlayOptions {
    pub(super) fn is_dry_run(&self) -> bool {
        matches!(self.mode, PlayMode::DryRun)
    }

    /// The files that are read besides the rondos.
    pub(super) fn input_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::from_iter(self.data.clone());
        if let PlayMode::Replay(cassette) = &self.mode {
            files.push(cassette.clone());
        }
        files.extend_from_slice(&self.inputs.env_files);
        files
    }

    /// Checks that every output file can be written, and is no input or other output.
    pub(super) fn check_output_files(&self, rondos: &[LoadedRondo]) -> Result<(), Diagnostic> {
        let mut in_use = self.input_files();
        let has_output_file = self.reports.has_file() || matches!(self.mode, PlayMode::Record(_));
        if has_output_file {
            in_use.extend(yaml_files_with_motifs(&self.paths));
            in_use.extend(rondos.iter().flat_map(LoadedRondo::input_files));
        }
        if let PlayMode::Record(cassette) = &self.mode {
            files::ensure_writable(cassette, &in_use)?;
            in_use.push(cassette.clone());
        }
        self.reports.validate(in_use)
    }
}
