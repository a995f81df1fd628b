//! `archive`: closes a sprint, by moving or deleting the plan and starting a new progress log.

use jiff::ZonedDateTime;

use crate::git::{Entry, Oid, Repo};
use crate::history::state::TrackedPlan;
use crate::history::status::drift::Drift;
use crate::history::walk::History;
use crate::ops::commit::create;
use crate::ops::commit::create::{Created, NewCommit};
use crate::ops::commit::review::{Actor, Refusal};
use crate::parse::config::ProofMode;
use crate::parse::progress;
use crate::parse::stamp::Action;
use crate::util::error::{Error, Result};
use crate::util::text;

pub struct Archived {
    pub created: Created,
    pub plan: String,
    /// Where the plan and the log went. `None` if they were deleted.
    pub folder: Option<String>,
    /// The ids of the stories that were not finished.
    pub unfinished: Vec<String>,
}

pub fn archive(history: &History, actor: &Actor, delete: bool) -> Result<Archived> {
    let repo = history.repo;
    let (head, status) = create::configured_status(history)?;
    let tracked = status.plan.as_ref().filter(|tracked| !tracked.is_filed).ok_or_else(|| {
        Error::invalid("no plan is committed, so there is no sprint to close")
            .hint("see where things stand: ralph-git status")
    })?;
    if tracked.version.source.is_folder() {
        return Err(Error::invalid(format!(
            "{} has a file for each story, and no sprint to close",
            tracked.path
        ))
        .hint("to file the finished ones away: backlog cleanup"));
    }
    // Once the plan is filed away, nothing would check these stories any more.
    let may_reopen = |drift: &&Drift| match drift {
        Drift::ProofDue { .. } => status.config.proof == ProofMode::Require,
        other => matches!(other, Drift::GateDue { .. } | Drift::Undone { .. }),
    };
    if let Some(drift) = status.drift.iter().find(may_reopen) {
        return Err(Error::refused(format!("{drift}, so the sprint was not closed"))
            .hint("check that story first: ralph-git sync"));
    }
    let tree = repo.tree_of(Some(head))?;
    let folder = if delete { None } else { Some(free_folder(repo, tree, tracked)?) };
    let log = status.log();

    let mut edits = vec![(tracked.path.clone(), None)];
    for path in [tracked.path.as_str()].into_iter().chain(log.map(|log| log.0)) {
        let name = text::last_name(path);
        if let Some(folder) = &folder {
            edits.push((format!("{folder}/{name}"), repo.entry(tree, path)?));
        }
    }
    if let Some((path, blob)) = log {
        let fresh = repo.write_blob(&progress::for_next_sprint(&repo.blob(blob)?))?;
        edits.push((path.to_owned(), Some(Entry::file(fresh))));
    }
    let tree = repo.edit_tree(tree, edits.iter().map(|(path, entry)| (path.as_str(), *entry)))?;

    let outcome =
        folder.as_ref().map_or("are deleted".into(), |folder| format!("move to {folder}"));
    let total = text::count(tracked.plan.total(), "story");
    let message = format!(
        "chore: close the sprint\n\n{} of {total} done. The plan and the log {outcome}.\n",
        tracked.plan.done()
    );
    let created = NewCommit::new(Action::Archive, head, tree, message).commit(history, actor)?;
    let unfinished: Vec<_> = status.unfinished().map(|story| story.id.clone()).collect();
    let refused = |mut refusal: Refusal| {
        // The rule's own hint is to undo the change, but nothing has been changed yet.
        if refusal.stories.iter().any(|id| unfinished.contains(id)) {
            refusal.hints = vec![
                "finish those stories first; to see them: ralph-git status".into(),
                "or a person closes the sprint from their own terminal: ralph-git archive".into(),
            ];
        }
        let mut error = refusal.into_error("archive");
        error.message += "\nNothing was changed.";
        error
    };
    Ok(Archived {
        created: created.map_err(refused)?,
        plan: tracked.path.clone(),
        folder,
        unfinished,
    })
}

/// `archive/DATE-TOPIC` beside the plan, numbered if that is taken.
fn free_folder(repo: &Repo, tree: Oid, tracked: &TrackedPlan) -> Result<String> {
    let parent =
        tracked.path.rsplit_once('/').map(|(folder, _)| format!("{folder}/")).unwrap_or_default();
    let topic = text::last_name(tracked.plan.branch.as_deref().unwrap_or_default());
    let words =
        topic.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(8);
    let topic: String = words.map(|word| format!("-{word:.24}")).collect();
    let wanted = format!("{parent}archive/{}{topic}", ZonedDateTime::now().strftime("%Y-%m-%d"));
    let (mut folder, mut number) = (wanted.clone(), 1);
    while repo.entry(tree, &folder)?.is_some() {
        number += 1;
        folder = format!("{wanted}-{number}");
    }
    Ok(folder)
}
