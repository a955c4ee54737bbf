//! Installing and uninstalling plugins, for `ocarina plugin add` and `ocarina plugin remove`.

use std::path::{Path, PathBuf};

use super::bundled::{ensure_name_is_not_bundled, is_bundled_name};
use super::{InstallScope, Loader, Plugin, PluginLocation, PluginSource, Registry, Sandbox};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;

/// A plugin that has just been installed.
pub struct Installation {
    pub plugin: Plugin,
    pub path: PathBuf,
    /// The version that was at this path before, if there was one.
    pub replaced_version: Option<String>,
}

impl Installation {
    /// Compiles the plugin ahead of its first use, and returns the warnings about the installation.
    pub async fn finish(&self, sandbox: &Sandbox) -> Vec<Diagnostic> {
        let mut warnings = overridden_word_warnings(&self.plugin);
        if let Err(error) = sandbox.optimise(&self.plugin).await {
            warnings.push(Diagnostic::warning(error.code, error.message));
        }
        warnings
    }
}

/// Copies the plugin at `source`, which is a file or a URL, into the plugin folder of `scope`.
pub async fn install(
    loader: &Loader<'_>,
    source: &str,
    pinned_sha256: Option<&str>,
    scope: InstallScope,
) -> Result<Installation, Diagnostic> {
    let Some(location) = PluginLocation::for_installing(scope) else {
        return Err(Diagnostic::error(Code::UnwritableFile, "there is no home folder to install into"));
    };
    let pinned_sha256 = pinned_sha256.map(str::to_lowercase);
    let source = PluginSource::new(source, Path::new(""));
    let plugin = loader.load(location.clone(), source, pinned_sha256.as_deref()).await?;
    ensure_name_is_not_bundled(&plugin.manifest.name)?;
    let path = location.folder().unwrap_or(Path::new("")).join(format!("{}.wasm", plugin.manifest.name));

    // A broken plugin in the same folder is no reason to reject this one, so its errors are dropped.
    let installed = loader.load_installed(&location, &mut Vec::new()).await;
    let replaced = find_replaced(&plugin, &path, &installed)?;
    let replaced_version = replaced.map(|old| old.manifest.version.clone());
    files::save(&path, plugin.wasm())?;
    Ok(Installation { plugin, path, replaced_version })
}

/// The other version of `plugin` that is installed at `path`, if any.
///
/// It is an error if `path` holds a different plugin, or if `plugin` conflicts with one that stays.
fn find_replaced<'a>(
    plugin: &Plugin,
    path: &Path,
    installed: &'a [Plugin],
) -> Result<Option<&'a Plugin>, Diagnostic> {
    let is_at_path = |other: &Plugin| other.file() == Some(path);
    let replaced = installed.iter().find(|other| is_at_path(other));
    if let Some(other) = replaced
        && other.manifest.name != plugin.manifest.name
    {
        let message = format!("{} holds another plugin, `{}`", path.display(), other.manifest.name);
        return Err(Diagnostic::error(Code::InvalidPlugin, message));
    }
    for other in installed {
        if !is_at_path(other)
            && let Some(conflict) = plugin.conflict_with(other)
        {
            return Err(conflict.help("`ocarina plugin remove` takes the other away"));
        }
    }
    Ok(replaced)
}

/// Warns of each word that a bundled plugin provides too, because the bundled one takes precedence.
fn overridden_word_warnings(plugin: &Plugin) -> Vec<Diagnostic> {
    let bundled = Registry::bundled();
    let mut warnings = Vec::new();
    for entry in &plugin.manifest.provides {
        if bundled.find(entry.kind, &entry.name).is_ok() {
            let message = format!(
                "a bundled plugin keeps the word `{word}`; write `{}.{word}` for this one",
                plugin.manifest.name,
                word = entry.name
            );
            warnings.push(Diagnostic::warning(Code::InvalidPlugin, message));
        }
    }
    warnings
}

/// Deletes the nearest plugin with this name in `scope`, and returns the path that it had.
pub async fn uninstall(loader: &Loader<'_>, name: &str, scope: InstallScope) -> Result<PathBuf, Diagnostic> {
    let mut in_other_scope = Vec::new();
    for location in PluginLocation::search_path(Path::new("")) {
        let Some(file) = find_file(loader, &location, name).await else { continue };
        if location.scope() != Some(scope) {
            in_other_scope.push(file);
            continue;
        }
        if let Err(error) = std::fs::remove_file(&file) {
            let message = format!("cannot remove {}: {error}", file.display());
            return Err(Diagnostic::error(Code::UnwritableFile, message));
        }
        return Ok(file);
    }
    Err(not_installed(name, scope, &in_other_scope))
}

/// The names of the files are tried first, so that a plugin which cannot be loaded can still be removed.
async fn find_file(loader: &Loader<'_>, location: &PluginLocation, name: &str) -> Option<PathBuf> {
    for file in location.files().ok()? {
        if file.file_stem().is_some_and(|stem| stem == name) {
            return Some(file);
        }
    }
    let installed = loader.load_installed(location, &mut Vec::new()).await;
    let plugin = installed.iter().find(|plugin| plugin.manifest.name == name)?;
    plugin.file().map(Path::to_owned)
}

fn not_installed(name: &str, scope: InstallScope, in_other_scope: &[PathBuf]) -> Diagnostic {
    let searched = match scope {
        InstallScope::User => "for you",
        InstallScope::Project => "in this project",
    };
    let flag_advice = match scope {
        InstallScope::User => "without `--global`",
        InstallScope::Project => "with `--global`",
    };
    let mut error =
        Diagnostic::error(Code::InvalidPlugin, format!("no plugin named `{name}` is installed {searched}"));
    for file in in_other_scope {
        error = error.help(format!("{} goes {flag_advice}", file.display()));
    }
    if is_bundled_name(name) {
        error = error.help("that one is bundled; a rondo's `plugins` can override its words");
    }
    error
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::WordKind::{Assertion, Selector};
    use crate::plugin::testing::plugin_with_words;

    fn upper(plugin_name: &str) -> Plugin {
        plugin_with_words(plugin_name, &[(Selector, "upper")])
    }

    #[test]
    fn a_plugin_replaces_its_own_file_without_a_conflict() {
        let installed = [upper("text")];
        let replaced = find_replaced(&upper("text"), Path::new("text.wasm"), &installed).unwrap();
        assert!(std::ptr::eq(replaced.unwrap(), &installed[0]));
    }

    #[test]
    fn a_plugin_does_not_replace_a_different_one() {
        let installed = [upper("other")];
        let error = find_replaced(&upper("text"), Path::new("other.wasm"), &installed).err().unwrap();
        assert_eq!(error.message, "other.wasm holds another plugin, `other`");
    }

    #[test]
    fn a_plugin_is_not_installed_beside_one_with_the_same_word() {
        let installed = [upper("other")];
        let expected = Diagnostic::error(
            Code::InvalidPlugin,
            "text.wasm and other.wasm both claim the selector `upper`",
        )
        .help("`ocarina plugin remove` takes the other away");
        assert_eq!(find_replaced(&upper("text"), Path::new("text.wasm"), &installed).err(), Some(expected));
    }

    #[test]
    fn only_a_word_that_is_also_bundled_gets_a_warning() {
        let plugin = plugin_with_words("text", &[(Assertion, "contains"), (Assertion, "rhymes")]);
        let message = "a bundled plugin keeps the word `contains`; write `text.contains` for this one";
        assert_eq!(overridden_word_warnings(&plugin), [Diagnostic::warning(Code::InvalidPlugin, message)]);
    }

    #[test]
    fn a_plugin_in_the_other_scope_gets_advice_about_the_flag() {
        let expected = Diagnostic::error(Code::InvalidPlugin, "no plugin named `text` is installed for you")
            .help("text.wasm goes without `--global`");
        assert_eq!(not_installed("text", InstallScope::User, &["text.wasm".into()]), expected);
    }
}
