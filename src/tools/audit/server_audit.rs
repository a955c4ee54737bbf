//! The audit of one server, from its first start to its findings.

use std::path::PathBuf;

use super::confirm::Confirmer;
use super::definitions::Offer;
use super::explore::{Explorer, ToolStatistics};
use super::finding::AuditFinding;
use super::judge::Judge;
use super::live_server::LiveServer;
use super::options::glob_matches;
use super::rules::{self, RULES, RuleCheck};
use super::seed_rondo::Seeding;
use super::target::AuditTarget;
use super::team_checks::TeamChecks;
use super::{AuditOptions, CallScope};
use crate::analysis::StepPath;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::engine::{Cancellation, Event, EventSink, RunStatus};
use crate::mcp::{Endpoint, TransportFacts};

pub struct ServerAudit<'a> {
    pub options: &'a AuditOptions,
    pub target: &'a AuditTarget,
    pub team_checks: Option<&'a TeamChecks>,
    pub events: &'a EventSink,
    pub cancellation: &'a Cancellation,
    /// The tools of all servers, if a rondo has several and a flag names tools.
    pub tools_of_all_servers: &'a [String],
}

pub struct ServerResults {
    pub name: String,
    /// Such as "notes 1.0.0".
    pub title: String,
    /// The rondo or the config file that names the server.
    pub file: Option<PathBuf>,
    pub findings: Vec<AuditFinding>,
    pub tools: Vec<ToolStatistics>,
    /// Why the audit ended before all was tried.
    pub cut_short_by: Option<Diagnostic>,
}

pub struct AuditFailure {
    pub error: Diagnostic,
    pub status: RunStatus,
}

impl ServerAudit<'_> {
    pub async fn run(&self) -> Result<ServerResults, AuditFailure> {
        self.warn_if_remote();
        self.show_progress("starting the server");
        let interrupt = &self.cancellation.interrupt;
        let interrupted = || AuditFailure {
            error: Diagnostic::error(Code::Interrupted, "the audit was interrupted"),
            status: RunStatus::Interrupted,
        };
        let mut server = interrupt
            .run_until_cancelled(self.start_server(Seeding::Play))
            .await
            .ok_or_else(interrupted)??;
        let offer = interrupt
            .run_until_cancelled(Offer::read(server.session(), self.options.timeout))
            .await
            .ok_or_else(interrupted)?;
        let judge = Judge::new(self, offer.tools_by_name(), offer.revision);
        if let Err(error) = self.check_tool_flags(&judge) {
            server.stop().await;
            return Err(AuditFailure { error, status: RunStatus::Invalid });
        }
        let mut findings = self.judge_definitions(&offer).await;
        findings.extend(rules::noise_outside_calls("at its start", &server.take_side_output().bad_frames));
        if server.session().has_ended() {
            server.kill().await;
            server = self.start_server(Seeding::Play).await?;
        }

        let mut explorer = Explorer::new(&judge, server, &findings);
        let explored = interrupt.run_until_cancelled(explorer.explore(&offer)).await;
        let mut exploration = explorer.finish(explored.is_some());
        findings.append(&mut exploration.findings);
        if let Some(server) = exploration.server.take() {
            findings.extend(self.judge_transport(server, &offer).await);
        }
        let mut confirmer = Confirmer::new(&judge, &exploration.histories);
        findings.extend(confirmer.findings_of(exploration.suspects).await);

        findings.retain(|finding| !self.options.ignores(finding.rule, &finding.target));
        findings.sort_by_key(|finding| finding.symptom.severity);
        let identity = ["name", "version"].map(|field| offer.identity[field].as_str());
        Ok(ServerResults {
            name: self.target.name.clone(),
            title: [identity[0].or(Some(&self.target.name)), identity[1]]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" "),
            file: self.target.file.clone(),
            findings,
            tools: exploration.tools,
            cut_short_by: explored.and_then(Result::err).map(|failure| failure.error),
        })
    }

    /// Starts the server only to list its tools.
    pub async fn tool_names(&self) -> Result<Vec<String>, AuditFailure> {
        let server = self.start_server(Seeding::Play).await?;
        let listing = Offer::read(server.session(), self.options.timeout);
        let offer = self.cancellation.interrupt.run_until_cancelled(listing).await;
        server.stop().await;
        Ok(offer.iter().flat_map(|offer| offer.tools_by_name().into_keys()).collect())
    }

    pub(super) async fn start_server(&self, seeding: Seeding) -> Result<LiveServer, AuditFailure> {
        LiveServer::start(self.target, seeding, self.options, self.events).await
    }

    pub(super) fn show_progress(&self, text: &str) {
        (self.events)(&Event::Progress { path: StepPath::root(), text });
    }

    fn warn_if_remote(&self) {
        if let (CallScope::All, Endpoint::Http(http)) = (self.options.calls, &self.target.server().endpoint)
            && !http.is_on_this_machine()
        {
            let message =
                format!("{} is not on this machine, and `--call all` will change its data", http.address());
            (self.events)(&Event::Diagnostic(&Diagnostic::warning(Code::UnsafeCall, message)));
        }
    }

    /// A misspelt `--skip-tool` would let the very tool be called that was to be spared.
    fn check_tool_flags(&self, judge: &Judge) -> Result<(), Diagnostic> {
        let names = || judge.tools.keys().chain(self.tools_of_all_servers).map(String::as_str);
        let is_unmatched = |glob: &&String| !names().any(|name| glob_matches(glob, name));
        for glob in self.options.tools.iter().chain(&self.options.skipped_tools).filter(is_unmatched) {
            let message = format!("no tool of the server matches `{glob}`");
            // A project may skip a pattern such as `delete_*` on all its servers.
            if self.options.tools.contains(glob) || !glob.contains(['*', '?']) {
                return Err(Diagnostic::error(Code::NotOffered, message).suggest(glob, names()));
            }
            (self.events)(&Event::Diagnostic(&Diagnostic::warning(Code::NotOffered, message)));
        }
        Ok(())
    }

    /// Tries what only a transport can show, and ends with stopping the server.
    async fn judge_transport(&self, server: LiveServer, offer: &Offer) -> Vec<AuditFinding> {
        self.show_progress("the transport");
        let probe = TransportFacts::find_out(server.session(), self.target.server(), self.options.timeout);
        let facts = self.cancellation.interrupt.run_until_cancelled(probe).await;
        let mut findings =
            Vec::from_iter(rules::noise_outside_calls("at its end", &server.take_side_output().bad_frames));
        server.stop().await;
        for rule in RULES {
            if let (RuleCheck::Transport(check), Some(facts)) = (&rule.check, &facts) {
                findings
                    .extend(check(facts, offer.revision).map(|symptom| AuditFinding::new(rule, "", symptom)));
            }
        }
        findings
    }
}
