//! What a plugin may reach: only what its manifest asks for and the rondo's `allow` grants.

use std::path::{Component, Path, PathBuf};

use wasmtime_wasi::{FsPerms, WasiCtxBuilder};

use super::{AccessNeed, Manifest};
use crate::base::diagnostic::{Code, Diagnostic, Span};
use crate::base::environment::Environment;
use crate::syntax::{Access, PluginDeclaration};

#[derive(Default)]
pub struct Grants {
    granted: Vec<(Access, String)>,
    /// What granted folders are relative to.
    rondo_folder: PathBuf,
    variables: Vec<(String, String)>,
    /// The variables that it may read although they hold a secret.
    pub secrets: Vec<String>,
    /// Why a rondo that uses the plugin cannot start.
    pub shortfall: Option<Diagnostic>,
}

impl Grants {
    /// For a plugin that the rondo does not list.
    pub fn none(manifest: &Manifest) -> Self {
        let lines = format!(
            "add these lines to the rondo:\nplugins:\n  - name: {}\n    {}",
            manifest.name,
            allow_line(manifest)
        );
        let unmet: Vec<Access> = manifest.needs().map(|(access, _)| access).collect();
        Self { shortfall: shortfall(manifest, &unmet, lines, &Span::default()), ..Self::default() }
    }

    pub fn of(
        manifest: &Manifest,
        entry: &PluginDeclaration,
        rondo_folder: &Path,
        environment: &Environment,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut grants = Self { rondo_folder: rondo_folder.to_owned(), ..Self::default() };
        // A plugin cannot know which variables a rondo will keep secret, so this grant needs no asking for.
        let secrets = entry.allow.iter().filter(|allowance| allowance.access == Access::Secrets);
        grants.secrets =
            secrets.flat_map(|allowance| &allowance.items).map(|item| item.value.clone()).collect();
        let mut unmet = Vec::new();
        for (access, need) in manifest.needs() {
            let allowance = entry.allow.iter().find(|allowance| allowance.access == access);
            let allowed: Option<Vec<String>> =
                allowance.map(|allowance| allowance.items.iter().map(|item| item.value.clone()).collect());
            let granted = match need {
                AccessNeed::Named => allowed,
                AccessNeed::These(needed) => allowed
                    .filter(|allowed| {
                        needed.iter().all(|item| allowed.contains(item))
                            || (access == Access::Secrets && allowed == &[Access::EVERY_SECRET])
                    })
                    .map(|_| needed),
            };
            match granted {
                Some(items) => grants.granted.extend(items.into_iter().map(|item| (access, item))),
                None => unmet.push(access),
            }
        }
        grants.shortfall = shortfall(
            manifest,
            &unmet,
            format!("give its entry under `plugins` this line:\n{}", allow_line(manifest)),
            &entry.span,
        );

        for allowance in entry
            .allow
            .iter()
            .filter(|allowance| !unmet.contains(&allowance.access) && allowance.access != Access::Secrets)
        {
            for item in &allowance.items {
                if !grants.items(allowance.access).any(|granted| granted == **item) {
                    let message =
                        format!("the plugin `{}` does not ask for this, and does not get it", manifest.name);
                    diagnostics.push(Diagnostic::warning(Code::MissingGrant, message).at(&item.span));
                } else if grants.is_no_folder(allowance.access, item) {
                    let message = format!(
                        "the plugin `{}` is granted {}, which is not a folder",
                        manifest.name,
                        rondo_folder.join(&**item).display()
                    );
                    grants
                        .shortfall
                        .get_or_insert(Diagnostic::error(Code::MissingGrant, message).at(&item.span));
                }
            }
        }
        grants.variables = grants
            .items(Access::Env)
            .filter_map(|name| Some((name.to_owned(), environment.get_or(name, None)?)))
            .collect();
        grants
    }

    /// One that may be written is made when it is missing.
    fn is_no_folder(&self, access: Access, item: &str) -> bool {
        let path = self.rondo_folder.join(item);
        let will_be_made =
            !path.exists() && self.items(Access::Write).any(|writable| is_within(item, writable));
        matches!(access, Access::Read | Access::Write) && !path.is_dir() && !will_be_made
    }

    pub fn items(&self, wanted: Access) -> impl Iterator<Item = &str> {
        self.granted.iter().filter(move |(access, _)| *access == wanted).map(|(_, item)| item.as_str())
    }

    /// Whether a granted folder is the plugin's `/`.
    pub fn covers_root(&self) -> bool {
        self.items(Access::Read).chain(self.items(Access::Write)).any(|folder| matches!(folder, "." | "/"))
    }

    pub fn is_empty(&self) -> bool {
        self.granted.is_empty()
    }

    /// wasmtime resolves every path beneath an opened folder, so neither `..` nor a symlink leaves it.
    pub fn open(&self, wasi: &mut WasiCtxBuilder) -> wasmtime::Result<()> {
        wasi.envs(&self.variables);
        let writable = self.items(Access::Write).map(|folder| (folder, FsPerms::ReadWrite));
        let readable = self
            .items(Access::Read)
            .filter(|folder| !self.items(Access::Write).any(|writable| is_within(folder, writable)));
        let folders: Vec<_> = writable.chain(readable.map(|folder| (folder, FsPerms::ReadOnly))).collect();
        for (folder, permissions) in &folders {
            let path = self.rondo_folder.join(folder);
            let unusable = |error: &dyn std::fmt::Display| {
                wasmtime::format_err!("cannot open the folder {}: {error}", path.display())
            };
            if *permissions == FsPerms::ReadWrite {
                std::fs::create_dir_all(&path).map_err(|error| unusable(&error))?;
            }
            // The rondo's folder is the plugin's root and working directory, so the same path works.
            let inside =
                if *folder == "." { "/".to_owned() } else { format!("/{}", folder.trim_start_matches('/')) };
            wasi.preopened_dir(&path, inside, *permissions).map_err(|error| unusable(&error))?;
        }
        // Without it, Go takes the first of the folders as its working directory.
        if !self.variables.iter().any(|(name, _)| name == "PWD") {
            wasi.env("PWD", "/");
        }
        Ok(())
    }

    /// Why `wanted`, a host or a path, was refused, and the grant that would allow it.
    pub fn denial(manifest: &Manifest, access: Access, wanted: &str) -> String {
        if access == Access::Secrets {
            let grant = format!("`allow: {{secrets: [{}]}}`", yaml_text(wanted));
            return format!(
                "the plugin `{}` may not read `{wanted}`, which holds a secret; {grant} would let it",
                manifest.name
            );
        }
        let (verb, item) = match access {
            Access::Http => ("reach", wanted),
            _ => (access.key(), wanted.rsplit_once('/').map_or(".", |(folder, _)| folder)),
        };
        let (name, key) = (&manifest.name, access.key());
        let grant = format!("`allow: {{{key}: [{}]}}`", yaml_text(item));
        match manifest.needs().find(|(needed, _)| *needed == access) {
            Some((_, AccessNeed::Named)) => {
                format!("the plugin `{name}` may not {verb} {wanted}; {grant} would let it")
            }
            _ => format!(
                "the plugin `{name}` may not {verb} {wanted}; that takes `needs.{key}` in its manifest, and {grant}"
            ),
        }
    }

    /// A variable that is not granted is simply not there for the plugin, so Ocarina never hears of
    /// the attempt. This goes with every error, in case that is the cause.
    pub fn reminder(&self, plugin: &str) -> String {
        let of = |access: Access| {
            let items: Vec<&str> = self.items(access).collect();
            (!items.is_empty()).then(|| format!("{}: [{}]", access.key(), items.join(", ")))
        };
        match Access::ALL.into_iter().filter_map(of).collect::<Vec<_>>().join(", ").as_str() {
            "" => format!("the plugin `{plugin}`, which is granted no files, environment variables or hosts"),
            granted => format!("the plugin `{plugin}`, which is granted only {{{granted}}}"),
        }
    }
}

fn is_within(inner: &str, outer: &str) -> bool {
    let rest = if outer == "." { Ok(Path::new(inner)) } else { Path::new(inner).strip_prefix(outer) };
    rest.is_ok_and(|rest| rest.is_relative() && !rest.components().any(|part| part == Component::ParentDir))
}

fn shortfall(manifest: &Manifest, unmet: &[Access], remedy: String, span: &Span) -> Option<Diagnostic> {
    let keys: Vec<&str> = unmet.iter().map(|access| access.key()).collect();
    let message = format!(
        "the plugin `{}` needs `{}` access that the rondo does not grant",
        manifest.name,
        keys.join("` and `")
    );
    (!unmet.is_empty()).then(|| Diagnostic::error(Code::MissingGrant, message).at(span).help(remedy))
}

fn allow_line(manifest: &Manifest) -> String {
    let grant = |(access, need): (Access, AccessNeed)| {
        let items = match (need, access) {
            (AccessNeed::These(items), _) => {
                items.iter().map(|item| yaml_text(item)).collect::<Vec<_>>().join(", ")
            }
            (AccessNeed::Named, Access::Env | Access::Secrets) => "VARIABLE".to_owned(),
            (AccessNeed::Named, Access::Read | Access::Write) => "FOLDER".to_owned(),
            (AccessNeed::Named, Access::Http) => "HOST".to_owned(),
        };
        format!("{}: [{items}]", access.key())
    };
    format!("allow: {{{}}}", manifest.needs().map(grant).collect::<Vec<_>>().join(", "))
}

/// The line is made to be pasted, so a plugin's text must not be able to add to it.
fn yaml_text(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "._/-".contains(c))
        && text.starts_with(|c: char| c != '-');
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}
