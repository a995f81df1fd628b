//! What `sync` leaves uncommitted in the working tree's plan, and why.

use std::collections::BTreeMap;

use crate::git::Repo;
use crate::history::status::Status;
use crate::history::status::working::{FlagChange, WorkingPlan};
use crate::ops::commit::review::Refusal;
use crate::parse::code;
use crate::parse::plan::{Flag, Story};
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
    let Some(tracked) = &status.plan else { return Ok(Vec::new()) };
    if flags.iter().all(|change| change.flag != Flag::Done) {
        return Ok(Vec::new());
    }
    let bookkeeping = status.bookkeeping();
    let mut files = repo.uncommitted()?;
    files.retain(|path| !bookkeeping.contains(path) && !gate::is_output_log(path));
    let may_be_work = !files.is_empty() && !has_likelier_work(repo, status, &files)?;
    let staged = repo.diff(repo.head_tree()?, repo.index().tree()?)?;
    let is_staged_with_code = staged.iter().any(|it| tracked.version.source.has_file(&it.path))
        && staged.iter().any(|it| files.contains(&it.path));

    let files = text::list(&files, 5);
    let mut withheld = BTreeMap::<String, Vec<&Story>>::new();
    flags.retain(|change| {
        let (story, record) = tracked.story(change.index);
        let why = if change.flag != Flag::Done {
            return true;
        } else if may_be_work && !status.state().is_backed(story, record) {
            format!("its work is not committed, and there are uncommitted changes to {files}")
        } else if is_staged_with_code {
            format!("that is staged with changes to {files}, as after a refused commit")
        } else if change.has_new_check {
            "its new check is not committed".into()
        } else {
            return true;
        };
        withheld.entry(why).or_default().push(story);
        false
    });
    Ok(withheld.into_iter().map(|(why, stories)| refusal(&stories, &why)).collect())
}

/// Whether the last commit, which names no story, is more likely a story's work than `files` are.
fn has_likelier_work(repo: &Repo, status: &Status, files: &[String]) -> Result<bool> {
    let Some(commit) = status.state().unassigned_work() else { return Ok(false) };
    let changes = repo.changes_in(&repo.commit(commit)?)?;
    Ok(changes.iter().any(|change| code::is_program(&change.path))
        || !files.iter().any(|path| code::is_program(path)))
}

fn refusal(stories: &[&Story], why: &str) -> Refusal {
    let names = Vec::from_iter(stories.iter().take(20).map(|story| story.name_in_messages()));
    let stories = Vec::from_iter(stories.iter().map(|story| story.id.clone()));
    let headline = format!("story {} is marked done, but {why}", text::list(&stories, 8));
    let subject = text::shell_word(&format!("feat: {}", names.join(", ")));
    let hints = vec![
        format!("commit that with the flag: git add -A && git commit -m {subject}"),
        format!("or clear the flag: ralph-git story reopen {}", text::shell_words(&stories, 20)),
    ];
    Refusal { hints, stories, ..Refusal::new(text::line(&headline, 600)) }
}
