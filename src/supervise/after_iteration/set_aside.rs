//! Sets aside a story that keeps failing: saves its uncommitted work, clears that away, and blocks
//! the story. Work that was committed has passed the gates, so it stays.

use jiff::ZonedDateTime;

use super::check::IterationCheck;
use crate::git::skip_worktree::with_hidden_edits;
use crate::git::{Change, Oid};
use crate::history::status::Status;
use crate::history::walk::History;
use crate::ops::commit::create::NewCommit;
use crate::ops::commit::review::Actor;
use crate::ops::journal::{Attempts, Event, Extras, Journal, Labels};
use crate::ops::worktree::working_tree;
use crate::parse::plan::{Edit, Flag, Story};
use crate::parse::progress::Entry;
use crate::parse::stamp::Action;
use crate::supervise::run_dir::IterationStart;
use crate::util::error::{Error, Result};
use crate::util::text;

pub struct FailingStory<'a> {
    pub story: &'a Story,
    /// Why it is blocked, for the plan and the log.
    pub reason: String,
    /// A person's uncommitted changes, which must be there afterwards.
    pub personal: &'a [Change],
}

pub struct SetAsideWork {
    /// The journal record that has the files.
    pub snapshot: u64,
    pub files: Vec<String>,
    /// Whatever else had to be done, one line for each action.
    pub actions: Vec<String>,
}

pub fn set_aside(
    history: &History,
    actor: &Actor,
    start: &IterationStart,
    failing: &FailingStory,
) -> Result<SetAsideWork> {
    let mut check = IterationCheck::new(history, actor, None, start)?;
    let (repo, status) = (history.repo, Status::at_head(history)?);
    let working = working_tree(repo)?;
    let wanted = check.without_attempt(&status, working, failing.personal)?;
    let cleared = repo.diff(wanted, with_hidden_edits(repo, working, wanted)?)?;
    let snapshot = check.save_attempt(failing.story, &cleared)?;
    if !cleared.is_empty() {
        check.roll_back_and_unstage(working, wanted)?;
    }
    if failing.story.flag != Flag::Blocked {
        check.block(&status, failing)?;
    }
    let files = cleared.into_iter().map(|change| change.path).collect();
    Ok(SetAsideWork { snapshot, files, actions: check.checked.actions })
}

impl IterationCheck<'_> {
    /// HEAD's tree, with the notes and the new stories in `working`, and with a person's changes.
    fn without_attempt(&self, status: &Status, working: Oid, personal: &[Change]) -> Result<Oid> {
        let (repo, committed) = (self.repo, self.repo.tree_of(Some(self.head()?))?);
        let bookkeeping = status.bookkeeping();
        let mut kept = repo.diff(committed, working)?;
        kept.retain(|change| bookkeeping.contains(&change.path));
        kept.extend(personal.iter().filter(|change| !bookkeeping.contains(&change.path)).cloned());
        repo.edit_tree(committed, kept.iter().map(|change| (&*change.path, change.new)))
    }

    /// Saves only the cleared files, so that restoring them does not undo the block.
    fn save_attempt(&self, story: &Story, cleared: &[Change]) -> Result<u64> {
        let (journal, committed) = (Journal::of(self.repo), self.repo.tree_of(Some(self.head()?))?);
        let files = cleared.iter().map(|change| (&*change.path, change.new));
        let attempts = vec![Attempts::none(story)];
        let labels = Labels { attempts, is_set_aside: true, ..Labels::default() };
        journal.append(
            Event::Snapshot,
            &format!("the work on story {} when it was set aside", story.id),
            "",
            self.repo.edit_tree(committed, files)?,
            &Extras { labels, ..Extras::default() },
        )
    }

    fn block(
        &self,
        status: &Status,
        FailingStory { story, reason, .. }: &FailingStory,
    ) -> Result<()> {
        let tracked = status.plan.as_ref().ok_or_else(|| Error::invalid("the plan is gone"))?;
        let head = self.head()?;
        let subject = text::line(&format!("chore: set story {} aside", story.id), 100);
        let message = format!("{subject}\n\n{reason}\n");
        let mut new_commit =
            NewCommit::new(Action::Run, head, self.repo.tree_of(Some(head))?, message);
        new_commit.edits.edit(tracked, Edit::Block(tracked.plan.find(&story.id)?, reason.clone()));
        if let Some((log, _)) = status.log() {
            let lines = vec![reason.clone()];
            new_commit.edits.adopt_log(log);
            new_commit
                .edits
                .log(log, Entry { lines, ..Entry::blocked(story, ZonedDateTime::now()) });
        }
        let created =
            NewCommit { trusts_cache: false, ..new_commit }.commit(self.history, self.actor)?;
        created.map(drop).map_err(|why| why.into_error(&format!("blocking story {} was", story.id)))
    }
}
