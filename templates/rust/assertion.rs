pub mod ocarina;

use ocarina::{Plugin, Result, Value, Verdict};

fn provide(plugin: &mut Plugin) {
    plugin.assertion("__WORD__", at_most_words);
}

fn at_most_words(most: usize, subject: &Value) -> Result<Verdict> {
    let words = subject.text.split_whitespace().count();
    Ok(Verdict::new(words <= most, format!("at most {most} words")).got(words))
}
