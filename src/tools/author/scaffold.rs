//! Writing a new plugin project.

use std::path::Path;

use super::Language;
use super::language::{EXAMPLE_BY_KIND, MANIFEST_BY_KIND, MANIFEST_FILE, README};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::plugin::{Registry, WordKind, ensure_name_is_not_bundled, validate_name};

/// Writes the project into a new folder with the plugin's name.
pub fn scaffold(name: &str, language: Language, kind: WordKind) -> Result<(), Diagnostic> {
    let word = name.replace('-', "_");
    check_names(name, &word, kind)?;
    let folder = Path::new(name);
    let is_empty_folder = folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    if folder.exists() && !is_empty_folder {
        return Err(Diagnostic::error(Code::Usage, format!("{name} exists already")));
    }

    let layout = language.layout();
    let gitignore = format!("/*.wasm\n{}", layout.gitignore);
    let templates = [
        (layout.source_file, layout.source_by_kind[kind as usize]),
        (MANIFEST_FILE, MANIFEST_BY_KIND[kind as usize]),
        ("example.yaml", EXAMPLE_BY_KIND[kind as usize]),
        ("README.md", README),
        (".gitignore", &gitignore),
    ];
    let glue_names: Vec<String> = layout.glue.iter().map(|(name, _)| format!("`{name}`")).collect();
    let replacements = [
        ("__SOURCE__", layout.source_file),
        ("__GLUE__", &glue_names.join(", ")),
        ("__NEEDS__", layout.requirements),
        ("__NAME__", name),
        ("__WORD__", &word),
    ];
    for (file, template) in templates.into_iter().chain(layout.package_file) {
        let mut text = template.to_owned();
        for (placeholder, replacement) in replacements {
            text = text.replace(placeholder, replacement);
        }
        files::save(&folder.join(file), text.as_bytes())?;
    }
    language.write_missing_glue(folder)
}

/// `word` is what a rondo will write to use the plugin.
fn check_names(plugin_name: &str, word: &str, kind: WordKind) -> Result<(), Diagnostic> {
    if let Err(error) = validate_name(plugin_name).and_then(|()| kind.validate_word(word)) {
        return Err(Diagnostic::error(Code::Usage, error.to_string()));
    }
    if Registry::bundled().find(kind, word).is_ok() {
        let message = format!("a bundled plugin has the {kind} `{word}` already; choose another name");
        return Err(Diagnostic::error(Code::Usage, message));
    }
    ensure_name_is_not_bundled(plugin_name)
}
