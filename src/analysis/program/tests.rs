use super::*;
use crate::syntax::Document;

fn lower(yaml: &str, motif: &str, options: &ProgramOptions) -> Program {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("rondo.yaml"), yaml).unwrap();
    std::fs::write(folder.path().join("motif.yaml"), motif).unwrap();
    let mut diagnostics = Vec::new();
    let document = Document::load(&folder.path().join("rondo.yaml"), &mut diagnostics).unwrap();
    let (rondo, _) = document.into_rondo(&[], &mut diagnostics);
    assert_eq!(diagnostics, []);
    Program::new(Arc::new(rondo.unwrap()), Arc::new(Registry::bundled()), ProgramData::default(), options)
}

/// The paths of the calls that have the property.
fn calls_where(program: &Program, has_property: impl Fn(&ProgramStep) -> bool) -> Vec<String> {
    let calls = program.all_steps().into_iter().filter(|step| !step.is_group() && has_property(step));
    calls.map(|step| format!("{:?}", step.path)).collect()
}

#[test]
fn each_use_of_a_motif_inherits_from_its_own_step() {
    let rondo = "
        servers: {a: demo, b: demo}
        rondo:
          - {motif: motif.yaml}
          - {motif: motif.yaml, server: b, allow_destructive: true}";
    let program = lower(rondo, "rondo: [{tool: t}, {tool: t, server: a}]", &ProgramOptions::default());
    assert_eq!(calls_where(&program, |step| step.server == Some(1)), ["1.0"]);
    assert_eq!(calls_where(&program, |step| step.allow_destructive), ["1.0", "1.1"]);
    assert_eq!(program.files().len(), 2);
}

#[test]
fn a_block_stops_at_a_failure_even_under_keep_going() {
    let rondo = "{keep_going: true, rondo: [{tool: t}, {block: [{motif: motif.yaml}]}, {motif: motif.yaml}]}";
    let program = lower(rondo, "rondo: [{tool: t}]", &ProgramOptions::default());
    assert_eq!(calls_where(&program, |step| step.after_failure == OnFailure::KeepGoing), ["0", "2.0"]);
}

#[test]
fn a_selected_step_brings_the_rescue_and_the_cleanup_of_its_block() {
    let rondo = "
        rondo:
          - {tool: t}
          - block: [{tool: t}, {tool: t, tags: smoke}]
            rescue: [{tool: t}]
            always: [{tool: t}, {tool: t, tags: slow}]";
    let tags = TagFilter { only: vec!["smoke".to_owned()], skip: vec!["slow".to_owned()] };
    let program = lower(rondo, "", &ProgramOptions { tags, ..ProgramOptions::default() });
    assert_eq!(calls_where(&program, |step| step.passes_tag_filter), ["1.1", "1.rescue0", "1.always0"]);
    assert_eq!(calls_where(&program, |step| step.is_cleanup), ["1.always0", "1.always1"]);
}

#[test]
fn a_motif_can_turn_snapshots_on_unless_its_step_turns_them_off() {
    let rondo = "rondo: [{tool: t}, {motif: motif.yaml}, {motif: motif.yaml, snapshot: false}]";
    let program = lower(rondo, "{snapshot: true, rondo: [{tool: t}]}", &ProgramOptions::default());
    assert_eq!(calls_where(&program, |step| step.snapshot_mode() == SnapshotMode::Compare), ["1.0"]);
}
