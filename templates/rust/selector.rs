pub mod ocarina;

use ocarina::{Plugin, Result, Value};

fn provide(plugin: &mut Plugin) {
    plugin.selector("__WORD__", word_at);
}

/// `None` means that nothing matched.
fn word_at(position: usize, subject: &Value) -> Result<Option<String>> {
    Ok(subject.text.split_whitespace().nth(position).map(str::to_owned))
}
