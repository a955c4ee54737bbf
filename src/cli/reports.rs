//! The flags `--output` and `--report` of `ocarina play`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::base::diagnostic::{Code, Diagnostic};
use crate::report::{ReportFormat, ReportPlan};

#[derive(Args)]
pub struct ReportFlags {
    /// What to print on stdout; `value` is what the rondo returns, with the report on stderr
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: StdoutFormat,
    /// Also write a report: json, junit or html to FILE, or github for annotations and a job summary (repeatable)
    #[arg(long = "report", value_name = "FORMAT[=FILE]", value_parser = parse_report)]
    reports: Vec<(ReportFormat, Option<PathBuf>)>,
}

#[derive(Clone, Copy, ValueEnum)]
enum StdoutFormat {
    Text,
    Json,
    Junit,
    Value,
}

impl ReportFlags {
    pub fn plan(&self) -> ReportPlan {
        let mut outputs = match self.output {
            StdoutFormat::Text => Vec::new(),
            StdoutFormat::Json => vec![(ReportFormat::Json, None)],
            StdoutFormat::Junit => vec![(ReportFormat::Junit, None)],
            StdoutFormat::Value => vec![(ReportFormat::Value, None)],
        };
        outputs.extend_from_slice(&self.reports);
        ReportPlan { outputs }
    }
}

/// Parses `FORMAT` or `FORMAT=FILE`.
fn parse_report(text: &str) -> Result<(ReportFormat, Option<PathBuf>), Diagnostic> {
    let Some((name, file)) = text.split_once('=') else {
        return Ok((parse_format(text)?, None));
    };
    let format = parse_format(name)?;
    if file.is_empty() {
        return Err(Diagnostic::error(Code::Usage, "a file's name has to follow `=`"));
    }
    Ok((format, Some(file.into())))
}

fn parse_format(name: &str) -> Result<ReportFormat, Diagnostic> {
    match name.to_ascii_lowercase().as_str() {
        "json" => Ok(ReportFormat::Json),
        "junit" => Ok(ReportFormat::Junit),
        "html" => Ok(ReportFormat::Html),
        "github" => Ok(ReportFormat::Github),
        _ => Err(Diagnostic::error(Code::Usage, "the formats are json, junit, html and github")),
    }
}
