//! Compares a lock file with what the servers offer now, and lists the changes for a terminal.

use serde::Serialize;

use super::LockFile;
use super::word_diff::word_diff;
use crate::contract::compare::compare_contracts;
use crate::report::{BOLD, DIM, RED, YELLOW, one_line};
use crate::schema::{Change, ChangeClass};
use crate::syntax::DEFAULT_SERVER;

/// A change in one server's contract. It serializes as an entry of `ocarina lock --output json`.
#[derive(Debug, PartialEq, Serialize)]
pub struct ServerChange {
    #[serde(flatten)]
    pub change: Change,
    /// The server's key in the rondo.
    pub server: String,
}

impl ServerChange {
    /// Whether the change fails `ocarina lock --check`. Only an addition does not.
    pub fn is_drift(&self) -> bool {
        self.change.class != ChangeClass::New
    }

    fn sort_key(&self) -> (ChangeClass, &str, &[String]) {
        (self.change.class, &self.server, &self.change.path)
    }

    /// Says where the change is and what it is, in one sentence.
    fn sentence(&self) -> String {
        let Self { change, server } = self;
        let path = change.path.join(".");
        let location = if path.is_empty() {
            format!("the server `{server}`")
        } else if server == DEFAULT_SERVER {
            path
        } else {
            format!("{server}: {path}")
        };
        if change.class != ChangeClass::Wording {
            return format!("{location} {}", change.message);
        }
        let before = change.before.as_str().unwrap_or_default();
        let after = change.after.as_str().unwrap_or_default();
        format!("{location} {}: {}", change.message, word_diff(before, after))
    }
}

impl LockFile {
    /// How `live` differs from this lock, sorted by class with the breaking changes first.
    ///
    /// `used_keys` are the keys of the servers that the rondo's steps call.
    pub fn changes_to(&self, live: &Self, used_keys: &[&str]) -> Vec<ServerChange> {
        let mut changes = Vec::new();
        for (key, locked_contract) in &self.servers {
            let Some(live_contract) = live.servers.get(key) else {
                let message = "is in the lock file, and no longer in the rondo";
                changes.push(whole_server_change(key, ChangeClass::Breaking, message));
                continue;
            };
            for change in compare_contracts(locked_contract, live_contract) {
                changes.push(ServerChange { change, server: key.clone() });
            }
        }
        for key in live.servers.keys().filter(|key| !self.servers.contains_key(*key)) {
            // A check must not pass when it has compared nothing of a server that the rondo relies on.
            let is_used = used_keys.contains(&key.as_str());
            let class = if is_used { ChangeClass::Breaking } else { ChangeClass::New };
            changes.push(whole_server_change(key, class, "is not in the lock file"));
        }
        changes.sort_by(|left, right| left.sort_key().cmp(&right.sort_key()));
        changes
    }
}

fn whole_server_change(key: &str, class: ChangeClass, message: &str) -> ServerChange {
    ServerChange { change: Change::new(class, &[], message), server: key.to_owned() }
}

/// Lists sorted changes, one to a line, under a coloured heading for each class.
pub fn changes_text<'a>(changes: impl IntoIterator<Item = &'a ServerChange>) -> String {
    let mut text = String::new();
    let mut current_class = None;
    for server_change in changes {
        let class = server_change.change.class;
        if current_class != Some(class) {
            text += &heading(class);
            current_class = Some(class);
        }
        text += &format!("  {}\n", one_line(&server_change.sentence()));
    }
    text
}

fn heading(class: ChangeClass) -> String {
    let (style, name) = match class {
        ChangeClass::Breaking => (RED, "breaking"),
        ChangeClass::Wording => (YELLOW, "wording"),
        ChangeClass::Compatible => (BOLD, "compatible"),
        ChangeClass::New => (DIM, "new"),
    };
    format!("{style}{name}{style:#}\n")
}
