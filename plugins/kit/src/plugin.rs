//! The trait that a bundled plugin implements, and its adapter to the contract's interfaces.

use std::marker::PhantomData;
use std::sync::Once;

use crate::bindings::exports::ocarina::plugin::{assertion, inspector, manifest, selector, step};
use crate::{Result, Value, Verdict, context};

/// A plugin overrides the methods for the kinds of entry that its manifest provides.
///
/// In every method `name` is the name of the manifest's entry, and `config` is JSON text that the host has
/// already validated against that entry's schema.
pub trait Plugin {
    /// The text of the plugin's `manifest.json`.
    const MANIFEST: &str;

    /// Runs a selector. Returns the selected part as JSON text, or `None` if nothing matches.
    fn select(name: &str, _config: &str, _subject: Value) -> Result<Option<String>> {
        Err(format!("there is no selector `{name}`"))
    }

    /// Runs an assertion. An error means that the check could not be made, not that it failed.
    fn check(name: &str, _config: &str, _subject: Value) -> Result<Verdict> {
        Err(format!("there is no assertion `{name}`"))
    }

    /// Runs a step. Returns its output as JSON text.
    fn run(name: &str, _config: &str) -> Result<String> {
        Err(format!("there is no step `{name}`"))
    }

    /// Looks for errors in a config before the run, such as a broken pattern.
    fn inspect(name: &str, config: &str) -> Result<VariableUses>;
}

/// The variables that a config reads and writes.
#[derive(Default, serde::Serialize)]
pub struct VariableUses {
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

/// Implements the generated `Guest` traits for the plugin `P`. Only [`export!`](crate::export) names it.
pub struct Exports<P>(PhantomData<P>);

impl<P: Plugin> manifest::Guest for Exports<P> {
    fn describe() -> String {
        P::MANIFEST.to_owned()
    }
}

impl<P: Plugin> selector::Guest for Exports<P> {
    fn select(name: String, config: String, subject: Value) -> Result<Option<String>> {
        install_panic_hook();
        P::select(&name, &config, subject)
    }
}

impl<P: Plugin> assertion::Guest for Exports<P> {
    fn check(name: String, config: String, subject: Value) -> Result<Verdict> {
        install_panic_hook();
        P::check(&name, &config, subject)
    }
}

impl<P: Plugin> step::Guest for Exports<P> {
    fn run(name: String, config: String) -> Result<String> {
        install_panic_hook();
        P::run(&name, &config)
    }
}

impl<P: Plugin> inspector::Guest for Exports<P> {
    fn inspect(_kind: String, name: String, config: String) -> Result<String> {
        install_panic_hook();
        serde_json::to_string(&P::inspect(&name, &config)?).map_err(|error| error.to_string())
    }
}

/// Sends panic messages to the host's log. The target `wasm32-unknown-unknown` has no stderr, so a panic
/// would otherwise be a trap without a reason.
fn install_panic_hook() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        std::panic::set_hook(Box::new(|panic| context::log("warn", &panic.to_string())));
    });
}
