//! Builds a program's steps from the syntax tree. Every rule of inheritance is applied here.

use std::sync::Arc;

use super::path::PathSegment;
use super::step::MemberSteps;
use super::tags::TagMatch;
use super::words::BoundWords;
use super::{OnFailure, ProgramOptions, ProgramStep, SnapshotPolicy, StepPath};
use crate::plugin::Registry;
use crate::syntax::{Action, Block, Rondo, Step};

pub fn lower(rondo: &Rondo, registry: &Registry, options: &ProgramOptions) -> (Vec<ProgramStep>, BoundWords) {
    let mut lowering = Lowering { rondo, registry, words: BoundWords::default() };
    for server in &rondo.servers {
        lowering.words.bind_checks(&server.error_if, registry);
    }
    let from_flags = Inherited {
        path: StepPath::default(),
        server: if rondo.servers.is_empty() { None } else { Some(0) },
        tags: TagMatch::at_top(&options.tags),
        passes_tag_filter: true,
        on_failure: options.on_failure,
        is_in_block: false,
        is_cleanup: false,
        allow_destructive: false,
        snapshot: SnapshotPolicy::new(options.snapshots),
    };
    let steps = lowering.file(rondo, from_flags);
    (steps, lowering.words)
}

struct Lowering<'a> {
    /// The played file. Steps in motifs use its servers too.
    rondo: &'a Rondo,
    registry: &'a Registry,
    words: BoundWords,
}

/// What a file or a group passes down to the steps inside it.
#[derive(Clone)]
struct Inherited<'a> {
    path: StepPath,
    server: Option<usize>,
    tags: TagMatch<'a>,
    passes_tag_filter: bool,
    on_failure: OnFailure,
    is_in_block: bool,
    is_cleanup: bool,
    allow_destructive: bool,
    snapshot: Arc<SnapshotPolicy>,
}

impl Lowering<'_> {
    fn file(&mut self, file: &Rondo, mut inherited: Inherited) -> Vec<ProgramStep> {
        inherited.snapshot = inherited.snapshot.inside_file(file);
        if file.keep_going {
            inherited.on_failure = OnFailure::KeepGoing;
        }
        self.steps(&file.steps, PathSegment::Step, &inherited)
    }

    fn block(&mut self, block: &Block, mut inherited: Inherited) -> MemberSteps {
        inherited.is_in_block = true;
        let body = self.steps(&block.steps, PathSegment::Step, &inherited);
        inherited.tags = inherited.tags.after_body(block);
        let rescue = self.steps(&block.rescue, PathSegment::Rescue, &inherited);
        inherited.is_cleanup = true;
        let always = self.steps(&block.always, PathSegment::Always, &inherited);
        MemberSteps { body, rescue, always }
    }

    fn steps(
        &mut self,
        steps: &[Arc<Step>],
        segment: fn(usize) -> PathSegment,
        inherited: &Inherited,
    ) -> Vec<ProgramStep> {
        let mut lowered = Vec::with_capacity(steps.len());
        for (index, step) in steps.iter().enumerate() {
            lowered.push(self.step(step, segment(index), inherited));
        }
        lowered
    }

    fn step(&mut self, step: &Arc<Step>, segment: PathSegment, outer: &Inherited) -> ProgramStep {
        self.words.bind_step(step, self.registry);
        let named_server = step.server.as_ref().and_then(|key| self.rondo.server_index(key));
        let own = Inherited {
            path: outer.path.join(segment),
            server: named_server.or(outer.server),
            tags: outer.tags.inside(step),
            passes_tag_filter: outer.passes_tag_filter && outer.tags.selects(step),
            allow_destructive: outer.allow_destructive || step.allow_destructive,
            snapshot: outer.snapshot.inside_step(step.snapshot.as_deref()),
            ..*outer
        };
        let members = match &step.action {
            Action::Block(block) => Some(self.block(block, own.clone())),
            Action::Motif(motif) => {
                Some(MemberSteps { body: self.file(&motif.rondo, own.clone()), ..MemberSteps::default() })
            }
            Action::Call(_) | Action::Plugin(_) => None,
        };
        let takes_snapshot = matches!(step.action, Action::Call(_)) && own.snapshot.is_active();
        ProgramStep {
            syntax: step.clone(),
            path: own.path,
            server: own.server,
            passes_tag_filter: own.passes_tag_filter,
            // A block stops at its first failure even under `keep_going`, so that its rescue starts there.
            after_failure: if own.is_in_block { OnFailure::Stop } else { own.on_failure },
            is_cleanup: own.is_cleanup,
            allow_destructive: own.allow_destructive,
            snapshot: if takes_snapshot { Some(own.snapshot) } else { None },
            members: members.map(Box::new),
        }
    }
}
