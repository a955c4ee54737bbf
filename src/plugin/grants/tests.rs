//! Tests of grants and of the texts about them.

use serde_json::{Value as Json, json};

use super::*;
use crate::base::diagnostic::{Span, Spanned};
use crate::plugin::testing::manifest_with_needs;
use crate::syntax::Access::{Http, Read, Secrets, Write};
use crate::syntax::{Allowance, PluginReference};

/// The grants and the warnings for a manifest's `needs` and a rondo's `allow`.
fn resolve_in(folder: &Path, needs: Json, allow: &[(Access, &[&str])]) -> (Grants, Vec<Diagnostic>) {
    let spanned = |text: &str| Spanned::new(text.to_owned(), &Span::default());
    let mut declaration = PluginDeclaration {
        span: Span::default(),
        reference: PluginReference::Name(spanned("demo")),
        allow: Vec::new(),
        timeout: None,
        memory_bytes: None,
    };
    for &(access, items) in allow {
        declaration.allow.push(Allowance { access, items: items.iter().copied().map(spanned).collect() });
    }
    let manifest = manifest_with_needs(&needs);
    let mut warnings = Vec::new();
    let grants =
        Grants::for_declared(&manifest, &declaration, folder, &Environment::default(), &mut warnings);
    (grants, warnings)
}

fn resolve(needs: Json, allow: &[(Access, &[&str])]) -> (Grants, Vec<Diagnostic>) {
    resolve_in(Path::new(""), needs, allow)
}

fn items(grants: &Grants, access: Access) -> Vec<&str> {
    grants.items(access).collect()
}

#[test]
fn an_unlisted_plugin_can_be_used_only_if_it_needs_nothing() {
    assert_eq!(Grants::for_unlisted(&manifest_with_needs(&json!({}))).error, None);

    let grants = Grants::for_unlisted(&manifest_with_needs(&json!({ "read": true, "http": ["a.test"] })));
    let message = "the plugin `demo` needs `read` and `http` access that the rondo does not grant";
    let help = "add these lines to the rondo:\nplugins:\n  - name: demo\n    allow: {read: [FOLDER], http: [a.test]}";
    assert!(grants.is_empty());
    assert_eq!(grants.error, Some(Diagnostic::error(Code::MissingGrant, message).help(help)));
}

#[test]
fn a_need_of_true_gets_what_the_rondo_allows() {
    let (grants, warnings) = resolve(json!({ "http": true }), &[(Http, &["a.test", "b.test"])]);
    assert_eq!(items(&grants, Http), ["a.test", "b.test"]);
    assert_eq!(grants.error, None);
    assert_eq!(warnings, []);
}

#[test]
fn a_plugin_does_not_get_more_than_it_asks_for() {
    let (grants, warnings) = resolve(json!({ "http": ["a.test"] }), &[(Http, &["a.test", "b.test"])]);
    assert_eq!(items(&grants, Http), ["a.test"]);
    let message = "the plugin `demo` does not ask for this, and does not get it";
    assert_eq!(warnings, [Diagnostic::warning(Code::UnusedGrant, message)]);
}

#[test]
fn a_need_that_is_partly_allowed_is_not_met() {
    let (grants, warnings) = resolve(json!({ "http": ["a.test", "b.test"] }), &[(Http, &["a.test"])]);
    let message = "the plugin `demo` needs `http` access that the rondo does not grant";
    let help = "give its entry under `plugins` this line:\nallow: {http: [a.test, b.test]}";
    assert!(grants.is_empty());
    assert_eq!(grants.error, Some(Diagnostic::error(Code::MissingGrant, message).help(help)));
    assert_eq!(warnings, []);
}

#[test]
fn secrets_are_granted_without_a_need() {
    let (grants, warnings) = resolve(json!({}), &[(Secrets, &["token"])]);
    assert_eq!(grants.secrets, ["token"]);
    assert_eq!(warnings, []);
}

#[test]
fn allowing_every_secret_meets_a_need_for_one() {
    let (grants, _) = resolve(json!({ "secrets": ["token"] }), &[(Secrets, &[Access::EVERY_SECRET])]);
    assert_eq!(items(&grants, Secrets), ["token"]);
    assert_eq!(grants.error, None);
}

#[test]
fn a_missing_folder_is_an_error_unless_it_is_writable() {
    let folder = tempfile::tempdir().unwrap();
    let (grants, _) = resolve_in(folder.path(), json!({ "read": true }), &[(Read, &["data"])]);
    let path = folder.path().join("data");
    assert_eq!(
        grants.error.unwrap().message,
        format!("the plugin `demo` is granted {}, which is not a folder", path.display())
    );

    let (grants, _) = resolve_in(folder.path(), json!({ "write": true }), &[(Write, &["data"])]);
    assert_eq!(grants.error, None);
}

#[test]
fn a_readable_folder_inside_a_writable_one_is_not_mounted_again() {
    let folder = tempfile::tempdir().unwrap();
    let needs = json!({ "read": true, "write": true });
    let (grants, _) = resolve_in(folder.path(), needs, &[(Read, &["out/logs", "."]), (Write, &["out"])]);
    let expected = [
        FolderMount { host_path: folder.path().join("out"), guest_path: "/out".into(), is_writable: true },
        FolderMount { host_path: folder.path().join("."), guest_path: "/".into(), is_writable: false },
    ];
    assert_eq!(grants.mounts(), expected);
    assert!(grants.covers_root());
}

#[test]
fn a_path_is_within_a_folder_only_by_whole_names_and_without_going_up() {
    assert!(is_within("out", "out"));
    assert!(is_within("out/logs", "out"));
    assert!(is_within("out", "."));
    assert!(!is_within("output", "out"));
    assert!(!is_within("out/../in", "out"));
    assert!(!is_within("../out", "."));
}

#[test]
fn a_denial_names_the_grant_that_would_allow_it() {
    let manifest = manifest_with_needs(&json!({ "read": true }));
    assert_eq!(
        messages::denial(&manifest, Read, "data/a.txt"),
        "the plugin `demo` may not read data/a.txt; `allow: {read: [data]}` would let it"
    );
    assert_eq!(
        messages::denial(&manifest, Http, "a.test:81"),
        "the plugin `demo` may not reach a.test:81; that takes `needs.http` in its manifest, \
         and `allow: {http: [\"a.test:81\"]}`"
    );
    assert_eq!(
        messages::denial(&manifest, Secrets, "token"),
        "the plugin `demo` may not read `token`, which holds a secret; `allow: {secrets: [token]}` would let it"
    );
}

#[test]
fn a_manifest_cannot_add_yaml_to_the_suggested_line() {
    let manifest = manifest_with_needs(&json!({ "env": ["A], read: [/"] }));
    assert_eq!(messages::allow_line(&manifest), r#"allow: {env: ["A], read: [/"]}"#);
}

#[test]
fn the_summary_lists_what_is_granted() {
    let manifest = manifest_with_needs(&json!({}));
    assert_eq!(
        messages::summary(&manifest, &Grants::default()),
        "the plugin `demo`, which is granted no files, environment variables or hosts"
    );
    let (grants, _) = resolve(json!({ "http": true }), &[(Http, &["a.test", "b.test"])]);
    assert_eq!(
        messages::summary(&manifest, &grants),
        "the plugin `demo`, which is granted only {http: [a.test, b.test]}"
    );
}
