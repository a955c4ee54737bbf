//! From suspects to findings: each is played again on a fresh server, and made as small as it can be.
//!
//! Start with [`Confirmer::findings_of`]. `replay` plays a list of calls, and `shrink` looks for a shorter one.

mod links;
mod replay;
mod shrink;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use self::replay::{Replayed, ServerUse};
use super::call::{AuditCall, CallNumber, Intent};
use super::explore::{Suspect, Witness};
use super::finding::{AuditFinding, FindingSeverity, PlayedCall};
use super::judge::{CauseKey, Judge, Objection};
use super::live_server::LiveServer;
use super::rules;

/// The limits on the work for one finding. A server may take seconds to start.
const MAX_STARTS: usize = 80;
const MAX_TIME: Duration = Duration::from_secs(30);
const MAX_TIMEOUTS: usize = 3;
/// More than these are likely to be one cause with several wordings.
const MAX_FINDINGS_OF_RULE_AND_TARGET: usize = 8;

pub struct Confirmer<'a> {
    judge: &'a Judge<'a>,
    histories: &'a [Vec<PlayedCall>],
    server: Option<LiveServer>,
    work: ConfirmationWork,
    /// For each reader, the parts of its output that were seen to change by themselves.
    volatile: HashMap<String, BTreeSet<String>>,
}

/// What has been spent on the current finding.
struct ConfirmationWork {
    started: Instant,
    starts: usize,
    timeouts: usize,
}

impl ConfirmationWork {
    fn new() -> Self {
        Self { started: Instant::now(), starts: 0, timeouts: 0 }
    }

    fn is_at_limit(&self) -> bool {
        self.starts >= MAX_STARTS || self.timeouts >= MAX_TIMEOUTS || self.started.elapsed() > MAX_TIME
    }
}

impl<'a> Confirmer<'a> {
    pub fn new(judge: &'a Judge<'a>, histories: &'a [Vec<PlayedCall>]) -> Self {
        Self { judge, histories, server: None, work: ConfirmationWork::new(), volatile: HashMap::new() }
    }

    /// After an interrupt, the suspects that are left are reported as they were seen.
    pub async fn findings_of(&mut self, suspects: Vec<Suspect>) -> Vec<AuditFinding> {
        let audit = self.judge.audit;
        let suspects = rules::without_consequences(suspects);
        let mut findings: Vec<AuditFinding> = Vec::new();
        for (index, suspect) in suspects.iter().enumerate() {
            let Objection { rule, target, .. } = &suspect.objection;
            let of_same_kind =
                |finding: &&AuditFinding| finding.rule.name == rule.name && finding.target == *target;
            if findings.iter().filter(of_same_kind).count() >= MAX_FINDINGS_OF_RULE_AND_TARGET {
                continue;
            }
            audit.show_progress(&format!(
                "confirming {} of {}: {} in {target}",
                index + 1,
                suspects.len(),
                rule.name
            ));
            self.work = ConfirmationWork::new();
            // A start of the server is not worth a warning that its reply has proved.
            let symptom = &suspect.objection.symptom;
            let is_proved = symptom.is_certain && symptom.severity == FindingSeverity::Warning;
            let confirmed = if is_proved {
                None
            } else {
                audit.cancellation.interrupt.run_until_cancelled(self.confirm(suspect)).await.flatten()
            };
            let finding = match confirmed {
                Some(Replayed { objection, steps }) => Some(AuditFinding {
                    steps,
                    ..AuditFinding::new(objection.rule, &objection.target, objection.symptom)
                }),
                None => self.unconfirmed(suspect),
            };
            let has_same_calls = |one: &AuditFinding, other: &AuditFinding| {
                one.steps
                    .iter()
                    .map(|step| step.call.brief())
                    .eq(other.steps.iter().map(|step| step.call.brief()))
            };
            findings.extend(finding.filter(|new| {
                !findings.iter().filter(of_same_kind).any(|earlier| has_same_calls(earlier, new))
            }));
        }
        if let Some(server) = self.server.take() {
            server.stop().await;
        }
        findings
    }

    async fn confirm(&mut self, suspect: &Suspect) -> Option<Replayed> {
        let key = suspect.objection.key();
        let mut tried: Vec<Vec<CallNumber>> = Vec::new();
        for width in [ReplayWidth::Needed, ReplayWidth::Related, ReplayWidth::Writes, ReplayWidth::All] {
            let witnesses =
                if width == ReplayWidth::Needed { &suspect.witnesses[..] } else { &suspect.witnesses[..1] };
            for witness in witnesses {
                let calls = self.calls_up_to(*witness, width);
                let numbers: Vec<CallNumber> = calls.iter().map(|call| call.number).collect();
                if tried.contains(&numbers) || self.work.is_at_limit() {
                    continue;
                }
                tried.push(numbers);
                let calls = if width == ReplayWidth::Writes {
                    self.narrow_to_culprit(calls, &key).await
                } else {
                    calls
                };
                if let Some(replayed) = self.reproduce(calls, &key).await {
                    return Some(self.shrink(replayed, &key).await);
                }
            }
        }
        None
    }

    async fn reproduce(&mut self, mut calls: Vec<AuditCall>, key: &CauseKey) -> Option<Replayed> {
        let (last, earlier) = calls.split_last_mut()?;
        // Only the last read gets a control, so a clock must not be able to fail an earlier one.
        for call in earlier.iter_mut().filter(|call| matches!(call.intent, Intent::Reread(_))) {
            call.intent = Intent::Valid;
        }
        if let (Intent::Reread(reread), Some(parts)) =
            (&mut last.intent, self.volatile.get(last.operation.name()))
        {
            reread.volatile.extend(parts.iter().cloned());
        }
        let replayed = self.replay(&calls, key, ServerUse::Fresh).await?;
        let Some(Intent::Reread(_)) = calls.last().map(|last| &last.intent) else { return Some(replayed) };
        let calls = self.with_volatile_parts_learnt(calls).await?;
        self.replay(&calls, key, ServerUse::Fresh).await
    }

    /// A difference between two reads proves nothing if it cannot be had again.
    fn unconfirmed(&self, suspect: &Suspect) -> Option<AuditFinding> {
        let Objection { rule, target, mut symptom } = suspect.objection.clone();
        let Witness { history, position, .. } = suspect.witnesses[0];
        let history = &self.histories[history][..=position];
        if matches!(history[position].call.intent, Intent::Reread(_)) {
            return None;
        }
        let is_interrupted = self.judge.audit.cancellation.interrupt.is_cancelled();
        if !symptom.is_certain {
            symptom.message += if is_interrupted {
                " (not confirmed, as the audit was interrupted)"
            } else {
                " (it did not happen again on a fresh server)"
            };
            if !is_interrupted {
                symptom.severity = FindingSeverity::Warning;
            }
        }
        // Calls that were not seen to fail would make a rondo that cannot be trusted.
        if history[position].call.intent != Intent::Unknown {
            symptom.check = None;
        }
        Some(AuditFinding {
            steps: vec![history[position].clone()],
            ..AuditFinding::new(rule, &target, symptom)
        })
    }

    /// The witness, after the earlier calls of its history that `width` takes in and all that those need.
    fn calls_up_to(&self, witness: Witness, width: ReplayWidth) -> Vec<AuditCall> {
        let history = &self.histories[witness.history][..=witness.position];
        let last = &history[witness.position].call;
        let needed = with_needs(history.iter().map(|played| &played.call), HashSet::from([last.number]));
        let is_write = |played: &PlayedCall| {
            played.has_succeeded && self.judge.tool_of(&played.call).is_some_and(|tool| !tool.is_read_only)
        };
        let is_wanted = |played: &&PlayedCall| match width {
            ReplayWidth::Needed => false,
            ReplayWidth::Related => {
                played.has_succeeded && played.call.links.iter().any(|link| needed.contains(&link.from))
            }
            ReplayWidth::Writes => is_write(played),
            ReplayWidth::All => true,
        };
        let wanted =
            history.iter().filter(is_wanted).map(|played| played.call.number).chain([last.number]).collect();
        let kept = with_needs(history.iter().map(|played| &played.call), wanted);
        history
            .iter()
            .filter(|played| kept.contains(&played.call.number))
            .map(|played| played.call.clone())
            .collect()
    }
}

/// How much of a history is played again.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ReplayWidth {
    /// The calls whose values the witness uses.
    Needed,
    /// Also the other calls that use those values.
    Related,
    Writes,
    All,
}

/// Adds the calls that those in `numbers` need, directly or not.
fn with_needs<'c>(
    calls: impl DoubleEndedIterator<Item = &'c AuditCall>,
    mut numbers: HashSet<CallNumber>,
) -> HashSet<CallNumber> {
    for call in calls.rev() {
        if numbers.contains(&call.number) {
            numbers.extend(call.needs());
        }
    }
    numbers
}
