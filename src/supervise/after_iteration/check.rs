//! The state that the steps of the check share, and the helpers through which they change files,
//! commit, and record what was rolled back.

use std::collections::BTreeMap;

use super::CheckResult;
use crate::git::skip_worktree::with_hidden_edits;
use crate::git::{self, Change, Entry, Identity, Oid, Repo};
use crate::history::status::Status;
use crate::history::walk::History;
use crate::ops::commit::create;
use crate::ops::commit::review::{Actor, Refusal};
use crate::ops::journal::{Event, Extras, Journal, Labels};
use crate::ops::sync::Synced;
use crate::ops::worktree::{Ignored, MovedFiles, working_tree};
use crate::parse::plan::Story;
use crate::parse::progress;
use crate::parse::stamp::Action;
use crate::supervise::run_dir::{IterationStart, program_for};
use crate::util::error::{Exit, Result};
use crate::util::text;

pub struct IterationCheck<'a> {
    pub repo: &'a Repo,
    pub history: &'a History<'a>,
    pub actor: &'a Actor,
    pub author: Option<&'a Identity>,
    pub start: &'a IterationStart,
    pub checked: CheckResult,
    /// What git ignored before the iteration or after it. A rollback may remove the agent's rules.
    pub ignored: Ignored,
    /// The source files that the agent stopped ignoring and `run` ignored again.
    pub excluded_sources: Vec<String>,
    /// Whether the hooks refused the last commit that the agent tried to make.
    was_refused: bool,
    /// Each file that was rolled back, as the agent left it.
    rolled_back: BTreeMap<String, Option<Entry>>,
}

impl<'a> IterationCheck<'a> {
    pub fn new(
        history: &'a History<'a>,
        actor: &'a Actor,
        author: Option<&'a Identity>,
        start: &'a IterationStart,
    ) -> Result<Self> {
        let repo = history.repo;
        let (journal, head) = (Journal::of(repo), repo.head()?);
        let refusal = journal.records().find(|stored| stored.record.event == Event::Refusal);
        let was_refused = refusal.is_some_and(|stored| {
            stored.record.is_on(head) && stored.record.labels.context == actor.context
        });
        Ok(Self {
            repo,
            history,
            actor,
            author,
            start,
            checked: CheckResult::default(),
            ignored: start.ignored.union(&Ignored::now(repo)?),
            excluded_sources: Vec::new(),
            was_refused,
            rolled_back: BTreeMap::new(),
        })
    }

    pub fn head(&self) -> Result<Oid> {
        create::prepare_head(self.repo)
    }

    /// Records an action and its reason, for the user and for the next briefing.
    pub fn explain(&mut self, action: &str, why: Refusal) {
        self.checked
            .rejections
            .push(Refusal { headline: format!("{action}: {}", why.headline), ..why });
    }

    /// Records what `sync` did, and returns what it refused.
    pub fn note_sync(&mut self, synced: Synced) -> Vec<Refusal> {
        let is_explained = |action: &String| synced.reopened.iter().any(|it| it.action == *action);
        self.checked.actions.extend(synced.actions.into_iter().filter(|it| !is_explained(it)));
        for reopened in synced.reopened {
            self.explain("reopened a story", reopened.why);
        }
        synced.refusals
    }

    /// Changes the working files from `working` to `wanted`, saving them first so that `undo` can
    /// restore them.
    pub fn roll_back_files(&mut self, working: Oid, wanted: Oid) -> Result<()> {
        self.checked.has_rolled_back = true;
        let on_disk = with_hidden_edits(self.repo, working, wanted)?;
        let snapshot = self.snapshot(on_disk, "before run rolled work back")?;
        self.report_hidden_edits(working, on_disk, snapshot)?;
        let replaceable = self.replaceable(on_disk, wanted)?;
        for change in self.repo.diff(replaceable, wanted)? {
            self.roll_back_submodule(&change);
            self.rolled_back.entry(change.path).or_insert(change.old);
        }
        let moved = MovedFiles::make_room_and_write(self.repo, replaceable, wanted)?.put_back()?;
        self.checked.actions.extend(moved);
        Ok(())
    }

    /// Git leaves a submodule where it is, so every later story would meet the commit that failed.
    fn roll_back_submodule(&mut self, Change { path, old, new }: &Change) {
        let both = old.zip(*new).filter(|(old, new)| old.is_submodule() && new.is_submodule());
        let Some((from, to)) = both else { return };
        let checkout =
            |id| format!("git -C {} checkout {}", text::shell_word(path), git::short(id));
        self.checked.actions.push(match self.repo.move_submodule(path, from.id, to.id) {
            Ok(false) => return,
            Ok(true) => format!("moved a submodule back; to undo that: {}", checkout(from.id)),
            Err(_) => format!("could not move a submodule back; to see why: {}", checkout(to.id)),
        });
    }

    /// `tree` without the empty log entries that say `stories` are done, unless `earlier` has them.
    pub fn without_entries(&self, earlier: Oid, tree: Oid, stories: &[Story]) -> Result<Oid> {
        let (repo, status) = (self.repo, Status::at_head(self.history)?);
        let Some((path, _)) = status.log() else { return Ok(tree) };
        let (Some(old), Some(mut entry)) = (repo.file_id(earlier, path)?, repo.entry(tree, path)?)
        else {
            return Ok(tree);
        };
        let (Some(old), Some(log)) =
            (progress::committed(repo, old)?, progress::committed(repo, entry.id)?)
        else {
            return Ok(tree);
        };
        let withdraw = |log: Vec<u8>, story| progress::without_empty_entries(&old, &log, story);
        entry.id = repo.write_blob(&stories.iter().fold(log, withdraw))?;
        repo.edit_tree(tree, [(path, Some(entry))])
    }

    /// `on_disk` without the files that a rollback to `wanted` must not destroy: those that the
    /// snapshot lacks, and ignored files that were here before the agent committed them.
    fn replaceable(&self, on_disk: Oid, wanted: Oid) -> Result<Oid> {
        let repo = self.repo;
        let mut kept = repo.diff(on_disk, wanted)?;
        kept.retain(|change| change.new.is_none() && self.start.ignored.contains(&change.path));
        let rest = repo.edit_tree(on_disk, kept.iter().map(|change| (&*change.path, None)))?;
        Journal::of(repo).replaceable(rest, wanted)
    }

    fn report_hidden_edits(&mut self, working: Oid, on_disk: Oid, snapshot: u64) -> Result<()> {
        let edits = self.repo.diff(working, on_disk)?;
        if !edits.is_empty() {
            self.checked.actions.push(format!(
                "replaced the edits to {}, which git was told not to look at; \
                 to have them again: {} journal restore {snapshot}",
                text::list(edits.iter().map(|edit| &edit.path), 5),
                program_for(self.repo)
            ));
        }
        Ok(())
    }

    /// Moves HEAD to a commit that `run` made, whose files are already in the working tree.
    pub fn land(&self, commit: Oid) -> Result<()> {
        create::advance_head(self.repo, Action::Run, commit)
    }

    /// Calls `gates`, which test `tree`. If they cannot run in a private checkout, as with an
    /// editable install, `tree` is checked out in the working tree while they run.
    pub fn with_tree_available<T>(&self, tree: Oid, gates: impl Fn() -> Result<T>) -> Result<T> {
        match gates() {
            Err(error) if error.exit == Exit::Refused => {}
            outcome => return outcome,
        }
        let working = with_hidden_edits(self.repo, working_tree(self.repo)?, tree)?;
        self.snapshot(working, "before run replaced it to test a commit")?;
        let (repo, working) = (self.repo, Journal::of(self.repo).replaceable(working, tree)?);
        let in_the_way = MovedFiles::make_room_and_write(repo, working, tree)?;
        let outcome = gates();
        let left_by_gates = MovedFiles::make_room_and_write(repo, tree, working);
        for moved_files in [Ok(in_the_way), left_by_gates] {
            if let Some(moved) = moved_files?.put_back()? {
                self.history.console.err(&format!("warning: {}\n", text::inert(&moved)));
            }
        }
        outcome
    }

    fn snapshot(&self, working: Oid, when: &str) -> Result<u64> {
        let summary = format!("the working tree {when}");
        Journal::of(self.repo).record(Event::Snapshot, &summary, "", working)
    }

    /// Writes the rejections to the journal as one refusal, which the next briefing shows.
    pub fn finish(self) -> Result<CheckResult> {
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
        let stories = rejections.iter().flat_map(|rejection| rejection.stories.clone()).collect();
        let labels = Labels { stories, is_repeat: self.was_refused, ..Labels::default() };
        let extras = Extras { is_undoable: !paths.is_empty(), paths, labels, ..Extras::default() };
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
