//! The defaults for flags under a project's `play`. Each is turned into a flag, and parsed as one.

use std::ffi::OsString;
use std::path::Path;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};

use super::play::PlayCommand;
use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::syntax::FlagDefault;

/// These choose the project's settings or print something else, so a project cannot set them.
const FLAGS_WITHOUT_DEFAULT: [&str; 3] = ["profile", "list", "help"];

/// Parses the process's command line again. A flag on it replaces its own default, and those that it conflicts with.
pub fn parse_with_defaults(defaults: &[FlagDefault]) -> Result<PlayCommand, Diagnostic> {
    check_play_defaults(defaults)?;
    let command = play_command();
    let given: Vec<OsString> = std::env::args_os().skip(2).collect();
    let span = &defaults[0].name.span;
    let matches = parse(&given, span)?;
    let is_given =
        |flag: &Arg| matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
    let conflicts = |one: &Arg, other: &Arg| command.get_arg_conflicts_with(one).contains(&other);
    let mut words = Vec::new();
    for default in defaults {
        let flag = find_flag(&command, &default.name)?;
        let replaces = |other: &Arg| other == flag || conflicts(flag, other) || conflicts(other, flag);
        if !command.get_arguments().any(|other| is_given(other) && replaces(other)) {
            words.extend(words_for(flag, default)?);
        }
    }
    words.extend(given);
    PlayCommand::from_arg_matches(&parse(&words, span)?).map_err(|error| flag_error(&error, span))
}

pub fn check_play_defaults(defaults: &[FlagDefault]) -> Result<(), Diagnostic> {
    let command = play_command();
    let mut words = Vec::new();
    for default in defaults {
        words.extend(words_for(find_flag(&command, &default.name)?, default)?);
        parse(&words, &default.name.span)?;
    }
    Ok(())
}

fn play_command() -> Command {
    let mut command = PlayCommand::augment_args(Command::new("play").no_binary_name(true));
    command.build();
    command
}

fn parse(words: &[OsString], span: &Span) -> Result<ArgMatches, Diagnostic> {
    play_command().try_get_matches_from(words).map_err(|error| flag_error(&error, span))
}

fn flag_error(error: &clap::Error, span: &Span) -> Diagnostic {
    let text = error.to_string();
    let first_paragraph: Vec<&str> =
        text.lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
    Diagnostic::error(Code::InvalidValue, first_paragraph.join(" ").trim_start_matches("error: ")).at(span)
}

fn find_flag<'c>(command: &'c Command, name: &Spanned<String>) -> Result<&'c Arg, Diagnostic> {
    let long = name.replace('_', "-");
    if FLAGS_WITHOUT_DEFAULT.contains(&long.as_str()) {
        return Err(
            Diagnostic::error(Code::MisplacedKey, format!("`--{long}` cannot have a default")).at(&name.span)
        );
    }
    command.get_arguments().find(|flag| flag.get_long() == Some(&long)).ok_or_else(|| {
        let error =
            Diagnostic::error(Code::UnknownKey, format!("`play` has no flag `--{long}`")).at(&name.span);
        error.suggest(&long, command.get_arguments().filter_map(Arg::get_long))
    })
}

fn words_for(flag: &Arg, default: &FlagDefault) -> Result<Vec<OsString>, Diagnostic> {
    let long = flag.get_long().unwrap_or_default();
    let mut words = Vec::new();
    for value in &default.values {
        if flag.get_action().takes_values() {
            words.push(format!("--{long}={}", with_project_paths(flag, value)).into());
        } else if value.eq_ignore_ascii_case("true") {
            words.push(format!("--{long}").into());
        } else if !value.eq_ignore_ascii_case("false") {
            let message = format!("`{}` takes `true` or `false`", *default.name);
            return Err(Diagnostic::error(Code::InvalidValue, message).at(&value.span));
        }
    }
    Ok(words)
}

/// A path in a project starts at the project's folder.
fn with_project_paths(flag: &Arg, value: &Spanned<String>) -> String {
    let folder = value.span.source.as_ref().map_or(Path::new(""), |source| source.folder());
    let value_name = flag.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str());
    match (value_name, value.split_once('=')) {
        ("FILE", _) => folder.join(value.as_str()).display().to_string(),
        ("FORMAT[=FILE]", Some((format, file))) if !file.is_empty() => {
            format!("{format}={}", folder.join(file).display())
        }
        _ => value.value.clone(),
    }
}
