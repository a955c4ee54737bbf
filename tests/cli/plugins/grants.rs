//! A plugin can reach only what `allow` grants it.

use serde_json::json;

use super::wat_plugin::WatPlugin;
use super::{FROZEN_WASM, frozen_rondo, project_with_frozen};
use crate::project::Project;

const NO_GRANTS: &str = "the plugin `frozen`, which is granted no files, environment variables or hosts";

#[test]
fn a_plugin_calls_tools_only_as_a_step_would() {
    let project = project_with_frozen();
    for (step, flags, message) in [
        ("{try: [call, count]}", &["--safe"][..], "`--safe` refuses `count`"),
        ("{try: [request, tools/call]}", &[], "cannot be sent as a plain request"),
        ("{value: 1, grab: {fact: by calling}}", &[], "only while a step runs"),
    ] {
        project.play_with(&frozen_rondo("", "", step), flags).exits(1).says(&[message]);
        assert!(project.sent().is_empty(), "{step}");
    }
    project.passes(&frozen_rondo("", "", "{try: [request, made/up], expect: {error_code: -32601}}"));
}

#[test]
fn a_need_that_is_not_granted_stops_the_run_and_prints_the_lines_to_add() {
    let mut plugin = WatPlugin::new("needy", "pick");
    plugin.manifest["needs"] =
        json!({ "env": ["CI"], "read": ["./data/"], "write": [], "http": ["Api.example.com"] });
    let project = Project::new();
    project.write(".ocarina/plugins/needy.wasm", plugin.component()).write("data/a", "");
    let steps = "server: faulty\nrondo: [{tool: count, grab: {pick: }}, {print: '{{run_id | pick}}'}]";
    let allow = "allow: {env: [CI], read: [data], http: [api.example.com]}";
    project.refuses(steps, &["`needy` needs `env` and `read` and `http` access", "- name: needy", allow]);
    project.refuses(
        &format!(
            "plugins: [{{name: needy, allow: {{env: [CI], read: [.], http: api.example.com}}}}]\n{steps}"
        ),
        &["needs `read` access", allow],
    );
    project.passes(&format!("plugins: [{{name: needy, {allow}}}]\n{steps}"));
    project.passes("- print: a rondo that does not use it");
}

#[test]
fn a_grant_that_the_manifest_does_not_ask_for_gives_nothing() {
    let project = Project::new();
    project.write("a.wasm", WatPlugin::new("modest", "pick").component());
    let yaml = "plugins: [{source: a.wasm, allow: {write: [made]}}]\nrondo: [{value: 1, grab: {pick: }}]";
    project.play(yaml).exits(0).says(&["`modest` does not ask for this, and does not get it"]);
    assert!(!project.path("made").exists());
}

#[test]
fn an_invalid_grant_is_refused() {
    let project = project_with_frozen();
    for (allow, message) in [
        ("read: [absent]", "which is not a folder"),
        ("write: [frozen.wasm]", "which is not a folder"),
        ("http: ['https://a.example/']", "not a host"),
        ("http: true", "takes a list"),
        ("raed: [a]", "did you mean `read`?"),
        ("env: ['{{a}}']", "takes no template"),
    ] {
        project.refuses(&frozen_rondo(allow, "", "{try: [count]}"), &["rondo.yaml:1", message]);
    }
    project.refuses(&frozen_rondo("", "memory: 64", "{try: [count]}"), &["not a size"]);
}

#[test]
fn only_granted_environment_variables_are_visible() {
    let project = project_with_frozen().env("SHARED", "yes").env("PRIVATE", "hush");
    project.write("a.env", "FILED=too");
    let steps = "{try: [env, SHARED], expect: {equals: 'yes'}}, \
        {try: [env, FILED], expect: {equals: too}}, {try: [env, PRIVATE]}";
    let run = project.play_with(&frozen_rondo("env: [SHARED, FILED]", "", steps), &["--env-file=a.env"]);
    run.exits(1)
        .says(&["2 passed", "PRIVATE: environment variable not found", "granted only {env: [SHARED, FILED]}"])
        .never_says("hush");
    project.play(&frozen_rondo("", "", "{try: [env, SHARED]}")).exits(1).says(&[NO_GRANTS]);
}

#[test]
fn a_folder_is_relative_to_the_rondo_and_opened_by_the_same_path() {
    let project = project_with_frozen();
    project
        .write("suite/frozen.wasm", FROZEN_WASM)
        .write("suite/data/deep/a.txt", "inside")
        .write("above/b.txt", "above");
    let steps = "{try: [read, data/deep/a.txt], expect: {equals: inside}}, \
        {try: [read, ./data/deep/../deep/a.txt]}, {try: [write, ./out/sub.txt]}, \
        {try: [read, ../above/b.txt], expect: {equals: above}}, \
        {try: [write, out/new.txt]}, {try: [read, out/new.txt]}";
    project.write("suite/r.yaml", frozen_rondo("read: [data, ../above], write: [out]", "", steps));
    project.run(&["play", "suite/r.yaml", "--dry-run"]).exits(0);
    assert!(!project.path("suite/out").exists());
    project.run(&["play", "suite/r.yaml"]).exits(0);
    assert_eq!(project.read("suite/out/new.txt"), "written");
    assert!(!project.path("suite/out/new.txt.inspected").exists(), "an inspector is granted nothing");
    project.passes(&frozen_rondo("read: [.]", "", "{try: [read, above/b.txt]}"));
    project.passes(&frozen_rondo(
        "read: [suite/data], write: [suite]",
        "",
        "{try: [write, suite/data/c.txt]}",
    ));
    let denial = "the plugin `frozen` may not read above/b.txt; `allow: {read: [above]}` would let it";
    project.play(&frozen_rondo("", "", "{try: [read, ./above/b.txt]}")).exits(1).says(&[denial]);
}

#[test]
#[cfg(unix)]
fn no_path_escapes_a_granted_folder() {
    let project = project_with_frozen();
    project
        .write("secret.txt", "hush")
        .write("data/a.txt", "kept")
        .write("out/.keep", "")
        .write("database/b.txt", "hush");
    for folder in ["data", "out"] {
        std::os::unix::fs::symlink("../secret.txt", project.path(&format!("{folder}/link"))).unwrap();
        std::os::unix::fs::symlink(project.path(""), project.path(&format!("{folder}/root"))).unwrap();
    }
    let absolute = project.path("secret.txt").display().to_string();
    let reads = [
        "secret.txt",
        "data/../secret.txt",
        "./data/../secret.txt",
        "./data/link",
        "./database/b.txt",
        "data/link",
        "data/root/secret.txt",
        "database/b.txt",
        &absolute,
    ];
    let writes = [
        "data/a.txt",
        "./data/a.txt",
        "./out/../secret.txt",
        "data/new.txt",
        "out/../secret.txt",
        "out/link",
        "out/root/secret.txt",
        "new.txt",
    ];
    let mut attempts = Vec::new();
    attempts.extend(reads.map(|path| format!("read, {path}")));
    attempts.extend(writes.map(|path| format!("write, {path}")));
    for attempt in attempts {
        let run =
            project.play(&frozen_rondo("read: [data], write: [out]", "", &format!("{{try: [{attempt}]}}")));
        run.exits(1)
            .says(&["the plugin `frozen`, which is granted only {read: [data], write: [out]}"])
            .never_says("hush");
    }
    assert_eq!(project.read("secret.txt"), "hush");
    assert_eq!(project.read("data/a.txt"), "kept");
    assert!(!project.path("data/new.txt").exists());
    assert!(!project.path("new.txt").exists());
}

#[test]
fn only_granted_hosts_are_reached_also_through_a_redirect() {
    let project = project_with_frozen();
    let (_server, address) = project.http_server(&[]);
    let host = address.trim_start_matches("http://");
    let get = |allow: &str, path: &str| {
        project.play(&frozen_rondo(
            allow,
            "",
            &format!("{{try: [get, '{address}{path}'], expect: {{equals: 405}}}}"),
        ))
    };

    for granted in ["127.0.0.1", host] {
        get(&format!("http: ['{granted}']"), "/json").exits(0);
    }
    for allow in ["", "http: [localhost]", "http: ['127.0.0.1:1']"] {
        get(allow, "/json").exits(1).says(&[&format!(
            "the plugin `frozen` may not reach {host}; `allow: {{http: [\"{host}\"]}}` would let it"
        )]);
        assert!(project.received().is_empty());
    }
    get("http: [127.0.0.1]", "/other-origin").exits(1).says(&["may not reach localhost"]);
    assert_eq!(project.received().len(), 1);

    project
        .play(&frozen_rondo("http: [127.0.0.1]", "", &format!("{{try: [connect, '{host}']}}")))
        .exits(1)
        .says(&["Permission denied"]);
}
