//! What can be found wrong with a rondo before any server starts.

mod header_hint;
mod names;
mod plugins;
mod steps;
mod templates;

use std::collections::{BTreeSet, HashMap, HashSet};

pub use self::header_hint::HeaderHint;
use self::names::Names;
use self::steps::Place;
use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned, nearest};
use crate::base::environment::Environment;
use crate::plugin::{Registry, Sandbox, Uses};
use crate::syntax::{Rondo, TagFilter};

pub struct Inputs<'a> {
    pub registry: &'a Registry,
    pub sandbox: &'a Sandbox,
    /// Without one, any variable counts as set.
    pub environment: Option<&'a Environment>,
    pub tags: &'a TagFilter,
    /// The names that `-e` gives.
    pub extra_vars: Vec<&'a str>,
    /// The names that each data row gives.
    pub columns: &'a [String],
    pub header_hints: &'a [HeaderHint],
    /// A cassette stands in for the servers.
    pub is_replay: bool,
    /// The rondo's own params need no values yet.
    pub params_come_later: bool,
}

#[derive(Default)]
pub struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    /// The servers that a selected step is sure to use, by their index.
    pub used_servers: BTreeSet<usize>,
    pub uses_temp_dir: bool,
}

pub async fn check(rondo: &Rondo, inputs: &Inputs<'_>) -> Findings {
    let mut checker = Checker { inputs, root: rondo, findings: Findings::default(), seen: Seen::default() };
    checker.root_file().await;
    checker.findings
}

struct Checker<'a> {
    inputs: &'a Inputs<'a>,
    root: &'a Rondo,
    findings: Findings,
    seen: Seen<'a>,
}

#[derive(Default)]
struct Seen<'a> {
    tags: HashSet<&'a str>,
    ungranted: HashSet<String>,
    missing_server: bool,
    /// By the manifest entry's address and the config, since steps repeat themselves.
    inspected: HashMap<(usize, String), Uses>,
}

impl<'a> Checker<'a> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.findings.diagnostics.push(diagnostic);
    }

    async fn root_file(&mut self) {
        let (rondo, given) = (self.root, &self.inputs.extra_vars);
        let later = rondo.params.iter().filter(|param| {
            self.inputs.params_come_later && rondo.keys.iter().all(|key| *key.name != *param.name)
        });
        let all_given: Vec<&str> = given
            .iter()
            .copied()
            .chain(self.inputs.columns.iter().map(String::as_str))
            .chain(later.map(|param| param.name.as_str()))
            .collect();
        let mut names = self.open_file(rondo, &all_given, true, &Span::default()).await;
        for server in &rondo.servers {
            // Whether its `env` is set matters only if the server is used, and shows when it is resolved.
            for form in server.templated_values().filter(|_| !self.inputs.is_replay) {
                self.templates(form, &mut names, false).await;
            }
            self.check_groups(&server.error_if, &mut names, false).await;
        }
        names.mark_start_of_steps();
        let place = Place {
            server: (!rondo.servers.is_empty()).then_some(0),
            standing: self.inputs.tags.at_top(),
            runs: true,
        };
        self.steps(&rondo.steps, &mut names, place).await;
        self.close_file(rondo, &mut names, false);

        for unused in given.iter().filter(|name| !names.was_read(name) && !self.inputs.is_replay) {
            let warning = Diagnostic::warning(
                Code::UndefinedVariable,
                format!("nothing in the rondo uses `{unused}`, which the command line sets"),
            );
            self.report(warning.suggest(unused, names.read().filter(|name| !given.contains(name))));
        }
        self.unused_columns(&names);
        self.tag_filter();
    }

    /// The names that a file starts with. `given` are those from `-e` or `with`.
    async fn open_file(&mut self, rondo: &'a Rondo, given: &[&str], runs: bool, used_at: &Span) -> Names {
        let mut names = Names::starting_with(rondo, given);
        for param in rondo.params.iter().filter(|param| param.required && !names.has(&param.name)) {
            let missing = Diagnostic::error(
                Code::UndefinedVariable,
                format!("the param `{}` is required", *param.name),
            )
            .at(used_at)
            .at(&param.name.span);
            let missing = param.description.iter().fold(missing, |missing, text| missing.note("about", text));
            let how = if used_at.source.is_some() {
                "under `with`".to_owned()
            } else {
                format!("with `-e {}=VALUE`", *param.name)
            };
            self.report(missing.help(format!("give it {how}")));
        }
        for param in rondo.params.iter().filter(|param| param.required) {
            names.define(&param.name, true);
        }
        if let Err(cycle) = rondo.keys_in_order(|name| given.contains(&name)) {
            self.report(cycle);
        }
        for key in rondo.keys.iter().filter(|key| !given.contains(&key.name.as_str())) {
            self.templates(&key.value, &mut names, runs).await;
        }
        if let Some(timeout) = rondo.timeout.as_ref().and_then(|timeout| timeout.templated()) {
            self.templates(timeout, &mut names, runs).await;
        }
        names.mark_start_of_steps();
        names
    }

    fn close_file(&mut self, rondo: &Rondo, names: &mut Names, returns_to_caller: bool) {
        if let Some(returned) = &rondo.returns {
            names.require(returned, &returned.span, returns_to_caller);
        }
        let is_unknown = |name: &&Spanned<String>| !name.starts_with("env.") && !names.ever_has(name);
        for unknown in rondo.secrets.iter().filter(is_unknown) {
            let mistake = Diagnostic::error(
                Code::UndefinedVariable,
                format!("nothing defines `{}`, so nothing would be masked for it", **unknown),
            )
            .at(&unknown.span);
            self.report(
                mistake
                    .suggest(unknown, names.defined())
                    .help("an environment variable is written `env.NAME`"),
            );
        }
        self.findings.uses_temp_dir |= names.was_read("temp_dir");
        self.findings.diagnostics.extend(names.undefined());
    }

    /// A column may be there only to name its row, but a misspelt one leaves every row with the key's value.
    fn unused_columns(&mut self, names: &Names) {
        let columns = self.inputs.columns;
        let is_none_used = !columns.iter().any(|column| names.was_read(column));
        let is_wanted = |hint: &&HeaderHint| names.read().any(|name| name.to_lowercase() == hint.column);
        if let Some(hint) = self.inputs.header_hints.iter().find(is_wanted).filter(|_| is_none_used) {
            return self.report(hint.diagnostic.clone());
        }
        for unused in columns.iter().filter(|column| !names.was_read(column)) {
            let others = || names.read().filter(|name| !columns.iter().any(|column| column == name));
            if is_none_used || nearest(unused, others()).is_some() {
                self.report(
                    Diagnostic::warning(
                        Code::UndefinedVariable,
                        format!("nothing in the rondo uses the column `{unused}`"),
                    )
                    .suggest(unused, others()),
                );
            }
        }
    }

    fn tag_filter(&mut self) {
        let TagFilter { only, skip } = self.inputs.tags;
        let mut known: Vec<&str> = self.seen.tags.iter().copied().collect();
        known.sort_unstable();
        let unknown: Vec<&String> =
            only.iter().chain(skip).filter(|tag| !known.contains(&tag.as_str())).collect();
        let top = self.inputs.tags.at_top();

        if !self.root.steps.is_empty() && !self.root.steps.iter().any(|step| top.selects(step)) {
            let mut empty = Diagnostic::error(Code::UndefinedVariable, "the tag filter selects no step");
            if known.is_empty() {
                empty = empty.help("no step in this rondo has `tags`");
            }
            return self.report(empty.suggest(unknown.first().map_or("", |tag| tag), known));
        }
        for tag in unknown {
            self.report(
                Diagnostic::warning(Code::UndefinedVariable, format!("no step has the tag `{tag}`"))
                    .suggest(tag, known.iter().copied()),
            );
        }
    }
}
