//! A step as the rondo writes it: its action, its checks and its other fields.

use std::num::NonZeroU32;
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
    pub answers: Vec<Spanned<AnswerEntry>>,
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
    /// The path of the file that the output is saved to.
    pub save: Option<Box<Spanned<TemplatedValue>>>,
    pub ignore_errors: bool,
    pub allow_destructive: bool,
}

pub enum Action {
    Call(Call),
    Plugin(PluginUse),
    Block(Block),
    Motif(MotifUse),
    Read(FileRead),
    /// A program and its arguments, as a list.
    Run(Spanned<TemplatedValue>),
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
    /// The tool's or prompt's name, the URI, the prefix of the URIs, or the notification's method.
    pub target: Spanned<TemplatedValue>,
    /// For `wait_for`, the params that the notification must have.
    pub args: Option<Spanned<TemplatedValue>>,
    pub from: Option<OutputSource>,
    pub pages: Option<Box<Pages>>,
    pub generate: Option<Box<Generate>>,
    pub fault: Option<InjectedFault>,
}

impl Call {
    /// Whether there is an output that a snapshot could hold.
    pub fn has_one_output(&self) -> bool {
        self.generate.is_none() && self.fault != Some(InjectedFault::Cancel)
    }
}

/// How a tool's arguments are generated.
pub struct Generate {
    pub cases: Setting<NonZeroU32>,
    pub seed: Setting<u32>,
}

/// The values of `fault`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InjectedFault {
    LoseReply,
    Cancel,
}

/// How a tool's pages are followed.
pub struct Pages {
    pub span: Span,
    /// Selects the cursor of the next page.
    pub next: Grab,
    /// The argument that takes the cursor.
    pub into: String,
    /// Selects a page's list. Without it, each page is one item.
    pub items: Option<Grab>,
    pub max: Setting<NonZeroU32>,
}

/// The action `read`.
pub struct FileRead {
    pub path: Spanned<TemplatedValue>,
    pub format: ReadFormat,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReadFormat {
    Text,
    Base64,
    Json,
    Yaml,
    Csv,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
    Tool,
    Resource,
    Prompt,
    ListTools,
    ListResources,
    ListPrompts,
    Subscribe,
    Unsubscribe,
    WaitFor,
}

impl CallKind {
    pub const ALL: [Self; 9] = [
        Self::Tool,
        Self::Resource,
        Self::Prompt,
        Self::ListTools,
        Self::ListResources,
        Self::ListPrompts,
        Self::Subscribe,
        Self::Unsubscribe,
        Self::WaitFor,
    ];

    pub fn key(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource => "resource",
            Self::Prompt => "prompt",
            Self::ListTools => "list_tools",
            Self::ListResources => "list_resources",
            Self::ListPrompts => "list_prompts",
            Self::Subscribe => "subscribe",
            Self::Unsubscribe => "unsubscribe",
            Self::WaitFor => "wait_for",
        }
    }

    /// Whether the target is a URI, which `args` make a template.
    pub fn names_resource(self) -> bool {
        matches!(self, Self::Resource | Self::Subscribe | Self::Unsubscribe)
    }
}

/// The values of `from`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputSource {
    Text,
    Structured,
    Blocks,
    Raw,
}

/// A selector, assertion or step kind, with its config.
pub struct PluginUse {
    pub name: Spanned<String>,
    pub config: Spanned<TemplatedValue>,
    pub id: PluginUseId,
}

/// Identifies one [`PluginUse`], so that later layers can keep what they learn about it in a map.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
    /// Whether it is written as `parallel`, so that its steps run together.
    pub is_parallel: bool,
    pub steps: Vec<Arc<Step>>,
    pub rescue: Vec<Arc<Step>>,
    pub always: Vec<Arc<Step>>,
}

impl Block {
    pub fn key(&self) -> &'static str {
        if self.is_parallel { "parallel" } else { "block" }
    }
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
    /// How many items may run together.
    pub concurrency: Option<Setting<NonZeroU32>>,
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
    pub store: Option<SnapshotStore>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SnapshotStore {
    /// Under each step's `result`.
    Inline,
    /// In the folder `snapshots` beside the rondo.
    File,
}

/// One item under `answers:`.
pub struct AnswerEntry {
    pub answer: AnswerSpec,
    /// The checks on the question.
    pub expect: Vec<CheckGroup>,
}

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

    /// The step's name or else its action, with templates left in, so that it is the same in every run.
    pub fn written_name(&self) -> String {
        if let Some(name) = &self.name {
            return name.written_text();
        }
        match &self.action {
            Action::Call(call) => {
                let target = call.target.written_text();
                if target.is_empty() { call.kind.key().to_owned() } else { target }
            }
            Action::Plugin(plugin_use) => plugin_use.name.value.clone(),
            Action::Block(block) => block.key().to_owned(),
            Action::Motif(motif) => motif.path.clone(),
            Action::Read(_) => "read".to_owned(),
            Action::Run(_) => "run".to_owned(),
        }
    }

    pub fn is_group(&self) -> bool {
        matches!(self.action, Action::Block(_) | Action::Motif(_))
    }
}
