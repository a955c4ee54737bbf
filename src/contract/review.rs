//! What a server's contract means for the calls of a rondo.

use std::collections::HashMap;

use jsonschema::Validator;
use serde::Serialize;
use serde_json::Value as Json;

use super::arguments::{dotted, misfits, validator};
use super::compare::{compare_contracts, successor};
use super::{Contract, Listing, grabs, prompt_schema};
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::value::{Fields, Value};
use crate::engine::{Expectation, PlannedCall};
use crate::schema::{Change, ChangeClass, fit};
use crate::syntax::{CallKind, OutputSource};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    /// The tool, prompt or resource is not there.
    #[serde(rename = "gone")]
    NotOffered,
    #[serde(rename = "argument_required")]
    MissingArgument,
    #[serde(rename = "argument_gone")]
    UnknownArgument,
    #[serde(rename = "argument_retyped")]
    InvalidArgument,
    #[serde(rename = "grab")]
    ImpossibleGrab,
    /// Something could not be looked into.
    #[serde(rename = "unchecked")]
    NotChecked,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Finding {
    pub kind: FindingKind,
    /// The tool, prompt or resource.
    pub subject: String,
    pub argument: Option<String>,
    pub successor: Option<String>,
    /// An error where the step would fail.
    pub diagnostic: Diagnostic,
}

/// For one server.
pub struct CallReviewer<'a> {
    contract: &'a Contract,
    /// What the rondo was written against, where that is known.
    earlier: Option<&'a Contract>,
    changes: Vec<Change>,
    /// `server.`, where the rondo has several.
    prefix: String,
    validators: HashMap<(bool, String), Result<Validator, String>>,
}

impl<'a> CallReviewer<'a> {
    pub fn new(contract: &'a Contract, earlier: Option<&'a Contract>, prefix: String) -> Self {
        let changes = earlier.map(|earlier| compare_contracts(earlier, contract)).unwrap_or_default();
        Self { contract, earlier, changes, prefix, validators: HashMap::new() }
    }

    pub fn review(&mut self, planned: &PlannedCall) -> Vec<Finding> {
        let Some(name) = &planned.target else { return Vec::new() };
        let (contract, earlier) = (self.contract, self.earlier);
        let mut findings = match planned.call.kind {
            CallKind::Tool => {
                self.named(planned, name, &contract.tools, earlier.map(|earlier| &earlier.tools))
            }
            CallKind::Prompt => match &contract.prompts {
                Some(prompts) => {
                    self.named(planned, name, prompts, earlier.and_then(|earlier| earlier.prompts.as_ref()))
                }
                None => Vec::new(),
            },
            CallKind::Resource if planned.expectation == Expectation::Success => {
                self.resource(planned, name).into_iter().collect()
            }
            _ => Vec::new(),
        };
        if planned.step.ignore_errors {
            findings.iter_mut().for_each(|finding| finding.diagnostic.severity = Severity::Warning);
        }
        findings
    }

    fn finding(&self, kind: FindingKind, name: &str, diagnostic: Diagnostic) -> Finding {
        Finding {
            kind,
            subject: format!("{}{}", self.prefix, crate::base::secrets::mask(name)),
            argument: None,
            successor: None,
            diagnostic: diagnostic.masked(),
        }
    }

    fn named(
        &mut self,
        planned: &PlannedCall,
        name: &str,
        listing: &Listing,
        earlier: Option<&Listing>,
    ) -> Vec<Finding> {
        let (kind, shown) = (planned.call.kind, format!("{}{name}", self.prefix));
        let may_be_absent = if kind == CallKind::Tool { Expectation::Rejection } else { Expectation::Error };
        let Some(definition) = listing.get(name) else {
            if planned.expectation >= may_be_absent {
                return Vec::new();
            }
            let gone = Diagnostic::error(
                Code::InvalidArguments,
                format!("the server has no {} `{shown}`", kind.key()),
            )
            .at(&planned.step.action_span);
            let successor = successor(name, earlier.filter(|earlier| earlier.contains_key(name)), listing);
            let gone = gone.suggest(successor.unwrap_or(name), listing.keys().map(String::as_str));
            let successor = successor.map(|name| format!("{}{name}", self.prefix));
            return vec![Finding { successor, ..self.finding(FindingKind::NotOffered, name, gone) }];
        };
        if planned.expectation != Expectation::Success {
            return Vec::new();
        }
        let mut findings = self.arguments(planned, name, definition);
        let schema = definition
            .get("outputSchema")
            .filter(|_| matches!(planned.call.from, None | Some(OutputSource::Structured)));
        let grabs = schema.map(|schema| grabs::ruled_out(planned.step, &shown, schema)).unwrap_or_default();
        findings.extend(
            grabs.into_iter().map(|warning| self.finding(FindingKind::ImpossibleGrab, name, warning)),
        );
        findings
    }

    fn arguments(&mut self, planned: &PlannedCall, name: &str, definition: &Json) -> Vec<Finding> {
        let (written, is_prompt) = (&planned.arguments, planned.call.kind == CallKind::Prompt);
        let (schema, fitted) = if is_prompt {
            let as_text = |(name, value): (String, Value)| (name, Value::string(value.text().into_owned()));
            (
                &prompt_schema(definition),
                written.value.fields().into_iter().flatten().map(as_text).collect::<Fields>().into(),
            )
        } else {
            (&definition["inputSchema"], fit(&written.value, &definition["inputSchema"]))
        };
        let span = planned.call.args.as_ref().map_or(&planned.step.action_span, |args| &args.span);
        let shown = format!("{}{name}", self.prefix);
        let key = (is_prompt, name.to_owned());
        let compiled = self.validators.entry(key).or_insert_with(|| validator(schema)).as_ref();
        let unchecked = compiled.err().map(|cause| {
            Diagnostic::warning(
                Code::InvalidArguments,
                format!("the arguments of `{shown}` are not checked, as its schema cannot be used: {cause}"),
            )
            .at(span)
        });
        let mut misfits = misfits(&fitted.to_tree().unwrap_or_default(), written, schema, compiled.ok());

        let mut findings: Vec<Finding> = unchecked
            .map(|warning| self.finding(FindingKind::NotChecked, name, warning))
            .into_iter()
            .collect();
        let changes = || {
            self.changes
                .iter()
                .filter(|change| !is_prompt && change.class == ChangeClass::Breaking)
                .filter_map(|change| {
                    let [what, tool, field, inside @ ..] = change.path.as_slice() else { return None };
                    (what == "tools" && tool == name && field == "inputSchema")
                        .then(|| (inside.join("."), &change.message))
                })
        };
        for misfit in &mut misfits {
            // An argument that used to count and is now ignored changes what the call does.
            misfit.is_certain |= misfit.kind == FindingKind::UnknownArgument
                && changes().any(|(path, _)| path == misfit.argument);
        }
        for misfit in misfits {
            let message = format!("`{shown}` {}", misfit.message);
            let diagnostic = if misfit.is_certain {
                Diagnostic::error(Code::InvalidArguments, message)
            } else {
                Diagnostic::warning(Code::InvalidArguments, message)
            };
            let diagnostic = misfit.help.into_iter().fold(diagnostic.at(span), Diagnostic::help);
            findings.push(Finding {
                argument: Some(misfit.argument),
                ..self.finding(misfit.kind, name, diagnostic)
            });
        }
        for argument in written.unknown.iter().map(|pointer| dotted(pointer)) {
            for (_, change) in changes().filter(|(path, _)| *path == format!("{argument}.type")) {
                let warning = Diagnostic::warning(
                    Code::InvalidArguments,
                    format!(
                        "the type of `{argument}` of `{shown}` {change}, and only a run can tell whether its value fits"
                    ),
                );
                findings.push(Finding {
                    argument: Some(argument.clone()),
                    ..self.finding(FindingKind::InvalidArgument, name, warning.at(span))
                });
            }
        }
        findings
    }

    fn resource(&self, planned: &PlannedCall, uri: &str) -> Option<Finding> {
        let (resources, templates) = (self.contract.resources.as_ref()?, self.contract.templates.as_ref()?);
        if resources.contains_key(uri) || templates.keys().any(|template| may_expand_to(template, uri)) {
            return None;
        }
        let gone = Diagnostic::error(
            Code::InvalidArguments,
            format!("the server has no resource `{uri}`, and no template for it"),
        )
        .at(&planned.step.action_span);
        Some(self.finding(
            FindingKind::NotOffered,
            uri,
            gone.suggest(uri, resources.keys().chain(templates.keys()).map(String::as_str)),
        ))
    }
}

/// Whether the URI has the template's fixed parts, with anything in place of each `{…}`.
fn may_expand_to(template: &str, uri: &str) -> bool {
    let mut fixed = template.split(['{', '}']).step_by(2);
    let rest = uri.strip_prefix(fixed.next().unwrap_or_default());
    match fixed.collect::<Vec<_>>().split_last() {
        None => rest == Some(""),
        Some((last, middle)) => {
            let rest = middle.iter().fold(rest, |rest, part| Some(rest?.split_once(part)?.1));
            rest.is_some_and(|rest| rest.ends_with(last))
        }
    }
}
