//! `--update` either refuses a rondo or gives a sound one with the same steps.

#![no_main]

use ocarina_fuzz::read_rondo;
use ocarina_fuzz::rondo::{Action, with_results};
use ocarina_fuzz::value::Value;

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    let (Some(rondo), mistakes) = read_rondo(content) else { return };
    let Some(source) = rondo.source.as_ref().filter(|_| mistakes.is_empty()) else { return };
    let result = Value::parse(r#"[{"type": "text", "text": "one: 1\n# two\n"}]"#).unwrap();
    let calls = rondo.steps.iter().filter(|step| matches!(step.action, Action::Call(_)));
    if let Ok(text) = with_results(source, &calls.map(|step| (step.span.start, result.clone())).collect()) {
        let (updated, mistakes) = read_rondo(&source.encode(&text));
        assert!(mistakes.is_empty(), "{}", mistakes[0].message);
        assert_eq!(updated.unwrap().steps.len(), rondo.steps.len());
    }
});
