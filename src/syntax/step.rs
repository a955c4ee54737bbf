//! A step as the rondo writes it: its action, its checks and its other fields.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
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

/// An empty block replaces an action that could not be parsed.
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
    pub id: PluginUseId,
}

/// Identifies one [`PluginUse`], so that later layers can keep what they learn about it in a map.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PluginUseId(u64);

impl PluginUse {
    pub fn new(name: Spanned<String>, config: Spanned<TemplatedValue>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { name, config, id: PluginUseId(NEXT_ID.fetch_add(1, Ordering::Relaxed)) }
    }

    pub fn span(&self) -> Span {
        self.name.span.to(&self.config.span)
    }
}

#[derive(Default)]
pub struct Block {
    pub steps: Vec<Arc<Step>>,
    pub rescue: Vec<Arc<Step>>,
    pub always: Vec<Arc<Step>>,
}

pub struct MotifUse {
    /// The path as the rondo writes it.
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

    /// The items of a list, or of text that parses as a list.
    pub fn items_of(value: &Value) -> Result<Vec<Value>, Diagnostic> {
        let parsed = || Value::output(value.text().into_owned()).elements();
        value.elements().or_else(parsed).ok_or_else(|| {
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

/// The value of `snapshot:`. A field that is `None` is inherited from the enclosing step or file.
#[derive(Default)]
pub struct SnapshotSettings {
    pub is_on: Option<bool>,
    pub ignore: Option<Vec<IgnoredPath>>,
    pub masks: Option<Vec<Mask>>,
}

/// One item under `answers:`.
pub enum AnswerSpec {
    /// Accepts an elicitation, with the form's fields if there are any.
    Accept(Option<Spanned<TemplatedValue>>),
    Decline,
    Cancel,
    /// The text of a sampling result.
    Sample(Spanned<TemplatedValue>),
    /// All fields of a sampling result.
    SampleResult(Spanned<TemplatedValue>),
}

impl AnswerSpec {
    /// Whether it answers a sampling request. The others answer an elicitation.
    pub fn is_sampling(&self) -> bool {
        matches!(self, Self::Sample(_) | Self::SampleResult(_))
    }

    pub fn templated(&self) -> Option<&Spanned<TemplatedValue>> {
        match self {
            Self::Accept(fields) => fields.as_ref(),
            Self::Sample(value) | Self::SampleResult(value) => Some(value),
            Self::Decline | Self::Cancel => None,
        }
    }
}

/// A pipeline of selectors. An empty one leaves the value as it is.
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

/// A variable that `echo` sets, and the part of the output that it gets.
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

    pub fn is_group(&self) -> bool {
        matches!(self.action, Action::Block(_) | Action::Motif(_))
    }
}
