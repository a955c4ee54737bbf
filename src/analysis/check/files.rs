//! Checks the top level of the played file and of each motif: params, keys, servers, `return` and `secrets`.

use super::variables::VariableTracker;
use super::{Checker, ParamSource, WillRun};
use crate::analysis::ProgramStep;
use crate::base::diagnostic::{Code, Diagnostic, Span};
use crate::syntax::{MotifUse, Param, Rondo, Setting};

impl<'a> Checker<'a> {
    pub(super) async fn check_played_file(&mut self) {
        let program = self.program;
        let rondo = &*program.rondo;
        let provided = self.provided_names();
        let mut variables = self.open_file(rondo, &provided, None, WillRun::Yes).await;
        for server in &rondo.servers {
            // A server's environment variables matter only if it is used, so they are checked when it is resolved.
            if !self.context.is_replay {
                for value in server.templated_values() {
                    self.check_templates(value, &mut variables, WillRun::No).await;
                }
            }
            self.check_expectations(&server.error_if, &mut variables, WillRun::No).await;
        }
        variables.begin_steps();
        self.check_steps(&program.steps, &mut variables).await;
        self.close_file(rondo, &mut variables, WillRun::No);
        self.check_command_line(&variables);
        self.findings.used_names = variables.used_names().map(str::to_owned).collect();
    }

    /// The names that the played file gets from `-e`, from data rows and from a later caller.
    fn provided_names(&self) -> Vec<&'a str> {
        let rondo = &self.program.rondo;
        let sources = self.context.variables;
        let mut names: Vec<&str> = sources.command_line.iter().map(|(name, _)| name.as_str()).collect();
        names.extend(sources.columns.iter().map(String::as_str));
        if sources.params == ParamSource::Caller {
            for param in &rondo.params {
                let has_default = rondo.keys.iter().any(|key| *key.name == *param.name);
                if !has_default {
                    names.push(&param.name);
                }
            }
        }
        names
    }

    pub(super) async fn check_motif(
        &mut self,
        step: &'a ProgramStep,
        motif: &MotifUse,
        variables: &mut VariableTracker,
        will_run: WillRun,
    ) {
        for argument in &motif.with {
            self.check_templates(&argument.value, variables, will_run).await;
        }
        let provided: Vec<&str> = motif.with.iter().map(|argument| argument.name.as_str()).collect();
        let used_at = Some(&step.syntax.action_span);
        let mut motif_variables = self.open_file(&motif.rondo, &provided, used_at, will_run).await;
        self.check_steps(step.body(), &mut motif_variables).await;
        self.close_file(&motif.rondo, &mut motif_variables, will_run);
        self.check_motif_arguments(motif, &motif_variables);
    }

    /// A misspelt name under `with` would leave the motif with its default, and the run would pass.
    fn check_motif_arguments(&mut self, motif: &MotifUse, motif_variables: &VariableTracker) {
        let mut known: Vec<&str> = motif_variables.used_names().collect();
        known.extend(motif.rondo.keys.iter().map(|key| key.name.as_str()));
        known.extend(motif.rondo.params.iter().map(|param| param.name.as_str()));
        known.sort_unstable();
        known.dedup();
        for argument in &motif.with {
            let name = argument.name.as_str();
            if !known.contains(&name) {
                let message = format!("{} has no use for `{name}`", motif.path);
                let error = Diagnostic::error(Code::UnusedVariable, message).at(&argument.name.span);
                self.report(error.suggest(name, known.iter().copied()));
            }
        }
    }

    /// Checks what comes before a file's steps, and returns the variables that the steps start with.
    ///
    /// `provided` are the names that the file gets from outside. For a motif, `used_at` is the step that uses it.
    async fn open_file(
        &mut self,
        file: &Rondo,
        provided: &[&str],
        used_at: Option<&Span>,
        will_run: WillRun,
    ) -> VariableTracker {
        let mut variables = VariableTracker::for_file(file, provided);
        for param in &file.params {
            if param.required && !variables.is_defined(&param.name) {
                self.report(missing_param(param, used_at));
                // Otherwise each use of the param would be an error too.
                variables.define(&param.name, WillRun::Yes);
            }
        }
        if let Err(cycle) = file.keys_in_order(|name| provided.contains(&name)) {
            self.report(cycle);
        }
        for key in &file.keys {
            if !provided.contains(&key.name.as_str()) {
                self.check_templates(&key.value, &mut variables, will_run).await;
            }
        }
        if let Some(timeout) = file.timeout.as_ref().and_then(Setting::templated) {
            self.check_templates(timeout, &mut variables, will_run).await;
        }
        variables.begin_steps();
        variables
    }

    /// Checks what needs all of a file's steps to be known. `will_return` says whether a caller needs its `return`.
    fn close_file(&mut self, file: &Rondo, variables: &mut VariableTracker, will_return: WillRun) {
        if let Some(returned) = &file.returns {
            variables.record_use(returned, &returned.span, will_return);
        }
        for secret in &file.secrets {
            if !secret.starts_with("env.") && !variables.is_known_name(secret) {
                let message = format!("nothing defines `{}`, so nothing would be masked for it", **secret);
                let error = Diagnostic::error(Code::UndefinedVariable, message)
                    .at(&secret.span)
                    .suggest(secret, variables.defined_names())
                    .help("an environment variable is written `env.NAME`");
                self.report(error);
            }
        }
        self.findings.needs.temp_dir |= variables.is_used("temp_dir");
        self.findings.diagnostics.extend(variables.undefined_errors());
    }
}

fn missing_param(param: &Param, used_at: Option<&Span>) -> Diagnostic {
    let name = param.name.as_str();
    let mut error = Diagnostic::error(Code::UndefinedVariable, format!("the param `{name}` is required"));
    if let Some(description) = &param.description {
        error = error.note("about", description);
    }
    match used_at {
        Some(motif_step) => error.at(motif_step).help("give it under `with`"),
        None => error.at(&param.name.span).help(format!("give it with `-e {name}=VALUE`")),
    }
}
