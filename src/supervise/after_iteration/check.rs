//! The only place where the check changes files or moves the branch, and the record that it keeps.

use std::collections::BTreeMap;

use super::Checked;
use crate::git::skip_worktree::with_hidden_edits;
use crate::git::{Entry, Identity, Oid, Repo};
use crate::history::walk::History;
use crate::ops::commit::create;
use crate::ops::commit::review::{Actor, Refusal};
use crate::ops::journal::{Event, Extras, Journal};
use crate::ops::worktree::{reset_index, working_tree, write_files};
use crate::supervise::run_dir::IterationStart;
use crate::util::error::{Exit, Result};
use crate::util::text;

pub struct IterationCheck<'a> {
    pub repo: &'a Repo,
    pub history: &'a History<'a>,
    pub actor: &'a Actor,
    pub author: Option<&'a Identity>,
    pub start: &'a IterationStart,
    pub checked: Checked,
    /// Each file that was taken back, as the agent left it.
    rolled_back: BTreeMap<String, Option<Entry>>,
}

impl<'a> IterationCheck<'a> {
    pub fn new(
        history: &'a History<'a>,
        actor: &'a Actor,
        author: Option<&'a Identity>,
        start: &'a IterationStart,
    ) -> Self {
        let (checked, rolled_back) = Default::default();
        Self { repo: history.repo, history, actor, author, start, checked, rolled_back }
    }

    pub fn head(&self) -> Result<Oid> {
        create::prepare_head(self.repo)
    }

    /// Tells the user and the next context what was done, and why.
    pub fn explain(&mut self, action: &str, why: Refusal) {
        self.checked
            .rejections
            .push(Refusal { headline: format!("{action}: {}", why.headline), ..why });
    }

    /// Takes the working files from `working` to `wanted`, after a snapshot, for `undo` to put back.
    pub fn roll_back_files(&mut self, working: Oid, wanted: Oid) -> Result<()> {
        self.checked.has_rolled_back = true;
        let on_disk = with_hidden_edits(self.repo, working, wanted)?;
        let snapshot = self.snapshot(on_disk, "before run took work back")?;
        self.tell_of_hidden_edits(working, on_disk, snapshot)?;
        for change in self.repo.diff(on_disk, wanted)? {
            self.rolled_back.entry(change.path).or_insert(change.old);
        }
        write_files(self.repo, on_disk, wanted)
    }

    /// Gives the working files what a commit of them has gained, such as an entry in the log.
    pub fn update_files_to(&mut self, working: Oid, committed: Oid) -> Result<()> {
        let on_disk = with_hidden_edits(self.repo, working, committed)?;
        if on_disk != working {
            let snapshot = self.snapshot(on_disk, "before run added to the log")?;
            self.tell_of_hidden_edits(working, on_disk, snapshot)?;
        }
        write_files(self.repo, on_disk, committed)
    }

    fn tell_of_hidden_edits(&mut self, working: Oid, on_disk: Oid, snapshot: u64) -> Result<()> {
        let edits = self.repo.diff(working, on_disk)?;
        if !edits.is_empty() {
            self.checked.actions.push(format!(
                "replaced the edits to {}, which git was told not to look at; \
                 to have them again: ralph-git journal restore {snapshot}",
                text::list(edits.iter().map(|edit| &edit.path), 5)
            ));
        }
        Ok(())
    }

    /// Moves the branch on to a commit of `run`'s, whose files are in the working tree already.
    pub fn land(&self, commit: Oid) -> Result<()> {
        let commit = self.repo.commit(commit)?;
        reset_index(self.repo, commit.tree)?;
        let reason = format!("ralph-git run: {}", commit.subject());
        self.repo.move_ref("HEAD", commit.first_parent(), commit.id, &reason)
    }

    /// Runs `gates`, which judge `tree`. Where a private checkout cannot serve, as with an
    /// editable install, the working tree holds `tree` for that long.
    pub fn wherever_possible<T>(&self, tree: Oid, gates: impl Fn() -> Result<T>) -> Result<T> {
        match gates() {
            Err(error) if error.exit == Exit::Refused => {}
            outcome => return outcome,
        }
        let working = with_hidden_edits(self.repo, working_tree(self.repo)?, tree)?;
        self.snapshot(working, "before run set it aside to gate a commit")?;
        write_files(self.repo, working, tree)?;
        let outcome = gates();
        write_files(self.repo, tree, working).and(outcome)
    }

    fn snapshot(&self, working: Oid, when: &str) -> Result<u64> {
        let summary = format!("the working tree {when}");
        Journal::of(self.repo).record(Event::Snapshot, &summary, "", working)
    }

    /// Puts the setbacks on record as one refusal, which the next briefing shows.
    pub fn finish(self) -> Result<Checked> {
        let rejections = &self.checked.rejections;
        if rejections.is_empty() {
            return Ok(self.checked);
        }
        let headlines: Vec<_> = rejections.iter().map(|rejection| &*rejection.headline).collect();
        let mut detail: Vec<_> =
            rejections.iter().map(Refusal::account).filter(|text| !text.is_empty()).collect();
        detail.dedup();
        let files = self.rolled_back.iter().map(|(path, entry)| (path.as_str(), *entry));
        let attempt = self.repo.edit_tree(working_tree(self.repo)?, files)?;
        let paths: Vec<_> = self.rolled_back.into_keys().collect();
        let extras = Extras { is_undoable: !paths.is_empty(), paths, ..Extras::default() };
        Journal::of(self.repo).append(
            Event::Refusal,
            &headlines.join("; "),
            &detail.join("\n"),
            attempt,
            &extras,
        )?;
        Ok(self.checked)
    }
}
