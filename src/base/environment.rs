use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::base::secrets;

/// dotenvy reads `pa$word` as `pa` and an unset variable. Only `${NAME}` is meant as one, so any
/// other `$` goes through it as this noncharacter.
const BARE_DOLLAR: &str = "\u{fdd0}";

/// Ocarina's environment, with `--env-file` filling in what it lacks.
#[derive(Default)]
pub struct Environment {
    additions: BTreeMap<String, String>,
    /// Under `--replay` a credential that is not set counts as the mask that the cassette has for it.
    pub needs_no_credentials: bool,
}

impl Environment {
    pub fn with_files(paths: &[PathBuf]) -> Result<Self, Diagnostic> {
        let mut additions = BTreeMap::new();
        for path in paths {
            additions.extend(read_file(path)?);
        }
        additions.retain(|name, _| std::env::var_os(name).is_none());
        // Every server that is started gets them.
        additions.iter().for_each(|(name, value)| secrets::add_if_credential(name, value));
        Ok(Self { additions, needs_no_credentials: false })
    }

    pub fn get(&self, name: &str) -> Option<String> {
        let inherited = || std::env::var_os(name).map(|value| value.to_string_lossy().into_owned());
        self.additions.get(name).cloned().or_else(inherited)
    }

    /// For a variable that a rondo or a config file uses, which is masked if it looks like a credential.
    /// As in a shell's `${NAME:-fallback}`, the fallback stands in for an empty value too.
    pub fn get_or(&self, name: &str, fallback: Option<&str>) -> Option<String> {
        let value = self
            .get(name)
            .inspect(|value| secrets::add_if_credential(name, value))
            .filter(|value| fallback.is_none() || !value.is_empty());
        value.or_else(|| fallback.map(str::to_owned))
    }

    /// For `{{env.NAME}}`.
    pub fn require(&self, name: &str, fallback: Option<&str>) -> Result<String, Diagnostic> {
        let stand_in = || {
            (self.needs_no_credentials && secrets::looks_like_credential(name))
                .then(|| secrets::MASK.to_owned())
        };
        self.get_or(name, fallback).or_else(stand_in).ok_or_else(|| {
            Diagnostic::error(
                Code::UnsetEnvironmentVariable,
                format!("the environment variable `{name}` is not set"),
            )
            .help(format!("set it, use `--env-file`, or give a fallback: `{{{{env.{name}:-fallback}}}}`"))
        })
    }

    /// What a child process needs beyond what it inherits.
    pub fn additions(&self) -> &BTreeMap<String, String> {
        &self.additions
    }
}

/// A file of `NAME=value` lines.
pub fn read_file(path: &Path) -> Result<BTreeMap<String, String>, Diagnostic> {
    let protected = Source::read(path)?
        .text
        .replace('$', BARE_DOLLAR)
        .replace(&format!("{BARE_DOLLAR}{{"), "${")
        .replace(&format!("\\{BARE_DOLLAR}"), "\\$");
    let source = Source::new(path, protected);
    let restored = |(name, value): (String, String)| (name, value.replace(BARE_DOLLAR, "$"));
    let entries = dotenvy::from_read_iter(source.text.as_bytes());
    entries.map(|entry| entry.map(restored).map_err(|error| unreadable(&source, &error))).collect()
}

/// The line is given by its number and not shown, as it may well hold a secret.
fn unreadable(source: &std::sync::Arc<Source>, error: &dotenvy::Error) -> Diagnostic {
    let offset = match error {
        dotenvy::Error::LineParse(text, _) => source.text.find(text.trim_end()),
        _ => None,
    };
    let line = offset.map(|offset| format!(":{}", source.span_at(offset).start.line)).unwrap_or_default();
    Diagnostic::error(
        Code::UnsetEnvironmentVariable,
        format!("{}{line}: this is not a `NAME=value` line", source.path.display()),
    )
    .help("a value with spaces in it needs quotes")
}
