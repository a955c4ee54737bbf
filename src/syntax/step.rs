use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::{Binding, Rondo, Setting, TemplatedValue};
use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::base::value::Value;
use crate::snapshot::{IgnoredPath, Mask};

#[derive(Default)]
pub struct Step {
    pub span: Span,
    pub name: Option<Spanned<TemplatedValue>>,
    pub server: Option<Spanned<String>>,
    pub tags: Vec<String>,
    pub looping: Option<Box<Loop>>,
    pub when: Option<Box<PluginUse>>,
    pub timeout: Option<Setting<Duration>>,
    pub retry: Option<Box<Retry>>,
    pub answers: Vec<Spanned<AnswerSpec>>,
    pub action: Action,
    /// The action's key and its value.
    pub action_span: Span,
    /// The recorded output of each time that the step ran.
    pub result: Option<Box<Spanned<Vec<String>>>>,
    pub snapshot: Option<Box<SnapshotSettings>>,
    pub grab: Grab,
    pub echo: Vec<Echo>,
    pub collect: Option<Spanned<String>>,
    pub expect: Vec<CheckGroup>,
    pub ignore_errors: bool,
    pub allow_destructive: bool,
}

pub enum Action {
    Call(Call),
    Plugin(PluginUse),
    Block(Block),
    Motif(MotifUse),
}

/// What stands in for an action that could not be read.
impl Default for Action {
    fn default() -> Self {
        Self::Block(Block::default())
    }
}

/// An action that is a request to a server.
pub struct Call {
    pub kind: CallKind,
    /// The tool's or prompt's name, the URI, or the prefix of the URIs.
    pub target: Spanned<TemplatedValue>,
    pub args: Option<Spanned<TemplatedValue>>,
    pub from: Option<OutputSource>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
    Tool,
    Resource,
    Prompt,
    ListTools,
    ListResources,
    ListPrompts,
}

impl CallKind {
    pub const ALL: [Self; 6] =
        [Self::Tool, Self::Resource, Self::Prompt, Self::ListTools, Self::ListResources, Self::ListPrompts];

    pub fn key(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource => "resource",
            Self::Prompt => "prompt",
            Self::ListTools => "list_tools",
            Self::ListResources => "list_resources",
            Self::ListPrompts => "list_prompts",
        }
    }
}

/// The values of `from`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputSource {
    Text,
    Structured,
    Raw,
}

/// A selector, assertion or step kind, with its config.
pub struct PluginUse {
    pub name: Spanned<String>,
    pub config: Spanned<TemplatedValue>,
    /// A config with no template, once it has been held to its schema.
    pub prepared: OnceLock<Value>,
}

impl PluginUse {
    pub fn new(name: Spanned<String>, config: Spanned<TemplatedValue>) -> Self {
        Self { name, config, prepared: OnceLock::new() }
    }

    pub fn span(&self) -> Span {
        self.name.span.to(&self.config.span)
    }
}

#[derive(Default)]
pub struct Block {
    pub steps: Vec<Step>,
    pub rescue: Vec<Step>,
    pub always: Vec<Step>,
}

pub struct MotifUse {
    /// As the rondo spells it.
    pub path: String,
    pub rondo: Arc<Rondo>,
    pub with: Vec<Binding>,
}

pub struct Loop {
    pub items: Spanned<TemplatedValue>,
    pub variable: String,
}

impl Loop {
    pub const INDEX: &str = "index";

    /// The items of a list, or of text that spells one.
    pub fn items_of(value: &Value) -> Result<Vec<Value>, Diagnostic> {
        let spelt = || Value::output(value.text().into_owned()).elements();
        value.elements().or_else(spelt).ok_or_else(|| {
            Diagnostic::error(Code::InvalidValue, format!("`loop` needs a list, and got {}", value.brief()))
        })
    }
}

pub struct Retry {
    pub retries: Setting<u32>,
    pub delay: Setting<Duration>,
    pub backoff: Setting<f64>,
    pub until: Vec<CheckGroup>,
}

/// What it does not set is as in the block, motif step or file round it.
#[derive(Default)]
pub struct SnapshotSettings {
    pub is_on: Option<bool>,
    pub ignore: Option<Vec<IgnoredPath>>,
    pub masks: Option<Vec<Mask>>,
}

pub enum AnswerSpec {
    /// With the form's fields, if any.
    Accept(Option<Spanned<TemplatedValue>>),
    Decline,
    Cancel,
    Sample(Spanned<TemplatedValue>),
    /// The fields of a whole result.
    SampleResult(Spanned<TemplatedValue>),
}

impl AnswerSpec {
    pub fn templated(&self) -> Option<&Spanned<TemplatedValue>> {
        match self {
            Self::Accept(form) => form.as_ref(),
            Self::Sample(form) | Self::SampleResult(form) => Some(form),
            Self::Decline | Self::Cancel => None,
        }
    }
}

/// A pipeline. An empty one leaves the value as it is.
pub type Grab = Vec<Selection>;

pub struct Selection {
    pub selector: PluginUse,
    /// Written as a bare string, so that its first character chooses the selector.
    pub is_shorthand: bool,
    pub default: Option<Spanned<TemplatedValue>>,
}

impl Selection {
    pub fn shorthand_selector(path: &str) -> &'static str {
        if path.starts_with('$') { "jsonpath" } else { "path" }
    }
}

pub struct Echo {
    pub name: Spanned<String>,
    pub grab: Grab,
}

/// One map of checks.
#[derive(Default)]
pub struct CheckGroup {
    pub grab: Grab,
    pub exists: Option<Spanned<Setting<bool>>>,
    pub assertions: Vec<Assertion>,
    pub message: Option<Spanned<TemplatedValue>>,
}

pub struct Assertion {
    pub check: PluginUse,
    pub negated: bool,
}

impl Step {
    /// The variables that `echo` and `collect` set.
    pub fn captures(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.echo.iter().map(|echo| &echo.name).chain(&self.collect)
    }

    pub fn until(&self) -> &[CheckGroup] {
        self.retry.as_ref().map_or(&[], |retry| &retry.until)
    }

    /// The steps that a block or a motif runs when nothing fails.
    pub fn members(&self) -> impl Iterator<Item = &Self> {
        let (first, last): (&[Self], &[Self]) = match &self.action {
            Action::Block(block) => (&block.steps, &block.always),
            Action::Motif(motif) => (&motif.rondo.steps, &[]),
            Action::Call(_) | Action::Plugin(_) => (&[], &[]),
        };
        first.iter().chain(last)
    }

    pub fn is_group(&self) -> bool {
        matches!(self.action, Action::Block(_) | Action::Motif(_))
    }
}
