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
    let text_at = |commit, path| repo.text(repo.file_id(repo.commit(commit)?.tree, path)?);
    for change @ Change { path, .. } in step.code() {
        let sides = text_at(fork, path)?.zip(text_at(theirs, path)?).zip(repo.texts(change)?);
        // A file with the same text has changed its mode.
        let is_merged = sides.is_some_and(|((base, brought), (old, new))| {
            old != new && merge_lines([&base, &old, &brought]) == Some(new)
        });
        if !is_merged {
            return Ok(false);
        }
    }
    Ok(true)
}

fn merge_lines(versions: [&str; 3]) -> Option<String> {
    let [base, ours, theirs] = versions.map(|text| Vec::from_iter(text.split_inclusive('\n')));
    three_way::merge(&base, &ours, &theirs, |_| false).map(|lines| lines.concat())
}
