//! Whether a merge adds anything of its own.

use crate::git::Change;
use crate::history::state::Step;
use crate::parse::plan::three_way;
use crate::util::error::Result;

/// True of a merge such as GitHub makes. A file that both sides edited differs from every parent,
/// but adds nothing if it is what merging the two sides' lines gives.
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
        let blobs = [repo.file_id(fork, path)?, change.old_blob(), repo.file_id(theirs, path)?];
        let [Some(base), Some(ours), Some(theirs)] =
            [repo.text(blobs[0])?, repo.text(blobs[1])?, repo.text(blobs[2])?]
        else {
            return Ok(false);
        };
        let [base, ours, theirs] =
            [&base, &ours, &theirs].map(|it| Vec::from_iter(it.split_inclusive('\n')));
        let merged = three_way::merge(&base, &ours, &theirs, |_| false).map(|it| it.concat());
        // A file with the same text differs in its mode.
        if merged.is_none()
            || merged != repo.text(change.new_blob())?
            || change.old_blob() == change.new_blob()
        {
            return Ok(false);
        }
    }
    Ok(true)
}
