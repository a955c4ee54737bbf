//! What a plugin may ask of the engine.
//!
//! A store's data must own all that it holds, while the engine only lends its variables and
//! servers. So an import sends a [`Question`] to the code that made the call, which answers it.

use async_trait::async_trait;
use tokio::sync::oneshot;
use wasmtime::format_err;

use super::bindings::{context, runner, types};
use super::instance::State;
use crate::base::secrets;
use crate::base::value::{Value, Variables, shorten};
use crate::syntax::Access;

const LONGEST_LOG: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LogLevel {
    Debug,
    Info,
    Warn,
}

/// WIT's `context`.
pub trait PluginContext: Send + Sync {
    fn variables(&self) -> Variables;
    fn response(&self, field: &str) -> Option<Value>;
    fn log(&self, level: LogLevel, text: String);
}

/// WIT's `runner`.
#[async_trait]
pub trait Runner: PluginContext {
    async fn call_tool(&mut self, tool: &str, args: Value) -> Result<Value, String>;
    async fn request(&mut self, method: &str, params: Value) -> Result<Value, String>;
    fn set_variable(&mut self, name: &str, value: Value) -> Result<(), String>;
}

/// For calls outside any step, where there is nothing to look at.
pub struct Nothing;

impl PluginContext for Nothing {
    fn variables(&self) -> Variables {
        Variables::default()
    }

    fn response(&self, _: &str) -> Option<Value> {
        None
    }

    fn log(&self, _: LogLevel, _: String) {}
}

pub enum Host<'a> {
    Looking(&'a dyn PluginContext),
    Running(&'a mut dyn Runner),
}

pub enum Question {
    Variable(String),
    Response(String),
    Log(LogLevel, String),
    CallTool(String, Value),
    Request(String, Value),
    SetVariable(String, Value),
    Sleep(std::time::Duration),
}

pub type Answer = Result<Option<Value>, String>;
pub type Asked = (Question, oneshot::Sender<Answer>);

impl Host<'_> {
    pub fn context(&self) -> &dyn PluginContext {
        match self {
            Self::Looking(context) => *context,
            Self::Running(runner) => &**runner,
        }
    }

    pub async fn answer(&mut self, question: Question) -> Answer {
        match (question, self) {
            (Question::Variable(name), host) => Ok(host.context().variables().get(&name).cloned()),
            (Question::Response(field), host) => Ok(host.context().response(&field)),
            (Question::Log(level, text), host) => {
                host.context().log(level, text);
                Ok(None)
            }
            (_, Self::Looking(_)) => Err("the `runner` functions work only while a step runs".into()),
            (Question::CallTool(tool, args), Self::Running(runner)) => {
                runner.call_tool(&tool, args).await.map(Some)
            }
            (Question::Request(method, params), Self::Running(runner)) => {
                runner.request(&method, params).await.map(Some)
            }
            (Question::SetVariable(name, value), Self::Running(runner)) => {
                runner.set_variable(&name, value).map(|()| None)
            }
            (Question::Sleep(duration), Self::Running(_)) => {
                tokio::time::sleep(duration).await;
                Ok(None)
            }
        }
    }
}

/// Which secrets a plugin is told.
#[derive(Default)]
pub struct SecretAccess {
    pub granted: Vec<String>,
    /// The last variable that was kept from it.
    pub denied: Option<String>,
}

impl SecretAccess {
    /// A copy of a secret is as secret as the variable that it came from.
    fn variable(&mut self, name: String, value: Value) -> Option<Value> {
        let is_granted =
            self.granted.iter().any(|granted| *granted == name || granted == Access::EVERY_SECRET);
        if is_granted
            || !secrets::any()
            || !(secrets::appear_in(&value.text()) || secrets::appear_in(&value.json()))
        {
            return Some(value);
        }
        self.denied = Some(name);
        None
    }

    fn fact(&self, fact: Value) -> Value {
        if self.granted.iter().any(|granted| granted == Access::EVERY_SECRET) { fact } else { fact.masked() }
    }
}

impl State {
    async fn ask(&mut self, question: Question) -> wasmtime::Result<Answer> {
        let (reply, answer) = oneshot::channel();
        self.questions.send((question, reply)).map_err(|_| format_err!("the call was given up"))?;
        Ok(answer.await?)
    }

    async fn ask_with(
        &mut self,
        json: String,
        question: impl FnOnce(Value) -> Question,
    ) -> wasmtime::Result<Answer> {
        match Value::parse(json) {
            Ok(value) => self.ask(question(value)).await,
            Err(error) => Ok(Err(format!("the plugin passed something that is not JSON: {error}"))),
        }
    }
}

fn both_forms(value: &Value) -> types::Value {
    types::Value { text: value.text().into_owned(), json: value.json().into_owned() }
}

impl types::Host for State {}

impl context::Host for State {
    async fn variable(&mut self, name: String) -> wasmtime::Result<Option<types::Value>> {
        let value = match &self.variables {
            Some(variables) => variables.get(&name).cloned(),
            None => self.ask(Question::Variable(name.clone())).await?.ok().flatten(),
        };
        Ok(value.and_then(|value| self.discretion.variable(name, value)).as_ref().map(both_forms))
    }

    async fn response(&mut self, field: String) -> wasmtime::Result<Option<String>> {
        Ok(self
            .ask(Question::Response(field))
            .await?
            .ok()
            .flatten()
            .map(|fact| self.discretion.fact(fact).json().into_owned()))
    }

    async fn log(&mut self, level: String, text: String) -> wasmtime::Result<()> {
        let level = match level.as_str() {
            "debug" => LogLevel::Debug,
            "warn" => LogLevel::Warn,
            _ => LogLevel::Info,
        };
        self.ask(Question::Log(level, shorten(&text, LONGEST_LOG).into_owned())).await.map(drop)
    }
}

impl runner::Host for State {
    async fn call_tool(
        &mut self,
        tool: String,
        args: String,
    ) -> wasmtime::Result<Result<types::Value, String>> {
        let answer = self.ask_with(args, |args| Question::CallTool(tool, args)).await?;
        Ok(answer.map(|output| both_forms(&output.unwrap_or(Value::NULL))))
    }

    async fn request(&mut self, method: String, params: String) -> wasmtime::Result<Result<String, String>> {
        let answer = self.ask_with(params, |params| Question::Request(method, params)).await?;
        Ok(answer.map(|result| result.unwrap_or(Value::NULL).json().into_owned()))
    }

    async fn set_variable(&mut self, name: String, data: String) -> wasmtime::Result<Result<(), String>> {
        Ok(self.ask_with(data, |value| Question::SetVariable(name, value)).await?.map(drop))
    }

    async fn sleep(&mut self, milliseconds: u64) -> wasmtime::Result<()> {
        let answer = self.ask(Question::Sleep(std::time::Duration::from_millis(milliseconds))).await?;
        answer.map(drop).map_err(wasmtime::Error::msg)
    }
}
