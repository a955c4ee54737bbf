use std::marker::PhantomData;
use std::sync::Once;

use crate::bindings::exports::ocarina::plugin::{assertion, inspector, manifest, selector, step};
use crate::{Result, Value, Verdict, context};

/// Configs arrive as JSON text that the host has already held to the manifest's schema.
pub trait Plugin {
    const MANIFEST: &str;

    fn select(name: &str, _config: &str, _subject: Value) -> Result<Option<String>> {
        Err(format!("there is no selector `{name}`"))
    }

    fn check(name: &str, _config: &str, _subject: Value) -> Result<Verdict> {
        Err(format!("there is no assertion `{name}`"))
    }

    fn run(name: &str, _config: &str) -> Result<String> {
        Err(format!("there is no step `{name}`"))
    }

    fn inspect(name: &str, config: &str) -> Result<Uses>;
}

/// The variables that a config touches.
#[derive(Default, serde::Serialize)]
pub struct Uses {
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

pub struct Exports<P>(PhantomData<P>);

impl<P: Plugin> manifest::Guest for Exports<P> {
    fn describe() -> String {
        P::MANIFEST.to_owned()
    }
}

impl<P: Plugin> selector::Guest for Exports<P> {
    fn select(name: String, config: String, subject: Value) -> Result<Option<String>> {
        report_panics();
        P::select(&name, &config, subject)
    }
}

impl<P: Plugin> assertion::Guest for Exports<P> {
    fn check(name: String, config: String, subject: Value) -> Result<Verdict> {
        report_panics();
        P::check(&name, &config, subject)
    }
}

impl<P: Plugin> step::Guest for Exports<P> {
    fn run(name: String, config: String) -> Result<String> {
        report_panics();
        P::run(&name, &config)
    }
}

impl<P: Plugin> inspector::Guest for Exports<P> {
    fn inspect(_kind: String, name: String, config: String) -> Result<String> {
        report_panics();
        serde_json::to_string(&P::inspect(&name, &config)?).map_err(|error| error.to_string())
    }
}

/// This target has no stderr, so a panic would otherwise be a trap without a reason.
fn report_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        std::panic::set_hook(Box::new(|panic| context::log("warn", &panic.to_string())));
    });
}
