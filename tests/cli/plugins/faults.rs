//! Plugins that misbehave. The error names the plugin and the cause, and Ocarina does not crash.

use serde_json::json;

use super::wat_plugin::WatPlugin;
use super::{frozen_rondo, project_with_frozen};
use crate::project::Project;

fn bad_plugin() -> WatPlugin {
    WatPlugin::new("bad", "pick")
}

#[track_caller]
fn fails_its_step(plugin: WatPlugin, settings: &str, cause: &str) {
    let project = Project::new();
    project.write("bad.wasm", plugin.component());
    let yaml = format!(
        "plugins: [{{source: bad.wasm, {settings}}}]\nrondo: [{{value: 1, grab: {{pick: }}}}, {{print: alive}}]"
    );
    project.play_with(&yaml, &["--keep-going"]).exits(1).says(&[
        "the plugin `bad` failed",
        cause,
        "rondo.yaml:2",
        "│ alive",
    ]);
}

#[track_caller]
fn cannot_be_loaded(wasm: impl AsRef<[u8]>, cause: &str) {
    let project = Project::new();
    project.write("bad.wasm", wasm);
    project.refuses(
        "plugins: [bad.wasm]\nserver: faulty\nrondo: [{tool: count}]",
        &["cannot load the plugin bad.wasm", cause, "rondo.yaml:1"],
    );
}

#[test]
fn an_endless_loop_times_out() {
    fails_its_step(
        WatPlugin { body: "(loop br 0)", ..bad_plugin() },
        "timeout: 200ms",
        "more than its 200ms",
    );
    fails_its_step(WatPlugin { body: "(loop br 0)", ..bad_plugin() }, "", "more than its 10s");
}

/// Bundled plugins are compiled with Winch, and timeouts need epoch interruption. wasmtime's
/// documentation says that Winch lacks it, so this test would notice if that became true.
#[test]
fn an_endless_loop_in_a_bundled_plugin_times_out() {
    let rule = "lists.range(9000).all(a, lists.range(9000).all(b, lists.range(9000).all(c, true)))";
    let yaml = format!("plugins: [{{name: cel, timeout: 2s}}]\nrondo: [{{print: a, when: '{rule}'}}]");
    Project::new().play(&yaml).exits(1).says(&["the plugin `cel` failed: it ran for more than its 2s"]);
}

#[test]
fn waiting_inside_wasi_counts_as_running_and_waiting_on_ocarina_does_not() {
    let project = project_with_frozen();
    project
        .play(&frozen_rondo("", "timeout: 1s", "{try: [block]}"))
        .exits(1)
        .says(&["`frozen` failed", "more than its 1s"]);
    project.passes(&frozen_rondo("", "timeout: 1s", "{try: [sleep, 1500]}"));
}

#[test]
fn memory_is_limited() {
    let hog = || WatPlugin { body: "(loop (drop (memory.grow (i32.const 100))) br 0)", ..bad_plugin() };
    fails_its_step(hog(), "memory: 32MiB", "more than its 32 MiB of memory");
    fails_its_step(hog(), "", "more than its 1024 MiB of memory");
}

#[test]
fn a_stack_overflow_fails_the_step() {
    fails_its_step(WatPlugin { body: "call $recurse", ..bad_plugin() }, "", "overflowed its stack");
}

#[test]
fn a_panic_shows_its_message_and_the_instance_is_replaced() {
    let count = |calls: u32| format!("{{try: [count], expect: {{equals: {calls}}}}}");
    let steps = format!("{}, {}, {{try: [panic]}}, {}", count(1), count(2), count(1));
    let run = project_with_frozen().play_with(&frozen_rondo("", "", &steps), &["--keep-going"]);
    run.exits(1).says(&["the plugin `frozen` failed: it panicked", "out of tune", "3 passed, 1 failed"]);
}

#[test]
fn output_that_is_not_json_fails_the_step() {
    fails_its_step(
        WatPlugin { answer: "{oops".into(), ..bad_plugin() },
        "",
        r#"it returned "{oops", which is not JSON"#,
    );
}

#[test]
fn the_size_of_a_result_is_limited() {
    let body = "(drop (memory.grow (i32.const 4000))) (i32.store (i32.const 28) (i32.const 200000000))";
    fails_its_step(WatPlugin { body, ..bad_plugin() }, "", "too large; the limit is 128 MiB");
}

#[test]
fn a_flood_on_stdout_or_in_the_log_is_cut_short() {
    let project = project_with_frozen();
    for (flood, text) in [("print", "printed"), ("log", "logged")] {
        let run = project.play(&frozen_rondo("", "timeout: 1s", &format!("{{try: [{flood}]}}")));
        assert!(run.exits(1).says(&["`frozen` failed: it ran for more", text]).all_output().len() < 20_000);
    }
    let chatty = frozen_rondo("", "", "{try: [print, 10000]}");
    project.play_with(&chatty, &["--output=json"]).exits(0).never_says("printed");
    project.play_with(&chatty, &["-v"]).exits(0).says(&["│ printed printed"]);
}

#[test]
fn a_file_that_is_not_a_component_is_refused() {
    cannot_be_loaded("<html>", "not a WebAssembly file");
    cannot_be_loaded("", "not a WebAssembly file");
    cannot_be_loaded("version https://git-lfs.github.com/spec/v1\n", "Git LFS");
    cannot_be_loaded(bad_plugin().module(), "a core module");
    cannot_be_loaded(&bad_plugin().component()[..200], "not a valid component");
}

#[test]
fn a_missing_export_is_refused() {
    cannot_be_loaded(
        WatPlugin { exports_manifest: false, ..bad_plugin() }.component(),
        "does not export `ocarina:plugin/manifest`",
    );
    let mut plugin = bad_plugin();
    plugin.manifest["provides"][0]["kind"] = "step".into();
    cannot_be_loaded(plugin.component(), "does not export `ocarina:plugin/step`");
}

#[test]
fn an_unknown_import_is_refused() {
    cannot_be_loaded(WatPlugin { has_unknown_import: true, ..bad_plugin() }.component(), "acme:tools/gadget");
}

#[test]
fn another_version_of_the_contract_says_which_side_to_upgrade() {
    for (contract, remedy) in
        [("1.1.0", "upgrade Ocarina"), ("2.0.0", "upgrade Ocarina"), ("0.9.0", "rebuild the plugin")]
    {
        cannot_be_loaded(
            WatPlugin { contract, ..bad_plugin() }.component(),
            &format!("version {contract} of the plugin contract, and this Ocarina has 1.0; {remedy}"),
        );
    }
}

#[test]
fn a_bad_manifest_is_refused() {
    let entry = |name: &str| json!({ "kind": "selector", "name": name });
    for (key, value, cause) in [
        ("name", json!("../up"), "cannot be a name"),
        ("version", json!(null), "expected a string"),
        ("provides", json!([]), "`provides` is empty"),
        ("provides", json!([entry("a"), entry("a")]), "there twice"),
        ("provides", json!([entry("default")]), "the rondo format uses"),
        ("provides", json!([{ "kind": "step", "name": "loop" }]), "the rondo format uses"),
        ("provides", json!([{ "kind": "filter", "name": "a" }]), "unknown variant `filter`"),
        ("provides", json!([{ "kind": "selector", "name": "a", "config": { "type": 1 } }]), "no JSON Schema"),
        ("needs", json!({ "read": "here" }), "`needs.read`"),
        ("needs", json!({ "http": ["https://a.example/b"] }), "not a host"),
    ] {
        let mut plugin = bad_plugin();
        plugin.manifest[key] = value;
        cannot_be_loaded(plugin.component(), cause);
    }
    cannot_be_loaded(
        WatPlugin { manifest: json!("not JSON"), ..bad_plugin() }.component(),
        "its manifest is wrong",
    );
}

#[test]
fn keys_that_a_later_contract_adds_are_ignored() {
    let mut plugin = WatPlugin::new("later", "pick");
    plugin.manifest["homepage"] = "somewhere".into();
    plugin.manifest["needs"] = json!({ "telepathy": 1 });
    let project = Project::new();
    project
        .write("later.wasm", plugin.component())
        .passes("plugins: [later.wasm]\nrondo: [{value: 1, grab: {pick: }, expect: {equals: later}}]");
}
