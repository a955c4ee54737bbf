//! Finds what is wrong with a program before any server starts.
//!
//! Start with [`check`]. A `Checker` visits the steps in the order of a run (`files`, `sections`, `steps`), looking at
//! their `templates` and `plugins`, while a `VariableTracker` (`variables`) follows which names are defined.
//! At the end, `command_line` compares the flags with what the rondo turned out to use. For an editor,
//! `cursor` notes which variables there are at one place.

mod command_line;
mod cursor;
mod files;
mod inspections;
mod plugins;
mod races;
mod saved_inspections;
mod sections;
mod steps;
mod templates;
mod variables;

use std::collections::{BTreeSet, HashSet};

pub use self::cursor::{VisibleVariables, variables_at};
pub use self::inspections::InspectionCache;
use self::saved_inspections::SavedInspections;
use super::Program;
use crate::base::diagnostic::{Diagnostic, FilePosition, Spanned};
use crate::base::environment::Environment;
use crate::base::value::Value;
use crate::plugin::{PluginWord, Sandbox};

/// What the checker needs besides the program.
pub struct CheckContext<'a> {
    pub sandbox: &'a Sandbox,
    /// If this is `None`, every environment variable counts as set.
    pub environment: Option<&'a Environment>,
    pub variables: &'a VariableSources,
    /// Whether a cassette replaces the servers, so that their settings do not matter.
    pub is_replay: bool,
    pub project: Option<&'a ProjectNames>,
    /// The inspectors' earlier results, which an editor keeps in memory. Without this they are kept on disk.
    pub inspections: Option<&'a InspectionCache>,
}

/// What the check of a project has found that its rondos need to know.
#[derive(Default)]
pub struct ProjectNames {
    /// The project's keys, and what its `setup` sets.
    pub defined: Vec<Spanned<String>>,
    pub used: Vec<String>,
}

/// Where variables come from, other than the rondo itself.
#[derive(Clone, Default)]
pub struct VariableSources {
    /// The names and values from `-e` and `--secret`.
    pub command_line: Vec<(String, String)>,
    pub params: ParamSource,
}

/// Who gives values to the played rondo's `params`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ParamSource {
    /// A required param must have its value now.
    #[default]
    CommandLine,
    /// A later caller will, as with `serve`.
    Caller,
}

#[derive(Default)]
pub struct CheckReport {
    pub diagnostics: Vec<Diagnostic>,
    pub needs: RunNeeds,
    /// The variables that the played file reads.
    pub used_names: Vec<String>,
    /// The variables that there are after the file's `setup`, besides the built-in ones.
    pub names_after_setup: Vec<Spanned<String>>,
}

/// What has to be set up for a run.
#[derive(Clone, Default)]
pub struct RunNeeds {
    /// The indexes of the servers that selected steps use.
    pub servers: BTreeSet<usize>,
    pub temp_dir: bool,
    /// Whether `now` or `today` is read.
    pub time: bool,
    pub free_port: bool,
    /// Whether a `rescue` reads the built-in `error`.
    pub error: bool,
    /// Whether a template has a filter, and so calls a plugin.
    pub filters: bool,
    /// The plugins that the check may have left unloaded, each by one of its words and a config for that.
    pub plugins: Vec<(PluginWord, Value)>,
}

pub async fn check(program: &Program, context: &CheckContext<'_>) -> CheckReport {
    let mut checker = Checker::new(program, context);
    checker.check_played_file().await;
    checker.saved_inspections.save();
    checker.findings
}

struct Checker<'a> {
    program: &'a Program,
    context: &'a CheckContext<'a>,
    findings: CheckReport,
    /// The tags of all the steps so far.
    tags: BTreeSet<&'a str>,
    /// The plugins whose missing grant has been reported.
    ungranted_plugins: HashSet<String>,
    has_reported_missing_server: bool,
    saved_inspections: SavedInspections,
    cursor: Option<&'a FilePosition>,
    at_cursor: VisibleVariables,
}

/// Whether the part of the rondo that is being checked will run.
///
/// A part that will not run is still checked for spelling, but needs no grants or environment variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum WillRun {
    No,
    Yes,
}

impl<'a> Checker<'a> {
    fn new(program: &'a Program, context: &'a CheckContext<'a>) -> Self {
        Self {
            program,
            context,
            findings: CheckReport::default(),
            tags: BTreeSet::new(),
            ungranted_plugins: HashSet::new(),
            has_reported_missing_server: false,
            saved_inspections: match &program.rondo.source {
                Some(source) => SavedInspections::of(&source.path),
                None => SavedInspections::default(),
            },
            cursor: None,
            at_cursor: VisibleVariables::default(),
        }
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.findings.diagnostics.push(diagnostic);
    }
}
