//! The action `read`, and `save`.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{ActiveStep, Run};
use crate::base::diagnostic::{Code, Diagnostic, Source, Spanned};
use crate::base::files;
use crate::base::value::{Value, Variables};
use crate::data::{MAX_DATA_BYTES, read_table};
use crate::engine::evaluate::Evaluator;
use crate::engine::failure::{FailureKind, StepFailure};
use crate::engine::response::StepResponse;
use crate::mcp::first_binary_content;
use crate::syntax::{FileRead, ReadFormat, TemplatedValue, read_yaml_data};

/// A failure is worth a retry, since something else may be about to write the file.
pub async fn read_file(read: &FileRead, evaluator: Evaluator<'_>) -> Result<Value, StepFailure> {
    let folder = read.path.span.source.as_ref().map_or(Path::new(""), |source| source.folder());
    let path = folder.join(evaluator.path(&read.path).await?);
    let format = read.format;
    // A pipe or a slow disk must not hold up timeouts and other steps.
    let content = tokio::task::spawn_blocking(move || read_as(&path, format)).await;
    content.expect("reading does not panic").map_err(|error| StepFailure::new(FailureKind::Transient, error))
}

fn read_as(path: &Path, format: ReadFormat) -> Result<Value, Diagnostic> {
    let source = || Source::read_within(path, MAX_DATA_BYTES);
    match format {
        ReadFormat::Base64 => {
            Ok(Value::string(BASE64_STANDARD.encode(files::read_within(path, MAX_DATA_BYTES)?)))
        }
        ReadFormat::Text => Ok(Value::output(source()?.text.as_str())),
        ReadFormat::Json => Value::parse(source()?.text.as_str()).map_err(|error| {
            Diagnostic::error(Code::InvalidData, format!("{} is not valid JSON: {error}", path.display()))
        }),
        ReadFormat::Yaml => read_yaml_data(&source()?),
        ReadFormat::Csv => read_table(path),
    }
}

impl Run<'_> {
    /// Saves the first picture or blob of the result, or else the text of `output`. After a `grab`, it is always the text.
    pub(super) async fn save_output(
        &self,
        item: &ActiveStep<'_>,
        written_path: &Spanned<TemplatedValue>,
        output: &Value,
        response: &StepResponse,
        variables: &Variables,
    ) -> Result<(), Diagnostic> {
        let path =
            self.working_directory().join(self.evaluator(&item.path, variables).path(written_path).await?);
        let result = if item.step.syntax.grab.is_empty() { response.result.as_ref() } else { None };
        let bytes = match result.and_then(first_binary_content) {
            Some(base64) => {
                BASE64_STANDARD.decode(base64.split_whitespace().collect::<String>()).map_err(|error| {
                    Diagnostic::error(Code::ProtocolError, format!("the data to save is not base64: {error}"))
                })?
            }
            None => output.text().into_owned().into_bytes(),
        };
        let inputs = &self.program.data.input_files;
        let saved = files::ensure_not_in_use(&path, inputs).and_then(|()| files::save(&path, &bytes));
        saved.map_err(|error| error.at(&written_path.span))
    }
}
