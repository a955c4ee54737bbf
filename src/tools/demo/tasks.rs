//! The demo server's task list, and the tools that work on it.

use std::num::NonZeroUsize;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

#[derive(Default)]
pub struct TaskList {
    tasks: Vec<DemoTask>,
    /// The id of the newest task. An id is not used again after its task is deleted.
    last_id: u64,
}

#[derive(Serialize)]
struct DemoTask {
    id: u64,
    title: String,
    tags: Vec<String>,
    done: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum DemoToolError {
    #[error("there is no tool `{0}`")]
    UnknownTool(String),
    #[error("bad arguments: {0}")]
    InvalidArguments(serde_json::Error),
    #[error("a task needs a title")]
    EmptyTitle,
    #[error("there is no task {0}")]
    UnknownTask(u64),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AddTaskArguments {
    title: String,
    #[serde(default)]
    tags: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListTasksArguments {
    done: Option<bool>,
    limit: Option<NonZeroUsize>,
    /// Only tasks with a higher id are listed.
    after: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TaskIdArguments {
    id: u64,
}

impl TaskList {
    /// Runs a tool, and returns its structured output.
    pub fn call(&mut self, tool: &str, arguments: Json) -> Result<Json, DemoToolError> {
        match tool {
            "add_task" => self.add(parse_arguments(arguments)?),
            "list_tasks" => Ok(self.list(&parse_arguments(arguments)?)),
            "get_task" => {
                let index = self.index_of(parse_arguments(arguments)?)?;
                Ok(json!(self.tasks[index]))
            }
            "complete_task" => {
                let index = self.index_of(parse_arguments(arguments)?)?;
                self.tasks[index].done = true;
                Ok(json!(self.tasks[index]))
            }
            "delete_task" => {
                let index = self.index_of(parse_arguments(arguments)?)?;
                Ok(json!(self.tasks.remove(index)))
            }
            _ => Err(DemoToolError::UnknownTool(tool.to_owned())),
        }
    }

    /// The tasks as a Markdown checklist.
    pub fn checklist(&self) -> String {
        let mut text = String::new();
        for task in &self.tasks {
            let mark = if task.done { 'x' } else { ' ' };
            text.push_str(&format!("- [{mark}] {}\n", task.title));
        }
        text
    }

    fn add(&mut self, AddTaskArguments { title, tags }: AddTaskArguments) -> Result<Json, DemoToolError> {
        if title.trim().is_empty() {
            return Err(DemoToolError::EmptyTitle);
        }
        self.last_id += 1;
        self.tasks.push(DemoTask { id: self.last_id, title, tags, done: false });
        Ok(json!(self.tasks.last()))
    }

    /// One page of tasks. If there are more, its `next` is the `after` for the next page.
    fn list(&self, ListTasksArguments { done, limit, after }: &ListTasksArguments) -> Json {
        let is_wanted = |task: &&DemoTask| {
            done.is_none_or(|done| task.done == done) && after.is_none_or(|after| task.id > after)
        };
        let mut wanted = self.tasks.iter().filter(is_wanted);
        let tasks: Vec<&DemoTask> = wanted.by_ref().take(limit.map_or(usize::MAX, usize::from)).collect();
        let mut page = json!({ "tasks": tasks, "count": tasks.len() });
        if wanted.next().is_some() {
            page["next"] = tasks.last().map(|task| task.id).into();
        }
        page
    }

    fn index_of(&self, TaskIdArguments { id }: TaskIdArguments) -> Result<usize, DemoToolError> {
        self.tasks.iter().position(|task| task.id == id).ok_or(DemoToolError::UnknownTask(id))
    }
}

fn parse_arguments<T: DeserializeOwned>(arguments: Json) -> Result<T, DemoToolError> {
    serde_json::from_value(arguments).map_err(DemoToolError::InvalidArguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_with(titles: &[&str]) -> TaskList {
        let mut list = TaskList::default();
        for title in titles {
            list.call("add_task", json!({ "title": title })).unwrap();
        }
        list
    }

    #[test]
    fn tasks_can_be_completed_and_deleted_and_ids_are_not_reused() {
        let mut list = list_with(&["wash", "dry"]);
        list.call("complete_task", json!({ "id": 1 })).unwrap();
        list.call("delete_task", json!({ "id": 2 })).unwrap();
        let added = list.call("add_task", json!({ "title": "fold" })).unwrap();
        assert_eq!(added, json!({ "id": 3, "title": "fold", "tags": [], "done": false }));
        assert_eq!(list.checklist(), "- [x] wash\n- [ ] fold\n");
    }

    #[test]
    fn only_a_page_with_more_after_it_has_next() {
        let mut list = list_with(&["a", "b", "c"]);
        let first = list.call("list_tasks", json!({ "limit": 2 })).unwrap();
        assert_eq!([&first["count"], &first["next"]], [2, 2]);
        let last = list.call("list_tasks", json!({ "limit": 1, "after": 2 })).unwrap();
        assert_eq!(
            last,
            json!({ "tasks": [{ "id": 3, "title": "c", "tags": [], "done": false }], "count": 1 })
        );
    }

    #[test]
    fn each_failure_has_its_own_message() {
        let error = |tool, arguments| TaskList::default().call(tool, arguments).unwrap_err().to_string();
        assert_eq!(error("sing", json!({})), "there is no tool `sing`");
        assert_eq!(error("get_task", json!({})), "bad arguments: missing field `id`");
        assert_eq!(error("get_task", json!({ "id": 7 })), "there is no task 7");
        assert_eq!(error("add_task", json!({ "title": " " })), "a task needs a title");
    }
}
