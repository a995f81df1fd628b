//! What a revert really takes back. A message can name any commit, or one that does not exist.

use crate::git::Change;
use crate::history::state::Step;

/// What the commits that this one claims to revert did to the file at `path`.
pub fn undone_in(step: &Step, path: &str) -> Vec<Change> {
    let commits = step.reverts.iter().filter_map(|&id| step.repo.commit(id).ok());
    let changes = commits.filter_map(|commit| step.repo.changes_in(&commit).ok()).flatten();
    changes.filter(|change| change.path == path).collect()
}
