//! Reading a repository's history. Nothing here changes the repository or runs a gate.
//!
//! `state` works out what is true at each commit, `rules` looks for problems in each commit's
//! change, and `walk` drives both from the first commit to the last. `status` and `audit` sum up
//! the result. A new rule goes in `rules/`.

pub mod audit;
pub mod rules;
pub mod state;
pub mod status;
pub mod walk;
