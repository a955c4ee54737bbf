//! The assertion `schema`: an inline JSON Schema, or the tool's own `outputSchema`.

mod keywords;

use std::rc::Rc;

use jsonschema::Validator;
use kit::{Memo, Plugin, Result, Uses, Value, Verdict, brief, decode, response};
use serde_json::Value as Json;

const OUTPUT: &str = r#""output""#;

pub struct Schema;

kit::export!(Schema);

thread_local! {
    static COMPILED: Memo<Validator> = Memo::default();
}

impl Plugin for Schema {
    const MANIFEST: &str = include_str!("../manifest.json");

    fn check(_name: &str, config: &str, subject: Value) -> Result<Verdict> {
        if config != OUTPUT {
            // A config with a template in it was not final when it was inspected.
            keywords::refuse_mistakes(&decode(config)?)?;
            return hold(&decode(&subject.json)?, config, "a value that fits the schema");
        }
        let tool = response("tool")?.ok_or("`schema: output` needs a `tool:` step")?;
        let schema = tool.get("outputSchema").ok_or("the tool declares no `outputSchema`")?;
        let expected = "structured content that fits the tool's `outputSchema`";
        match response("result")?.as_ref().and_then(|result| result.get("structuredContent")) {
            Some(structured) => hold(structured, &schema.to_string(), expected),
            None => Ok(Verdict::new(false, expected).got("a result without any")),
        }
    }

    fn inspect(_name: &str, config: &str) -> Result<Uses> {
        if config != OUTPUT {
            keywords::refuse_mistakes(&decode(config)?)?;
            compile(config)?;
        }
        Ok(Uses::default())
    }
}

fn hold(instance: &Json, schema: &str, expected: &str) -> Result<Verdict> {
    let validator = compile(schema)?;
    let describe = |error: jsonschema::ValidationError| {
        let path = error.instance_path().as_str().replace('/', ".");
        let value = brief(&error.instance().to_string());
        format!("{}: {}", if path.is_empty() { "." } else { &path }, error.masked_with(value))
    };
    let faults: Vec<String> = validator.iter_errors(instance).map(describe).collect();
    Ok(Verdict::new(faults.is_empty(), expected).got(brief(&instance.to_string())).with_notes(faults))
}

fn compile(schema: &str) -> Result<Rc<Validator>> {
    COMPILED.with(|compiled| {
        compiled.get(schema, |schema| {
            // Newer drafts only annotate with `format`, which here would be a check of nothing.
            let options = jsonschema::options().should_validate_formats(true);
            options.build(&decode(schema)?).map_err(|error| format!("broken schema: {error}"))
        })
    })
}

/// jsonschema asks for randomness to seed its hash tables. This target has none, and fixed
/// seeds make a check repeat.
#[cfg(target_family = "wasm")]
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    destination: *mut u8,
    length: usize,
) -> std::result::Result<(), getrandom::Error> {
    for offset in 0..length {
        // SAFETY: getrandom passes a buffer of `length` writable bytes.
        unsafe { destination.add(offset).write((offset as u8).wrapping_mul(167).wrapping_add(13)) };
    }
    Ok(())
}
