//! `--update` either rejects a valid rondo, or gives a valid one with as many steps.

#![cfg_attr(fuzzing, no_main)]

use ocarina::fuzzing::{Action, Value, with_results};
use ocarina_fuzz::{fuzz_bytes, read_rondo};

fuzz_bytes!(check);

fn check(content: &[u8]) {
    let (Some(rondo), diagnostics) = read_rondo(content) else { return };
    if !diagnostics.is_empty() {
        return;
    }
    let Some(source) = &rondo.source else { return };
    let result = Value::parse(r#"[{"type": "text", "text": "one: 1\n# two\n"}]"#).unwrap();
    let calls = rondo.steps.iter().filter(|step| matches!(step.action, Action::Call(_)));
    let results = calls.map(|step| (step.span.start, result.clone())).collect();
    if let Ok(text) = with_results(source, &results) {
        let (updated, diagnostics) = read_rondo(&source.encode(&text));
        assert!(diagnostics.is_empty(), "{}", diagnostics[0].message);
        assert_eq!(updated.unwrap().steps.len(), rondo.steps.len());
    }
}
