//! Passing each reply to the rules.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::call::{AuditCall, Intent, Observation};
use super::finding::Symptom;
use super::rules::{self, JudgedCall, RULES, Rule, RuleCheck, secrets_of};
use super::server_audit::ServerAudit;
use crate::mcp::{Revision, Tool};

pub struct Judge<'a> {
    pub audit: &'a ServerAudit<'a>,
    pub tools: IndexMap<String, Arc<Tool>>,
    revision: Revision,
    secrets: Vec<(String, String)>,
}

/// One symptom, with its rule and its target.
#[derive(Clone)]
pub struct Objection {
    pub rule: &'static Rule,
    pub target: String,
    pub symptom: Symptom,
}

/// What is the same for all objections that have one cause.
pub type CauseKey = (&'static str, String, String);

impl Objection {
    pub fn key(&self) -> CauseKey {
        let target = if self.rule.name == rules::STDOUT_NOISE.name { "" } else { &self.target };
        (self.rule.name, target.to_owned(), self.symptom.cause.clone())
    }
}

impl<'a> Judge<'a> {
    pub fn new(audit: &'a ServerAudit<'a>, tools: IndexMap<String, Arc<Tool>>, revision: Revision) -> Self {
        Self { audit, tools, revision, secrets: secrets_of(&audit.target.server().endpoint) }
    }

    pub fn tool_of(&self, call: &AuditCall) -> Option<&Tool> {
        self.tools.get(call.tool_name()?).map(Arc::as_ref)
    }

    /// `first_read` is the output that a repeated read is compared with. `folder` is the temporary one.
    pub async fn objections(
        &self,
        call: &AuditCall,
        observation: &Observation,
        first_read: Option<&Json>,
        folder: &str,
    ) -> Vec<Objection> {
        let tool = self.tool_of(call);
        let judged = JudgedCall {
            call,
            observation,
            tool,
            revision: self.revision,
            secrets: &self.secrets,
            first_read,
            folder,
        };
        let mut symptoms: Vec<(&'static Rule, Symptom)> = Vec::new();
        for rule in RULES {
            if let RuleCheck::Call(check) = rule.check {
                symptoms.extend(check(&judged).map(|symptom| (*rule, symptom)));
            }
        }
        if let (Some(checks), Some(tool), Intent::Valid) = (self.audit.team_checks, tool, &call.intent) {
            symptoms.extend(
                checks
                    .check_result(call, observation, tool)
                    .await
                    .into_iter()
                    .map(|symptom| (&rules::TEAM_RESULT, symptom)),
            );
        }
        let own_target = if call.intent == Intent::Unknown { "" } else { call.operation.target() };
        let mut objections = Vec::new();
        for (rule, symptom) in symptoms {
            let target = symptom.target.clone().unwrap_or_else(|| own_target.to_owned());
            if !self.audit.options.ignores(rule, &target) {
                objections.push(Objection { rule, target, symptom });
            }
        }
        objections
    }
}
