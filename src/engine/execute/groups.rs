//! Blocks and motifs.

use super::Player;
use super::event::FailureHandling;
use super::failure::{Cause, Failure};
use super::frame::Frame;
use super::scope::Scope;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Value;
use crate::syntax::{Block, MotifUse};

impl<'a> Player<'a> {
    /// `outer` is `frame` without the block's own timeout, which a rescue must be able to outlast.
    pub(super) async fn block(
        &mut self,
        block: &'a Block,
        scope: &mut Scope,
        frame: Frame<'a>,
        outer: Frame<'a>,
    ) -> Result<(), Failure> {
        let mark = self.ledger.mark();
        let mut held = self.steps(&block.steps, scope, Frame { in_block: true, ..frame }).await;

        let after = Frame { in_block: true, standing: outer.standing.after(block), ..outer };
        if !held && !block.rescue.is_empty() && !after.is_interrupted(self.engine) {
            // A rescue whose every step is skipped has handled nothing.
            let run_before = self.ledger.steps_run();
            held = self.steps(&block.rescue, scope, after).await && self.ledger.steps_run() > run_before;
            if held {
                self.ledger.handle_since(mark, FailureHandling::Rescued);
            }
        }
        for step in &block.always {
            held &= self
                .steps(
                    std::slice::from_ref(step),
                    scope,
                    Frame { deadline: None, is_shielded: true, ..after },
                )
                .await;
        }
        as_outcome(held)
    }

    pub(super) async fn motif(
        &mut self,
        motif: &'a MotifUse,
        scope: &Scope,
        frame: Frame<'a>,
    ) -> Result<Option<Value>, Failure> {
        let file = &*motif.rondo;
        let mut inner = self.motif_scope(motif, scope).await?;
        let default_timeout =
            self.engine.timeout_of(file, &inner, self.engine.known()).await?.or(frame.default_timeout);
        let frame =
            Frame { default_timeout, keep_going: frame.keep_going || file.keep_going, ..frame.in_file(file) };
        as_outcome(self.steps(&file.steps, &mut inner, frame).await)?;
        let returned = |name: &String| {
            let unset = || {
                Diagnostic::error(
                    Code::InvalidValue,
                    format!("{} ended without setting `{name}`, which it returns", motif.path),
                )
            };
            inner.remove(name).ok_or_else(unset)
        };
        Ok(file.returns.as_deref().map(returned).transpose()?)
    }

    pub(super) async fn motif_scope(&self, motif: &MotifUse, scope: &Scope) -> Result<Scope, Diagnostic> {
        let mut given = Vec::new();
        for argument in &motif.with {
            given.push((
                argument.name.value.clone(),
                self.engine.evaluator(scope, None).expand_if_known(&argument.value).await?,
            ));
        }
        self.engine.open_scope(&motif.rondo, given, self.engine.known()).await
    }
}

fn as_outcome(held: bool) -> Result<(), Failure> {
    if held { Ok(()) } else { Err(Failure::of(Cause::Member, Vec::new())) }
}
