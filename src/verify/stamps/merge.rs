//! Whether a merge adds anything of its own.

use similar::{ChangeTag, TextDiff};

use crate::git::{Change, Oid};
use crate::history::state::Step;
use crate::util::error::Result;

/// True of a merge such as GitHub makes. A file that both sides edited differs from every parent,
/// but adds nothing if the merge changes only the lines that the other side changed.
pub fn adds_nothing(step: &Step) -> Result<bool> {
    if step.plans.iter().any(|change| change.flips().next().is_some()) {
        return Ok(false);
    }
    if step.code().next().is_none() {
        return Ok(true);
    }
    let repo = step.repo;
    let &[ours, theirs] = &step.commit.parents[..] else { return Ok(false) };
    let Some(fork) = repo.merge_base(ours, theirs)? else { return Ok(false) };
    let (fork, theirs) = (repo.commit(fork)?.tree, repo.commit(theirs)?.tree);
    for change @ Change { path, .. } in step.code() {
        let merged = edits(step, change.old_blob(), change.new_blob())?;
        let brought = edits(step, repo.file_id(fork, path)?, repo.file_id(theirs, path)?)?;
        if merged.as_ref().is_none_or(Vec::is_empty) || merged != brought {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The lines removed and added, in order. `None` for a file that is not compared by line.
fn edits(
    step: &Step,
    old: Option<Oid>,
    new: Option<Oid>,
) -> Result<Option<Vec<(ChangeTag, String)>>> {
    let (Some(old), Some(new)) = (step.repo.text(old)?, step.repo.text(new)?) else {
        return Ok(None);
    };
    let diff = TextDiff::from_lines(&old, &new);
    let edits = diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal);
    Ok(Some(edits.map(|line| (line.tag(), line.value().to_owned())).collect()))
}
