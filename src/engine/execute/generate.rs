//! The step key `generate`: calling a tool with many generated arguments, and shrinking those that fail.

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::Value as Json;

use super::call::ServerCaller;
use super::item::ActionTry;
use super::{ActiveStep, Executor};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::value::Variables;
use crate::engine::evaluate::ExpandedAction;
use crate::engine::failure::{FailureKind, StepFailure};
use crate::engine::response::StepResponse;
use crate::engine::{Event, Expectation};
use crate::schema::{Generator, fit, simpler_values};
use crate::syntax::{Call, Generate};

const MAX_SHRINK_TRIES: usize = 500;
/// How often a random case is drawn again because it has been sent before.
const MAX_REDRAWS: usize = 10;

struct GeneratedCases {
    generator: Generator,
    count: usize,
    seed: u32,
}

impl<'a> Executor<'a, '_> {
    /// Returns the try with the simplest arguments that fail, or else the last.
    pub(super) async fn try_generated_cases(
        &mut self,
        item: &ActiveStep<'a>,
        action: &ExpandedAction<'_>,
        call: &Call,
        generate: &Generate,
        variables: &mut Variables,
    ) -> ActionTry {
        let cases = match self.generated_cases(item, call, generate, variables).await {
            Ok(cases) => cases,
            Err(failure) => return ActionTry::failed(failure),
        };
        let mut last = ActionTry::default();
        for (index, arguments) in cases.all().enumerate() {
            self.run.context.emit(&Event::Progress {
                path: &item.path,
                text: &format!("{} of {} cases", index + 1, cases.count),
            });
            last = self.try_with(&arguments, item, action, variables).await;
            if last.has_failed() {
                last = self.shrink(arguments, last, &cases.generator, item, action, variables).await;
                last.note(
                    "generated",
                    format!(
                        "case {} of {} failed, with `seed: {}`; `sent` is the simplest that fails",
                        index + 1,
                        cases.count,
                        cases.seed
                    ),
                );
                break;
            }
        }
        last
    }

    async fn generated_cases(
        &mut self,
        item: &ActiveStep<'a>,
        call: &Call,
        generate: &Generate,
        variables: &Variables,
    ) -> Result<GeneratedCases, StepFailure> {
        let evaluator = self.run.evaluator(&item.path, variables);
        let name = evaluator.text(&call.target).await?;
        let fixed = evaluator.fields("args", call.args.as_ref()).await?;
        let mut response = StepResponse::default();
        let deadline = item.limits.deadline;
        let mut caller = ServerCaller {
            run: self.run,
            clock: &self.clock,
            item,
            deadline,
            response: &mut response,
            generated: None,
        };
        let mut finding = Box::pin(caller.find_tool(&name, Expectation::Success));
        let tool = self.until_deadline_or_interrupt(item.step, deadline, finding.as_mut()).await?;
        drop(finding);
        let schema = tool.map(|tool| tool.input_schema.clone()).unwrap_or_default();
        let fixed = fit(&fixed.into(), &schema).to_tree().unwrap_or_default();
        let folder =
            self.run.servers.temp_dir().map(|folder| folder.display().to_string()).unwrap_or_default();
        let generator = Generator::with_fixed(&schema, &fixed, &folder).map_err(|error| {
            let error = Diagnostic::error(
                Code::InvalidArguments,
                format!("cannot generate arguments for `{name}`: {error}"),
            );
            if call.args.is_some() {
                error.help("the fixed `args` have to fit the schema too")
            } else {
                error
            }
        })?;
        let count = evaluator.setting(&generate.cases).await?.get() as usize;
        Ok(GeneratedCases { generator, count, seed: evaluator.setting(&generate.seed).await? })
    }

    async fn try_with(
        &mut self,
        arguments: &Json,
        item: &ActiveStep<'a>,
        action: &ExpandedAction<'_>,
        variables: &mut Variables,
    ) -> ActionTry {
        self.generated_arguments = Some(arguments.clone().into());
        let tried = self.try_action(item, action, variables).await;
        self.generated_arguments = None;
        tried
    }

    async fn shrink(
        &mut self,
        arguments: Json,
        mut failed: ActionTry,
        generator: &Generator,
        item: &ActiveStep<'a>,
        action: &ExpandedAction<'_>,
        variables: &mut Variables,
    ) -> ActionTry {
        // After a crash or a timeout every call might fail, whatever its arguments.
        let got_reply = |tried: &ActionTry| {
            tried.failure.as_ref().is_none_or(|failure| failure.kind == FailureKind::ServerError)
        };
        let simpler = |arguments: &Json| {
            simpler_values(arguments, &|_, _| false).into_iter().filter(|simpler| generator.accepts(simpler))
        };
        let mut candidates = simpler(&arguments);
        for _ in 0..MAX_SHRINK_TRIES {
            if !got_reply(&failed) {
                break;
            }
            let Some(candidate) = candidates.next() else { break };
            let tried = self.try_with(&candidate, item, action, variables).await;
            if !got_reply(&tried) {
                break;
            }
            if tried.has_failed() && tried.failure.is_some() == failed.failure.is_some() {
                failed = tried;
                candidates = simpler(&candidate);
            }
        }
        failed
    }
}

impl GeneratedCases {
    /// Up to half are systematic, and the rest are random.
    fn all(&self) -> impl Iterator<Item = Json> {
        let mut systematic = self.generator.systematic().into_iter().take(self.count.div_ceil(2));
        let mut rng = Rng::with_seed(self.seed.into());
        let mut sent = HashSet::new();
        (0..self.count).map(move |_| {
            let mut case = systematic.next().unwrap_or_else(|| self.generator.random(&mut rng));
            for _ in 0..MAX_REDRAWS {
                if sent.insert(case.to_string()) {
                    break;
                }
                case = self.generator.random(&mut rng);
            }
            case
        })
    }
}
