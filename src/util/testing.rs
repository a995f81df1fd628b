//! What the library's own tests share.

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, so that a failure is never luck.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5241_4c50),
        failure_persistence: None,
        ..Config::default()
    }
}
