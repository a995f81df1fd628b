//! The operations that change a repository: committing, syncing, reverting, installing and so on.
//!
//! Each returns what it did as a value, and `cli` turns that into words. Every commit, whether the
//! user's or ralph-git's own, goes through `commit::review`.

pub mod archive;
pub mod attempts;
pub mod check;
pub mod commit;
pub mod discover;
pub mod hook;
pub mod install;
pub mod journal;
pub mod notes;
pub mod plan_files;
pub mod prove;
pub mod report;
pub mod resume;
pub mod revert;
pub mod runs;
pub mod sync;
pub mod worktree;
