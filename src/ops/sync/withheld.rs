//! What `sync` leaves uncommitted in the working tree's plan, and why.

use crate::git::Repo;
use crate::history::status::Status;
use crate::history::status::working::{FlagChange, WorkingPlan};
use crate::ops::commit::review::Refusal;
use crate::parse::code;
use crate::parse::plan::Flag;
use crate::util::error::{Error, Result};
use crate::util::text;
use crate::verify::gate;

/// Refusals for what `sync` cannot commit from the working plan: a syntax error, or a cancelled
/// story.
pub fn edits(status: &Status) -> Vec<Refusal> {
    let WorkingPlan { fault, cancelled, .. } = &status.working;
    let broken = fault.iter().map(|fault| Refusal {
        hints: Error::from(fault.clone()).hints,
        ..Refusal::new(format!("the plan in the working tree does not parse: {fault}"))
    });
    let cancellation = (!cancelled.is_empty()).then(|| {
        let (named, ids) = (text::list(cancelled, 8), text::shell_words(cancelled, 20));
        let headline =
            format!("story {} is cancelled in the working tree", text::line(&named, 400));
        let hint = format!(
            "only a person may commit that; \
             to set it aside instead: ralph-git story block {ids} -m 'why'"
        );
        Refusal { hints: vec![hint], stories: cancelled.clone(), ..Refusal::new(headline) }
    });
    broken.chain(cancellation).collect()
}

/// Removes from `flags` the stories that are marked done while their work or their check is still
/// uncommitted. That happens when an agent's commit is refused, or the agent stops early.
/// Committing the flag alone would make the loop move on without the rest.
pub fn flags(repo: &Repo, status: &Status, flags: &mut Vec<FlagChange>) -> Result<Vec<Refusal>> {
    let is_done = |change: &FlagChange| change.flag == Flag::Done;
    let Some(tracked) = status.plan.as_ref().filter(|_| flags.iter().any(is_done)) else {
        return Ok(Vec::new());
    };
    let (state, bookkeeping) = (status.state(), status.bookkeeping());
    let mut files = repo.uncommitted()?;
    files.retain(|path| !bookkeeping.contains(path) && !gate::is_output_log(path));
    let staged = repo.diff(repo.head_tree()?, repo.index().tree()?)?;
    // A refused commit leaves the flag staged with its code.
    let is_half_committed = staged.iter().any(|it| tracked.version.source.has_file(&it.path))
        && staged.iter().any(|it| files.contains(&it.path));
    // A commit that names no story is the likelier work, unless there is program code here.
    let has_other_work =
        state.has_unassigned_work() && !files.iter().any(|path| code::is_program(path));
    let lacks_work = |change: &FlagChange| {
        let (story, record) = tracked.story(change.index);
        is_half_committed || !(files.is_empty() || has_other_work || state.is_backed(story, record))
    };

    let mut withhold = |applies: &dyn Fn(&FlagChange) -> bool, why: &str| {
        let withheld = flags.extract_if(.., |change| is_done(change) && applies(change));
        let stories: Vec<_> = withheld.map(|it| tracked.story(it.index).0.id.clone()).collect();
        let subject = text::shell_word(&format!("feat: {}", stories.first()?));
        let headline = format!("story {} is marked done, but {why}", text::list(&stories, 8));
        let hints = vec![
            format!("commit that with the flag: git add -A && git commit -m {subject}"),
            format!(
                "or clear the flag: ralph-git story reopen {}",
                text::shell_words(&stories, 20)
            ),
        ];
        Some(Refusal { hints, stories, ..Refusal::new(text::line(&headline, 600)) })
    };
    let no_work = format!(
        "its work is not committed, and there are uncommitted changes to {}",
        text::list(&files, 5)
    );
    let refusals = [
        withhold(&lacks_work, &no_work),
        withhold(&|change| change.has_new_check, "its new check is not committed"),
    ];
    Ok(refusals.into_iter().flatten().collect())
}
