//! Environment variables, from the process and from `--env-file`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dotenv::{EnvLoader, EnvSequence, ParseErrorKind};

use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::base::secrets;

/// Unicode noncharacters that stand for a `$` and a backslash while the library parses a file. It would
/// read `pa$word` as `pa` and a variable, and `\\host` as `\host`.
const HIDDEN_DOLLAR: &str = "\u{fdd0}";
const HIDDEN_BACKSLASH: &str = "\u{fdd1}";

/// The process's environment variables, and those of `--env-file` that the process does not have.
#[derive(Default)]
pub struct Environment {
    additions: BTreeMap<String, String>,
    /// Set under `--replay`. A credential that is not set then reads as `***`, which is what the cassette has.
    pub needs_no_credentials: bool,
}

impl Environment {
    /// A later file overrides an earlier one, and the process's own variables override all files.
    pub fn with_files(paths: &[PathBuf]) -> Result<Self, Diagnostic> {
        let mut additions = BTreeMap::new();
        for path in paths {
            additions.extend(read_file(path)?);
        }
        additions.retain(|name, _| std::env::var_os(name).is_none());
        // Every server inherits these, so they are masked even if no rondo names them.
        for (name, value) in &additions {
            secrets::add_if_credential(name, value);
        }
        Ok(Self { additions, needs_no_credentials: false })
    }

    pub fn get(&self, name: &str) -> Option<String> {
        match self.additions.get(name) {
            Some(value) => Some(value.clone()),
            None => Some(std::env::var_os(name)?.to_string_lossy().into_owned()),
        }
    }

    /// Reads a variable for a rondo or a config file, and masks it if it looks like a credential.
    ///
    /// As in a shell's `${NAME:-fallback}`, the fallback also replaces an empty value.
    pub fn get_or(&self, name: &str, fallback: Option<&str>) -> Option<String> {
        let Some(value) = self.get(name) else { return fallback.map(str::to_owned) };
        secrets::add_if_credential(name, &value);
        match fallback {
            Some(fallback) if value.is_empty() => Some(fallback.to_owned()),
            _ => Some(value),
        }
    }

    /// Reads a variable for `{{env.NAME}}`, where a missing value is an error.
    pub fn require(&self, name: &str, fallback: Option<&str>) -> Result<String, Diagnostic> {
        if let Some(value) = self.get_or(name, fallback) {
            return Ok(value);
        }
        if self.needs_no_credentials && secrets::looks_like_credential(name) {
            return Ok(secrets::MASK.to_owned());
        }
        let message = format!("the environment variable `{name}` is not set");
        Err(Diagnostic::error(Code::UnsetEnvironmentVariable, message)
            .help(format!("set it, use `--env-file`, or give a fallback: `{{{{env.{name}:-fallback}}}}`")))
    }

    /// The variables from files, which a child process does not inherit and has to be given.
    pub fn additions(&self) -> &BTreeMap<String, String> {
        &self.additions
    }
}

/// Reads a file of `NAME=value` lines.
pub fn read_file(path: &Path) -> Result<BTreeMap<String, String>, Diagnostic> {
    parse_file(path, &Source::read(path)?.text)
}

fn parse_file(path: &Path, text: &str) -> Result<BTreeMap<String, String>, Diagnostic> {
    let hidden: String = text.split_inclusive('\n').map(hide_plain_characters).collect();
    let process_variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let loader = EnvLoader::with_reader(hidden.as_bytes())
        .sequence(EnvSequence::InputOnly)
        .substitution(true)
        .substitutions(process_variables);
    let variables = loader.load().map_err(|error| invalid_file(path, &error))?;
    let restore = |value: &str| value.replace(HIDDEN_DOLLAR, "$").replace(HIDDEN_BACKSLASH, "\\");
    Ok(variables.iter().map(|(name, value)| (name.clone(), restore(value))).collect())
}

/// Only `${` starts a variable. Outside double quotes, a backslash escapes only a `$` or a space.
fn hide_plain_characters(line: &str) -> String {
    let line = line
        .replace('$', HIDDEN_DOLLAR)
        .replace(&format!("{HIDDEN_DOLLAR}{{"), "${")
        .replace(&format!("\\{HIDDEN_DOLLAR}"), "\\$");
    if line.split_once('=').is_none_or(|(_, value)| value.trim_start().starts_with('"')) {
        return line;
    }
    line.replace('\\', HIDDEN_BACKSLASH)
        .replace(&format!("{HIDDEN_BACKSLASH}$"), "\\$")
        .replace(&format!("{HIDDEN_BACKSLASH} "), "\\ ")
}

/// The error gives the line's number and has no span, because showing the line could reveal a secret.
fn invalid_file(path: &Path, error: &dotenv::Error) -> Diagnostic {
    let path = path.display();
    let message = match error {
        dotenv::Error::Parse(error, _) => match error.kind() {
            ParseErrorKind::MissingKey | ParseErrorKind::MissingEquals => {
                format!("{path}:{}: this is not a `NAME=value` line", error.line())
            }
            kind => format!("{path}:{}: {kind}", error.line()),
        },
        other => format!("{path}: {other}"),
    };
    Diagnostic::error(Code::InvalidEnvFile, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<BTreeMap<String, String>, Diagnostic> {
        parse_file(Path::new(".env"), text)
    }

    fn environment(text: &str) -> Environment {
        Environment { additions: parse(text).unwrap(), needs_no_credentials: false }
    }

    #[test]
    fn only_a_dollar_with_braces_is_a_variable() {
        let variables = parse("UNIT_CITY=Oslo\nA=pa$word\nB=${UNIT_CITY}!\nC=\\${UNIT_CITY}\n").unwrap();
        assert_eq!(variables["A"], "pa$word");
        assert_eq!(variables["B"], "Oslo!");
        assert_eq!(variables["C"], "${UNIT_CITY}");
    }

    #[test]
    fn values_are_read_as_people_write_them() {
        for (written, meant) in [
            ("hello there # a comment", "hello there"),
            ("it's", "it's"),
            ("a#b", "a#b"),
            (r"C:\Users\me\", r"C:\Users\me\"),
            (r"\\host\share", r"\\host\share"),
            (r"'\\host\new\'", r"\\host\new\"),
            (r#"{"a":"b\"c"}"#, r#"{"a":"b\"c"}"#),
            (r#""one\ntwo \"2\"""#, "one\ntwo \"2\""),
            ("\"one\ntwo==\"", "one\ntwo=="),
            ("${UNIT_UNSET:-plan b}", "plan b"),
            ("'${UNIT_UNSET} $a'", "${UNIT_UNSET} $a"),
        ] {
            assert_eq!(parse(&format!("export X = {written}\r\n")).unwrap()["X"], meant);
        }
    }

    #[test]
    fn an_invalid_line_is_named_by_number_and_not_shown() {
        let error = parse("A=1\ntwo words\n").unwrap_err();
        assert_eq!(error.code, Code::InvalidEnvFile);
        assert_eq!(error.message, ".env:2: this is not a `NAME=value` line");
        assert_eq!(error.span.source, None);
    }

    #[test]
    fn a_fallback_replaces_a_missing_or_empty_value() {
        let environment = environment("UNIT_CITY=Oslo\nUNIT_EMPTY=\n");
        assert_eq!(environment.get_or("UNIT_CITY", Some("Lima")).as_deref(), Some("Oslo"));
        assert_eq!(environment.get_or("UNIT_EMPTY", Some("Lima")).as_deref(), Some("Lima"));
        assert_eq!(environment.get_or("UNIT_EMPTY", None).as_deref(), Some(""));
        assert_eq!(environment.get_or("UNIT_MISSING", Some("Lima")).as_deref(), Some("Lima"));
        assert_eq!(environment.get_or("UNIT_MISSING", None), None);
    }

    #[test]
    fn under_replay_only_a_missing_credential_reads_as_the_mask() {
        let mut environment = Environment::default();
        assert_eq!(environment.require("UNIT_TOKEN", None).unwrap_err().code, Code::UnsetEnvironmentVariable);
        environment.needs_no_credentials = true;
        assert_eq!(environment.require("UNIT_TOKEN", None).unwrap(), "***");
        assert_eq!(
            environment.require("UNIT_CITY", None).unwrap_err().message,
            "the environment variable `UNIT_CITY` is not set"
        );
    }
}
