//! A mistake in a project or in a rondo's tests is shown with its line before any server starts.

use super::{OWN_SERVER, project_with, rondo_saying, starts, two_rondos_with_hooks};

#[test]
fn in_a_project() {
    for (yaml, line, message) in [
        ("rondoz: [tests]", 2, "did you mean `rondos`?"),
        ("rondos: [nowhere]", 2, "there is no file or folder nowhere"),
        ("timeout: soon", 2, "`soon` is not a duration"),
        ("before_each: [{tool: count}]", 2, "unknown key `before_each` in a project"),
        ("keys: {port: '{{free_port}}'}", 2, "only the settings of a server see it"),
        ("plugins: [./absent.wasm]", 2, "cannot load the plugin"),
        ("play:\n  job: 4", 3, "did you mean `jobs`?"),
        ("play:\n  jobs: many", 3, "invalid value 'many'"),
        ("play:\n  strict: 3", 3, "`strict` takes `true` or `false`"),
        ("play:\n  profile: ci", 3, "`--profile` cannot have a default"),
        ("play:\n  quiet: true\n  verbose: true", 4, "cannot be used with"),
        ("setup:\n  - {tool: text, args: {text: '{{tenant}}'}}", 3, "nothing defines the variable `tenant`"),
        ("teardown:\n  - {tool: count, server: other}", 3, "no server `other`"),
        // No command below chooses this profile.
        ("profiles:\n  ci:\n    servers: {app: {comand: node}}", 4, "did you mean `command`?"),
        ("profiles:\n  ci:\n    servers: {app: {use: demo, shared: maybe}}", 4, "expected `true` or `false`"),
    ] {
        let project = project_with(&format!("{OWN_SERVER}{yaml}"));
        project.write("a.yaml", rondo_saying("a"));
        for args in [&["play"][..], &["play", "a.yaml"], &["validate"]] {
            project.run(args).exits(2).says(&[&format!("ocarina.yaml:{line}:"), message]);
            assert_eq!(starts(&project), 0, "{yaml}");
        }
    }
}

#[test]
fn in_the_tests_of_the_last_rondo() {
    const FIRST_TEST: &str = "tests:\n  - {name: first, steps: [{tool: count, echo: own}]}\n";
    let project = two_rondos_with_hooks();
    for (yaml, message) in [
        ("rondo: [{tool: count}]", "give `tests` or `rondo`, not both"),
        ("  - {name: first, steps: [{tool: count}]}", "another test has the name `first`"),
        ("  - {steps: [{tool: count}]}", "a test needs a `name`"),
        ("  - {name: b, step: [{tool: count}]}", "did you mean `steps`?"),
        ("  - {name: b, data: absent.csv, steps: [{tool: count}]}", "cannot read absent.csv"),
        ("  - {name: b, data: [], steps: [{tool: count}]}", "`data` has no rows"),
        ("  - {name: b, data: [1], steps: [{tool: count}]}", "a row is a map"),
        ("  - {name: '{{city}}', steps: [{tool: count}]}", "nothing defines the variable `city`"),
        ("  - {name: b, steps: [{print: '{{own}}'}]}", "nothing of another test"),
        ("teardown: [{print: '{{own}}'}]", "nothing defines the variable `own`"),
    ] {
        project.write("z.yaml", format!("{FIRST_TEST}{yaml}"));
        project.run(&["play"]).exits(2).says(&["z.yaml:3:", message]);
        assert_eq!(starts(&project), 0, "{yaml}");
    }
}
