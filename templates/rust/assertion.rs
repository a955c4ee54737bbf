pub mod ocarina;

use ocarina::{Plugin, Result, Value, Verdict};

fn provide(plugin: &mut Plugin) {
    plugin.assertion("__WORD__", at_most_words);
}

fn at_most_words(limit: usize, subject: &Value) -> Result<Verdict> {
    let words = subject.text.split_whitespace().count();
    Ok(Verdict::new(words <= limit, format!("at most {limit} words")).got(words))
}
