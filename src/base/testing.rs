//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// Property tests use a fixed seed, so that a run repeats. `OCARINA_SEED=7` tries other cases.
pub fn proptest_config() -> Config {
    let seed = match std::env::var("OCARINA_SEED") {
        Ok(seed) => seed.parse().expect("OCARINA_SEED is a whole number"),
        Err(_) => 0,
    };
    Config { rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() }
}
