//! What the bundled plugins share: the bindings, and one trait in place of five interfaces.

mod memo;
mod plugin;
mod wording;

pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "full-plugin",
        pub_export_macro: true,
        default_bindings_module: "kit::bindings",
    });
}

pub use bindings::exports::ocarina::plugin::assertion::Verdict;
pub use bindings::ocarina::plugin::types::Value;
pub use bindings::ocarina::plugin::{context, runner};
pub use memo::Memo;
pub use plugin::{Exports, Plugin, Uses};
pub use wording::{brief, quote};

/// An error is a sentence for the rondo's author.
pub type Result<T> = std::result::Result<T, String>;

pub fn decode<'a, T: serde::Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| format!("cannot read {}: {error}", brief(json)))
}

/// One fact about the step's call, or `None` where there is no such fact.
pub fn response(field: &str) -> Result<Option<serde_json::Value>> {
    context::response(field).as_deref().map(decode).transpose()
}

impl Verdict {
    pub fn new(passed: bool, expected: impl Into<String>) -> Self {
        Self { passed, expected: expected.into(), actual: None, details: None }
    }

    pub fn got(self, actual: impl Into<String>) -> Self {
        Self { actual: Some(actual.into()), ..self }
    }

    pub fn with_notes(self, mut notes: Vec<String>) -> Self {
        const MOST_NOTES: usize = 10;
        if notes.len() > MOST_NOTES {
            let left_out = notes.drain(MOST_NOTES..).count();
            notes.push(format!("and {left_out} more"));
        }
        let details = (!notes.is_empty()).then(|| serde_json::json!({ "notes": notes }).to_string());
        Self { details, ..self }
    }
}

/// Makes a [`Plugin`] the component's exports.
#[macro_export]
macro_rules! export {
    ($plugin:ty) => {
        #[cfg(target_family = "wasm")]
        type Exports = $crate::Exports<$plugin>;
        #[cfg(target_family = "wasm")]
        $crate::bindings::export!(Exports);
    };
}
