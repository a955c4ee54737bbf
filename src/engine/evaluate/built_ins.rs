//! The variables that a file has without defining them.

use std::time::SystemTime;

use super::{KnownValues, ScopeBuilder};
use crate::base::value::{Fields, Origin, Value, Variables};
use crate::syntax::{BUILT_IN_NAMES, PROJECT_DIR, Rondo};

/// A shorter value, such as the folder `/`, would be found in unrelated text.
const MIN_HIDDEN_LENGTH: usize = 8;

/// The value for `now`.
pub fn current_time() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

impl ScopeBuilder<'_> {
    pub(super) fn built_in_variables(&self, file: &Rondo, known: KnownValues) -> Variables {
        let mut values = Fields::from([("rondo_dir".to_owned(), file.absolute_folder())]);
        if known != KnownValues::DryRun {
            values.insert("run_id".to_owned(), self.run_id.into());
            if let Some(temp_dir) = self.temp_dir {
                values.insert("temp_dir".to_owned(), Value::string(temp_dir.display().to_string()));
            }
        }
        // An optional param with one of these names stays unset if it is not given.
        let is_param = |name: &str| file.params.iter().any(|param| *param.name == name);
        values.extend(self.time_and_project().into_iter().filter(|(name, _)| !is_param(name)));

        let mut variables = Variables::default();
        for (name, value) in values {
            variables.insert_from(Origin::Author, name, value);
        }
        variables
    }

    fn time_and_project(&self) -> Fields {
        let mut values = Fields::new();
        if let Some(now) = self.now {
            values.insert("now".to_owned(), now.into());
            values.insert("today".to_owned(), now.split('T').next().unwrap_or(now).into());
        }
        if let Some(project) = self.program.rondo.project_file() {
            values.insert(PROJECT_DIR.to_owned(), project.absolute_folder());
        }
        values
    }

    /// The built-in values that snapshots and cassettes replace, since they differ between runs.
    pub fn built_in_values(&self, variables: &Variables) -> Fields {
        let mut values = Fields::new();
        for name in BUILT_IN_NAMES {
            values.extend(variables.get(name).map(|value| (name.to_owned(), value.clone())));
        }
        values.extend(self.time_and_project());
        if !self.program.rondo.is_project
            && let Some(project) = &self.context.project
        {
            values.extend(project.values().built_ins);
        }
        values.retain(|_, value| value.text().len() >= MIN_HIDDEN_LENGTH);
        values
    }
}
