use std::num::NonZeroUsize;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

#[derive(Default)]
pub struct TaskList {
    tasks: Vec<Task>,
    last_id: u64,
}

#[derive(Serialize)]
struct Task {
    id: u64,
    title: String,
    tags: Vec<String>,
    done: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewTask {
    title: String,
    #[serde(default)]
    tags: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    done: Option<bool>,
    limit: Option<NonZeroUsize>,
    after: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ById {
    id: u64,
}

impl TaskList {
    /// `None` where there is no such tool.
    pub fn call(&mut self, tool: &str, arguments: Json) -> Option<Result<Json, String>> {
        Some(match tool {
            "add_task" => read(arguments).and_then(|task| self.add(task)),
            "list_tasks" => read(arguments).map(|filter| self.list(&filter)),
            "get_task" => self.position(arguments).map(|at| json!(self.tasks[at])),
            "complete_task" => self.position(arguments).map(|at| self.complete(at)),
            "delete_task" => self.position(arguments).map(|at| json!(self.tasks.remove(at))),
            _ => return None,
        })
    }

    pub fn checklist(&self) -> String {
        self.tasks
            .iter()
            .map(|task| format!("- [{}] {}\n", if task.done { 'x' } else { ' ' }, task.title))
            .collect()
    }

    fn add(&mut self, NewTask { title, tags }: NewTask) -> Result<Json, String> {
        if title.trim().is_empty() {
            return Err("a task needs a title".into());
        }
        self.last_id += 1;
        self.tasks.push(Task { id: self.last_id, title, tags, done: false });
        Ok(json!(self.tasks.last()))
    }

    fn list(&self, filter: &Filter) -> Json {
        let is_wanted =
            |task: &&Task| filter.done.is_none_or(|done| task.done == done) && Some(task.id) > filter.after;
        let mut wanted = self.tasks.iter().filter(is_wanted);
        let tasks: Vec<&Task> = wanted.by_ref().take(filter.limit.map_or(usize::MAX, usize::from)).collect();
        let mut page = json!({ "tasks": tasks, "count": tasks.len() });
        if wanted.next().is_some() {
            page["next"] = tasks.last().map(|task| task.id).into();
        }
        page
    }

    fn complete(&mut self, at: usize) -> Json {
        self.tasks[at].done = true;
        json!(self.tasks[at])
    }

    fn position(&self, arguments: Json) -> Result<usize, String> {
        let ById { id } = read(arguments)?;
        self.tasks.iter().position(|task| task.id == id).ok_or_else(|| format!("there is no task {id}"))
    }
}

fn read<T: DeserializeOwned>(arguments: Json) -> Result<T, String> {
    serde_json::from_value(arguments).map_err(|error| format!("bad arguments: {error}"))
}
