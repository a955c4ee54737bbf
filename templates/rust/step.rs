pub mod ocarina;

use ocarina::{Plugin, Result};

fn provide(plugin: &mut Plugin) {
    plugin.step("__WORD__", greet);
}

fn greet(name: String) -> Result<String> {
    if name.is_empty() {
        return Err("there is nobody to greet".into());
    }
    Ok(format!("Hello, {name}!"))
}
