//! What a plugin may access: only what its manifest's `needs` asks for and the rondo's `allow` grants.
//!
//! Start with [`Grants::for_declared`]. `messages.rs` has the texts that explain grants to the user.
//! The sandbox is what enforces them.

pub mod messages;
#[cfg(test)]
mod tests;

use std::path::{Component, Path, PathBuf};

use super::{AccessNeed, Manifest};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::syntax::{Access, PluginDeclaration};

/// The access that one rondo gives one plugin. The default is no access.
#[derive(Default)]
pub struct Grants {
    /// The granted variables, folders and hosts.
    items: Vec<(Access, String)>,
    /// Granted folders are relative to this one.
    rondo_folder: PathBuf,
    /// The names and values of the granted environment variables that are set.
    pub environment: Vec<(String, String)>,
    /// The rondo's variables that the plugin may read even if they hold a secret.
    pub secrets: Vec<String>,
    /// Why a rondo that uses the plugin cannot start. It is reported only if the plugin is used.
    pub error: Option<Diagnostic>,
}

/// A granted folder, as the sandbox opens it.
#[derive(Debug, PartialEq, Eq)]
pub struct FolderMount {
    pub host_path: PathBuf,
    /// The path at which the plugin sees the folder.
    pub guest_path: String,
    pub is_writable: bool,
}

impl Grants {
    /// The grants of a plugin that is not under the rondo's `plugins`, which are none.
    pub fn for_unlisted(manifest: &Manifest) -> Self {
        let unmet: Vec<Access> = manifest.needs().map(|(access, _)| access).collect();
        if unmet.is_empty() {
            return Self::default();
        }
        let help = format!(
            "add these lines to the rondo:\nplugins:\n  - name: {}\n    {}",
            manifest.name,
            messages::allow_line(manifest)
        );
        Self { error: Some(messages::unmet_needs(manifest, &unmet).help(help)), ..Self::default() }
    }

    /// The grants of a plugin with this item under the rondo's `plugins`. Unused grants get a warning.
    pub fn for_declared(
        manifest: &Manifest,
        declaration: &PluginDeclaration,
        rondo_folder: &Path,
        environment: &Environment,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut grants = Self {
            rondo_folder: rondo_folder.to_owned(),
            // A plugin cannot know which variables a rondo keeps secret, so it need not ask for this grant.
            secrets: allowed_items(declaration, Access::Secrets).unwrap_or_default(),
            ..Self::default()
        };
        let mut unmet = Vec::new();
        for (access, need) in manifest.needs() {
            match items_for_need(declaration, access, need) {
                Some(items) => grants.items.extend(items.into_iter().map(|item| (access, item))),
                None => unmet.push(access),
            }
        }
        if !unmet.is_empty() {
            let help =
                format!("give its entry under `plugins` this line:\n{}", messages::allow_line(manifest));
            grants.error = Some(messages::unmet_needs(manifest, &unmet).at(&declaration.span).help(help));
        }
        grants.check_allowed_items(manifest, declaration, &unmet, diagnostics);
        grants.environment = grants.read_environment(environment);
        grants
    }

    /// Warns of each item under `allow` that the plugin does not get, and notes the first missing folder.
    fn check_allowed_items(
        &mut self,
        manifest: &Manifest,
        declaration: &PluginDeclaration,
        unmet: &[Access],
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let name = &manifest.name;
        for allowance in &declaration.allow {
            let access = allowance.access;
            if access == Access::Secrets || unmet.contains(&access) {
                continue;
            }
            for item in &allowance.items {
                if !self.items(access).any(|granted| granted == item.value) {
                    let message = format!("the plugin `{name}` does not ask for this, and does not get it");
                    diagnostics.push(Diagnostic::warning(Code::UnusedGrant, message).at(&item.span));
                } else if matches!(access, Access::Read | Access::Write)
                    && self.error.is_none()
                    && !self.is_usable_folder(item)
                {
                    let path = self.rondo_folder.join(&item.value);
                    let message =
                        format!("the plugin `{name}` is granted {}, which is not a folder", path.display());
                    self.error = Some(Diagnostic::error(Code::InvalidValue, message).at(&item.span));
                }
            }
        }
    }

    /// A writable folder need not exist yet, because the sandbox creates it.
    fn is_usable_folder(&self, folder: &str) -> bool {
        let path = self.rondo_folder.join(folder);
        path.is_dir() || (!path.exists() && self.is_writable(folder))
    }

    fn is_writable(&self, folder: &str) -> bool {
        self.items(Access::Write).any(|writable| is_within(folder, writable))
    }

    fn read_environment(&self, environment: &Environment) -> Vec<(String, String)> {
        let mut variables = Vec::new();
        for name in self.items(Access::Env) {
            if let Some(value) = environment.get_or(name, None) {
                variables.push((name.to_owned(), value));
            }
        }
        variables
    }

    /// The variables, folders or hosts that are granted for one kind of access.
    pub fn items(&self, wanted: Access) -> impl Iterator<Item = &str> {
        self.items.iter().filter(move |(access, _)| *access == wanted).map(|(_, item)| item.as_str())
    }

    /// Whether the plugin gets nothing that its manifest asks for.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The folders to open for the plugin. A readable folder inside a writable one needs no mount of its own.
    pub fn mounts(&self) -> Vec<FolderMount> {
        let writable = self.items(Access::Write);
        let read_only = self.items(Access::Read).filter(|folder| !self.is_writable(folder));
        let mut mounts: Vec<FolderMount> = writable
            .map(|folder| FolderMount { is_writable: true, ..self.read_only_mount(folder) })
            .collect();
        mounts.extend(read_only.map(|folder| self.read_only_mount(folder)));
        mounts
    }

    /// The rondo's folder is the plugin's root and working directory, so a relative path means the same to both.
    fn read_only_mount(&self, folder: &str) -> FolderMount {
        let guest_path =
            if folder == "." { "/".to_owned() } else { format!("/{}", folder.trim_start_matches('/')) };
        FolderMount { host_path: self.rondo_folder.join(folder), guest_path, is_writable: false }
    }

    /// Whether one of the granted folders is the plugin's `/`.
    pub fn covers_root(&self) -> bool {
        self.items(Access::Read).chain(self.items(Access::Write)).any(|folder| matches!(folder, "." | "/"))
    }
}

/// The items under one key of the declaration's `allow`, or `None` if the key is not there.
fn allowed_items(declaration: &PluginDeclaration, access: Access) -> Option<Vec<String>> {
    let allowance = declaration.allow.iter().find(|allowance| allowance.access == access)?;
    Some(allowance.items.iter().map(|item| item.value.clone()).collect())
}

/// What the plugin gets for one need, or `None` if the declaration does not meet that need.
fn items_for_need(declaration: &PluginDeclaration, access: Access, need: AccessNeed) -> Option<Vec<String>> {
    let allowed = allowed_items(declaration, access)?;
    match need {
        AccessNeed::ChosenByRondo => Some(allowed),
        AccessNeed::Exactly(needed) => {
            let allows_every_secret = access == Access::Secrets && allowed == [Access::EVERY_SECRET];
            let is_met = allows_every_secret || needed.iter().all(|item| allowed.contains(item));
            if is_met { Some(needed) } else { None }
        }
    }
}

/// Whether `inner` is `outer` or a path below it. Only the text is compared, not the files.
fn is_within(inner: &str, outer: &str) -> bool {
    let inner = Path::new(inner);
    let rest = if outer == "." { Ok(inner) } else { inner.strip_prefix(outer) };
    let Ok(rest) = rest else { return false };
    rest.is_relative() && !rest.components().any(|part| part == Component::ParentDir)
}
