//! Checking loaded rondos, and making them ready to run.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;

use super::data::{DataRows, WantedNames};
use super::{LoadedRondo, SuiteJob};
use crate::analysis::{Program, check};
use crate::base::diagnostic::Diagnostic;
use crate::engine::{PreparedRondo, RunContext};

pub struct Preparation {
    /// It is `None` if there is an error among the diagnostics.
    pub rondo: Option<PreparedRondo>,
    /// All that can be found without a server, in the order of the files.
    pub diagnostics: Vec<Diagnostic>,
}

/// Whether errors in the steps count. `diff` and `lock` are about the servers, and need not be given
/// the variables that the steps need.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StepErrors {
    Report,
    Ignore,
}

pub async fn prepare(loaded: LoadedRondo, context: RunContext, step_errors: StepErrors) -> Preparation {
    let Some(rondo) = loaded.rondo else {
        return Preparation { rondo: None, diagnostics: loaded.diagnostics };
    };
    let program = Program::new(rondo, loaded.registry, &context.options.program);
    let report = check(&program, &context.check_context()).await;
    // It is a set because a motif is checked for each of its uses, and an alias for each of its places.
    let mut diagnostics: IndexSet<Diagnostic> = loaded.diagnostics.into_iter().collect();
    if step_errors == StepErrors::Report {
        diagnostics.extend(report.diagnostics);
    }

    let mut rondo = None;
    match PreparedRondo::new(program, context, report.needs).await {
        Ok(_) if diagnostics.iter().any(Diagnostic::is_error) => {}
        Ok(prepared) => rondo = Some(prepared),
        Err(errors) => {
            for error in errors {
                // The checks may have reported the same cause in other words.
                if !diagnostics.iter().any(|known| known.is_error() && known.span == error.span) {
                    diagnostics.insert(error);
                }
            }
        }
    }
    diagnostics.sort_by(|left, right| {
        (left.span.path(), left.span.start).cmp(&(right.span.path(), right.span.start))
    });
    Preparation { rondo, diagnostics: diagnostics.into_iter().collect() }
}

/// Reads the data file for these rondos, and makes its columns known to `context` as variables.
pub async fn read_data(
    path: &Path,
    rondos: &[LoadedRondo],
    context: &mut RunContext,
) -> Result<DataRows, Diagnostic> {
    let rows = DataRows::read(path, &wanted_names(rondos, context).await)?;
    Arc::make_mut(&mut context.options).variables.columns = rows.variable_names();
    Ok(rows)
}

/// The variables that these rondos read. Errors are left for [`prepare`] to report.
async fn wanted_names(rondos: &[LoadedRondo], context: &RunContext) -> WantedNames {
    let mut wanted = WantedNames::default();
    for loaded in rondos {
        let Some(rondo) = &loaded.rondo else { continue };
        let program = Program::new(rondo.clone(), loaded.registry.clone(), &context.options.program);
        let context = context.fork(context.events.clone());
        for name in check(&program, &context.check_context()).await.used_names {
            wanted.add(name);
        }
    }
    wanted
}

/// Prepares each rondo with a sandbox of its own. The results are in the order of `jobs`.
pub async fn prepare_suite(jobs: Vec<SuiteJob>, context: &RunContext) -> Vec<Preparation> {
    let is_single = jobs.len() == 1;
    let mut preparations = Vec::new();
    for SuiteJob { rondo, events } in jobs {
        let context = context.fork(events);
        let sandbox = context.sandbox.clone();
        preparations.push(prepare(rondo, context, StepErrors::Report).await);
        // In a large suite, the plugin instances of all waiting rondos would take much memory.
        if !is_single {
            sandbox.clear();
        }
    }
    keep_shared_command_line_warnings(&mut preparations);
    preparations
}

/// A warning about the command line, such as an unused `-e`, is true of a suite only if every rondo gives
/// it. It is then kept once, with the first rondo.
fn keep_shared_command_line_warnings(preparations: &mut [Preparation]) {
    let is_about_command_line =
        |diagnostic: &Diagnostic| !diagnostic.is_error() && diagnostic.span.source.is_none();
    let Some((first, others)) = preparations.split_first_mut() else { return };
    first.diagnostics.retain(|diagnostic| {
        let gives_it_too =
            |other: &Preparation| other.diagnostics.iter().any(|own| own.message == diagnostic.message);
        !is_about_command_line(diagnostic) || others.iter().all(gives_it_too)
    });
    for other in others {
        other.diagnostics.retain(|diagnostic| !is_about_command_line(diagnostic));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::diagnostic::Code;

    #[test]
    fn a_warning_about_the_command_line_is_kept_once_and_only_if_every_rondo_gives_it() {
        let warning = |message: &str| Diagnostic::warning(Code::UnusedVariable, message);
        let error = Diagnostic::error(Code::Usage, "an error");
        let mut suite = [
            vec![warning("unused by all"), warning("unused by the first")],
            vec![warning("unused by all"), warning("unused by the second"), error.clone()],
        ]
        .map(|diagnostics| Preparation { rondo: None, diagnostics });
        keep_shared_command_line_warnings(&mut suite);
        assert_eq!(suite.map(|preparation| preparation.diagnostics), [[warning("unused by all")], [error]]);
    }
}
