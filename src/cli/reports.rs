//! `--output` and `--report`: which reports there are, and where they go.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::{Args, ValueEnum};

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::folders;
use crate::report::{self, Console, Transcript};

#[derive(Args)]
pub struct ReportFlags {
    /// What to print on stdout
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    /// Also write a report: json, junit or html to FILE, or github for annotations and a job summary (repeatable)
    #[arg(long = "report", value_name = "FORMAT[=FILE]", value_parser = report)]
    reports: Vec<(Format, Option<PathBuf>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Output {
    Text,
    Json,
    Junit,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Json,
    Junit,
    Html,
    Github,
}

fn report(text: &str) -> Result<(Format, Option<PathBuf>), String> {
    let (name, file) = text.split_once('=').map_or((text, None), |(name, file)| (name, Some(file)));
    let format = Format::from_str(name, true).map_err(|_| "the formats are json, junit, html and github")?;
    if file == Some("") {
        Err("a file's name has to follow `=`".into())
    } else {
        Ok((format, file.map(PathBuf::from)))
    }
}

impl ReportFlags {
    /// One with no file goes to stdout.
    fn all(&self) -> impl Iterator<Item = (Format, Option<&Path>)> {
        let on_stdout = match self.output {
            Output::Text => None,
            Output::Json => Some((Format::Json, None)),
            Output::Junit => Some((Format::Junit, None)),
        };
        on_stdout.into_iter().chain(self.reports.iter().map(|(format, file)| (*format, file.as_deref())))
    }

    fn documents_on_stdout(&self) -> usize {
        self.all().filter(|(format, file)| *format != Format::Github && file.is_none()).count()
    }

    pub fn is_text(&self) -> bool {
        self.documents_on_stdout() == 0
    }

    pub fn need_transcript(&self) -> bool {
        self.all().next().is_some()
    }

    pub fn need_details(&self) -> bool {
        self.all().any(|(format, _)| format == Format::Html)
    }

    /// So that a long run is not played for a report that cannot be written.
    pub fn refuse_unusable(&self, inputs: &[&Path]) -> Result<(), Diagnostic> {
        if self.documents_on_stdout() > 1 {
            return Err(Diagnostic::error(Code::Usage, "only one report can go to stdout")
                .help("write the others as `--report FORMAT=FILE`"));
        }
        let files: Vec<&Path> = self.all().filter_map(|(_, file)| file).collect();
        for (index, file) in files.iter().enumerate() {
            folders::refuse_unwritable(file, &[inputs, &files[..index]].concat())?;
        }
        Ok(())
    }

    /// It says whether all of them could be written.
    pub fn write(&self, transcript: &Transcript, console: &Console) -> bool {
        let write = |(format, file): (Format, Option<&Path>)| {
            let text = match format {
                Format::Json => report::json_report(transcript, None),
                Format::Junit => report::junit(transcript),
                Format::Html => report::html(transcript),
                Format::Github => return self.tell_github(transcript, file, console),
            };
            match file {
                Some(file) => folders::save(file, text.as_bytes())?,
                None => console.out(&text),
            }
            Ok(())
        };
        let mut are_written = true;
        for error in self.all().map(write).filter_map(Result::err) {
            console.diagnose(&error.into());
            are_written = false;
        }
        are_written
    }

    fn tell_github(
        &self,
        transcript: &Transcript,
        file: Option<&Path>,
        console: &Console,
    ) -> anyhow::Result<()> {
        // The runner reads commands from either stream.
        if self.is_text() {
            console.out(&report::annotations(transcript))
        } else {
            console.err(&report::annotations(transcript))
        }
        let summary = report::job_summary(transcript);
        match (file, std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty())) {
            (Some(file), _) => folders::save(file, summary.as_bytes()),
            (None, Some(path)) => {
                let file = std::fs::OpenOptions::new().create(true).append(true).open(&path);
                file.and_then(|mut file| writeln!(file, "{summary}"))
                    .with_context(|| format!("cannot write {}", path.display()))
            }
            (None, None) => Ok(()),
        }
    }
}
