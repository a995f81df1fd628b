//! Stopping a gate that starts the gates again.

use std::process::Command;
use std::sync::LazyLock;

use crate::git::{Digest, Repo};
use crate::util::error::{Error, Result};
use crate::util::process;

/// Lists a hash for each repository whose gate this process runs under, outermost first.
const VARIABLE: &str = "RALPH_GIT_IN_GATE";

/// A gate may test a project that has gates of its own. A gate that keeps cloning itself may not.
const DEPTH_LIMIT: usize = 4;

/// Finding it takes a look at every ancestor process, so that is done once.
static OUTER: LazyLock<String> =
    LazyLock::new(|| process::inherited_variable(VARIABLE).unwrap_or_default());

/// Fails if one of this repository's gates started this process.
pub fn require_outside_gates(repo: &Repo) -> Result<()> {
    if !OUTER.contains(&hash(repo)) && OUTER.split_whitespace().count() < DEPTH_LIMIT {
        return Ok(());
    }
    Err(Error::invalid(
        "a gate started this command, which would start the gates again without end",
    )
    .hint("take `ralph-git check` or `git commit` out of the gate's command and its scripts")
    .hint("a test that needs to commit must do so in a scratch repository"))
}

/// Tells `command` and its descendants that they run under a gate of `repo`.
pub(super) fn mark(repo: &Repo, command: &mut Command) {
    command.env(VARIABLE, format!("{} {}", *OUTER, hash(repo)));
}

/// The same in every worktree and private checkout of a repository.
fn hash(repo: &Repo) -> String {
    format!("{:.16}", Digest::default().add(repo.common_dir().as_os_str().as_encoded_bytes()).hex())
}
