//! `run`.

use crate::project::{Project, fails, passes};

#[test]
fn stdout_is_the_output_and_no_shell_reads_the_words() {
    passes(
        r#"
        - {value: 'a b; $HOME *', echo: word}
        - {run: [printf, '<%s>', '{{word}}', 1.10], expect: {equals: '<a b; $HOME *><1.10>'}}
        - {run: [sh, -c, 'echo "[1, 2]"; echo noise >&2'], grab: .1, expect: {equals: 2}}"#,
    );
}

#[test]
fn an_exit_that_is_not_zero_is_an_error_that_a_negative_test_can_expect() {
    let command = "run: [sh, -c, 'echo broken >&2; exit 3']";
    fails(&format!("- {command}"), &["`sh` failed (exit status: 3)", "broken"]);
    passes(&format!("- {{{command}, expect: {{is_error: true, contains: broken}}}}"));
    fails("- {run: [./missing], expect: {is_error: true}}", &["cannot run `./missing`: it was not found"]);
}

#[test]
fn a_timeout_ends_a_command() {
    fails("- {run: [sleep, 600], timeout: 100ms}", &["timed out after 100ms"]);
}

#[test]
fn safe_and_dry_run_do_not_run_a_command() {
    let project = Project::new();
    project.play_with("- run: [touch, made]", &["--dry-run"]).exits(0).says(&["touch"]);
    let refused = project.play_with("- run: [touch, made]", &["--safe"]);
    refused.exits(1).says(&["`--safe` refuses to run `touch`", "allow_destructive"]);
    assert!(!project.path("made").exists());
    project.play_with("- {run: [touch, made], allow_destructive: true}", &["--safe"]).exits(0);
    assert!(project.path("made").exists());
}
