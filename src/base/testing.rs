//! What the unit tests share.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value as Json;

/// Property tests use a fixed seed, so that a run repeats. `OCARINA_SEED=7` tries other cases.
pub fn proptest_config() -> Config {
    let seed = match std::env::var("OCARINA_SEED") {
        Ok(seed) => seed.parse().expect("OCARINA_SEED is a whole number"),
        Err(_) => 0,
    };
    Config { rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() }
}

/// Any text, with much of what JSON, YAML and templates treat specially.
pub fn any_text() -> impl Strategy<Value = String> {
    prop_oneof![
        "(?s).{0,8}",
        "[a-c0-9 \n]{0,40}",
        r#"[-a1 \t\r\n:#,?&*!|>%@`'"\\\[\]{}.\x{85}\x{a0}\x{2028}\x{feff}]{0,8}"#,
        r"null|~|true|No|0x1F|0o7|007|1e3|-1|\.5|\.inf|<<|---|\.\.\.|2024-01-01|\{\{a\}\}",
    ]
}

/// Any JSON value, up to three levels deep.
pub fn any_json() -> impl Strategy<Value = Json> {
    let scalar = prop_oneof![
        1 => Just(Json::Null),
        1 => any::<bool>().prop_map(Json::from),
        1 => any::<i64>().prop_map(Json::from),
        1 => any::<f64>().prop_map(Json::from),
        6 => any_text().prop_map(Json::from),
    ];
    scalar.prop_recursive(3, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((any_text(), inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}
