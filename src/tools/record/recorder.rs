//! A host's session as a rondo.

use std::path::PathBuf;

use super::RecordOptions;
use super::links::Links;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::base::secrets::{SecretSubstitutions, is_surely_credential};
use crate::base::value::{Fields, Value, fields, without_secrets};
use crate::engine::result_of;
use crate::mcp::{
    Direction, Exchange, ExchangeTracker, Message, RecordedQuestion, ToolResult, resource_text,
};
use crate::syntax::{MAX_RONDO_BYTES, write};

pub struct Recorder {
    pub path: PathBuf,
    /// Until the first write, whether a file may be there already.
    may_overwrite: bool,
    with_results: bool,
    /// What goes under `server`.
    server: Value,
    stand_ins: SecretSubstitutions,
    exchanges: ExchangeTracker,
    links: Option<Links>,
    steps: Vec<Step>,
    is_too_large: bool,
    /// What a person should look at before relying on the recording.
    pub doubts: Vec<Diagnostic>,
}

/// In parts, since a later step may add to its `echo`.
struct Step {
    call: String,
    echo: Fields,
    rest: String,
}

pub struct AddedStep {
    pub warnings: Vec<Diagnostic>,
    pub saved: Result<(), Diagnostic>,
}

impl Recorder {
    pub fn new(settings: &RecordOptions, server: &Value, stand_ins: SecretSubstitutions) -> Self {
        Self {
            path: settings.rondo.clone(),
            may_overwrite: settings.overwrite,
            with_results: settings.with_results,
            server: write::without_secrets(server, &stand_ins),
            stand_ins,
            exchanges: ExchangeTracker::default(),
            links: settings.with_links.then(Links::default),
            steps: Vec::new(),
            is_too_large: false,
            doubts: Vec::new(),
        }
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// When the message ends a call, the file is whole and has that call by the time this returns.
    pub fn on_message(&mut self, direction: Direction, message: &Message) -> Option<AddedStep> {
        let step = self.exchanges.observe(direction, message).and_then(|exchange| self.step(&exchange))?;
        let saved = self.save(step);
        Some(AddedStep { warnings: std::mem::take(&mut self.doubts), saved })
    }

    fn save(&mut self, step: Step) -> Result<(), Diagnostic> {
        self.steps.push(step);
        let text = self.text();
        if text.len() > MAX_RONDO_BYTES && !std::mem::replace(&mut self.is_too_large, true) {
            let doubt = format!(
                "step {} takes the recording past the {} MiB that a rondo may have",
                self.steps.len(),
                MAX_RONDO_BYTES >> 20
            );
            self.doubts.push(
                Diagnostic::warning(Code::ReviewRecording, doubt)
                    .help("remove the large results, or record with `--no-result`"),
            );
        }
        let save = if self.may_overwrite { files::save } else { files::save_new };
        save(&self.path, text.as_bytes())?;
        self.may_overwrite = true;
        Ok(())
    }

    fn step(&mut self, exchange: &Exchange) -> Option<Step> {
        let (action, target) = match exchange.method.as_str() {
            "tools/call" => ("tool", "name"),
            "prompts/get" => ("prompt", "name"),
            "resources/read" => ("resource", "uri"),
            _ => return None,
        };
        let target = exchange
            .params
            .get(target)
            .filter(|target| target.as_str().is_some_and(|name| !name.is_empty()))?;
        let (output, expect) = outcome(exchange)?;
        let mut call = fields([(
            action,
            if action == "resource" { self.spelt(target) } else { write::without_templates(target) },
        )]);
        let args = exchange
            .params
            .get("arguments")
            .filter(|args| action != "resource" && args.fields().is_some_and(|args| !args.is_empty()));
        call.extend(args.map(|args| ("args".to_owned(), self.spelt(args))));
        let answers: Vec<Value> = exchange.questions.iter().filter_map(|asked| self.answer(asked)).collect();
        call.extend((!answers.is_empty()).then(|| ("answers".to_owned(), answers.into_iter().collect())));
        self.doubt(exchange, &call);
        if let Some(links) = self.links.as_mut().filter(|_| expect.is_none()) {
            links.learn(self.steps.len(), &output);
        }
        let result =
            self.with_results.then(|| ("result".to_owned(), result_of(&without_secrets(&output.text()))));
        let rest: Fields =
            expect.map(|expect| ("expect".to_owned(), expect)).into_iter().chain(result).collect();
        Some(Step {
            call: write::block(&Value::from_iter([call.into()])),
            echo: Fields::new(),
            rest: write::indented(&write::block(&rest.into()), "  "),
        })
    }

    fn doubt(&mut self, exchange: &Exchange, call: &Fields) {
        let forms = call
            .get("answers")
            .and_then(Value::elements)
            .into_iter()
            .flatten()
            .filter_map(|answer| answer.get("accept"));
        let given = call
            .get("args")
            .cloned()
            .into_iter()
            .chain(forms)
            .flat_map(|map| map.fields().unwrap_or_default());
        let in_clear =
            given.filter(|(name, value)| is_surely_credential(name) && !value.text().contains("{{"));
        let in_clear = in_clear
            .map(|(name, _)| format!("has `{name}` as it was sent; if that is a secret, edit the recording"));
        let is_mixed = exchange.questions.iter().any(|asked| asked.is_ambiguous);
        let mixed = is_mixed
            .then(|| "has `answers` that may belong to another call, which ran at the same time".to_owned());
        let number = self.steps.len() + 1;
        self.doubts.extend(
            in_clear
                .chain(mixed)
                .map(|doubt| Diagnostic::warning(Code::ReviewRecording, format!("step {number} {doubt}"))),
        );
    }

    fn answer(&mut self, asked: &RecordedQuestion) -> Option<Value> {
        let answer = asked.answer.as_ref()?;
        let (key, given) = match (asked.method.as_str(), answer.get_string("action").as_deref()) {
            ("sampling/createMessage", _) => ("sample", answer.clone()),
            (_, Some("accept")) => (
                "accept",
                answer.get("content").filter(|form| form.fields().is_some()).unwrap_or(true.into()),
            ),
            (_, Some("decline")) => ("decline", true.into()),
            (_, Some("cancel")) => ("cancel", true.into()),
            _ => return None,
        };
        Some(Value::map([(key, self.spelt(&given))]))
    }

    /// As a rondo writes it: with templates for secrets and for what came from earlier outputs, and for nothing else.
    fn spelt(&mut self, value: &Value) -> Value {
        let Self { stand_ins, links, steps, .. } = self;
        let Some(links) = links else { return write::without_secrets(value, stand_ins) };
        let mut echo = |step: usize, name: &str, grab: &Value| {
            drop(steps[step].echo.insert(name.to_owned(), grab.clone()))
        };
        write::map_scalars(value, &mut |scalar| match scalar.as_str() {
            Some(text) => Value::string(stand_ins.substitute(text, &mut |text| links.spell(text, &mut echo))),
            None => {
                links.template_for(&scalar.text(), &mut echo).map_or_else(|| scalar.clone(), Value::string)
            }
        })
    }

    fn text(&self) -> String {
        let mut server = self.server.clone();
        if let Some(roots) = &self.exchanges.roots {
            let root = |root: &Value| {
                root.fields()
                    .into_iter()
                    .flatten()
                    .filter(|(key, value)| matches!(key.as_str(), "uri" | "name") && value.as_str().is_some())
                    .collect::<Fields>()
                    .into()
            };
            let mut laid_over = server.fields().unwrap_or_else(|| fields([("use", server.clone())]));
            laid_over.insert(
                "roots".to_owned(),
                write::without_templates(&roots.elements().iter().flatten().map(root).collect()),
            );
            server = laid_over.into();
        }
        let step = |Step { call, echo, rest }: &Step| {
            let echo = if echo.is_empty() {
                String::new()
            } else {
                write::indented(&write::block(&Value::map([("echo", echo.clone().into())])), "  ")
            };
            write::indented(&format!("{call}{echo}{rest}"), "  ")
        };
        let text = format!(
            "{}rondo:\n{}",
            write::block(&Value::map([("server", server)])),
            self.steps.iter().map(step).collect::<Vec<_>>().join("\n")
        );
        self.stand_ins.header_comment(&text) + &text
    }
}

/// The output that `play` would have, and for a call that failed, the check that expects it to.
fn outcome(exchange: &Exchange) -> Option<(Value, Option<Value>)> {
    Some(match (&exchange.outcome, exchange.method.as_str()) {
        (Err(error), _) => {
            (error.get("message")?.into_output(), Some(Value::map([("error_code", error.get("code")?)])))
        }
        (Ok(result), "tools/call") => {
            let result = ToolResult::read(result).ok()?;
            (result.output(), result.is_error.then(|| Value::map([("is_error", true.into())])))
        }
        (Ok(result), "resources/read") => (resource_text(result).ok()?, None),
        (Ok(result), _) => (result.get("messages")?, None),
    })
}
