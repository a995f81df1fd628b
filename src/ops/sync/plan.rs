//! What one commit of `sync`'s is to do.

use chrono::Local;

use crate::git::{self, Oid};
use crate::history::status::drift::{Drift, FlagChange};
use crate::history::status::{Status, drift};
use crate::history::walk::History;
use crate::ops::commit::create::{NewCommit, PendingEdits};
use crate::ops::commit::review::Scope;
use crate::parse::plan::{Edit, Flag, Syntax};
use crate::parse::progress::Entry;
use crate::parse::stamp::Action;
use crate::parse::{plan, progress};
use crate::util::error::{Error, Result};
use crate::util::text;

pub struct SyncPlan<'a> {
    history: &'a History<'a>,
    status: &'a Status,
    edits: PendingEdits,
    /// A line each.
    pub actions: Vec<String>,
    seals: bool,
}

impl<'a> SyncPlan<'a> {
    pub fn new(history: &'a History<'a>, status: &'a Status) -> Self {
        Self { history, status, edits: PendingEdits::default(), actions: Vec::new(), seals: false }
    }

    pub fn mend_history(&mut self) -> Result<()> {
        let state = self.status.state();
        for drift in &self.status.drift {
            let (plan, index, id) = match drift {
                Drift::Unstamped { since } => {
                    self.seals = true;
                    self.actions.push(format!("sealed the work from {} on", git::short(*since)));
                    continue;
                }
                Drift::Unlogged { plan, index, id } | Drift::Undone { plan, index, id } => {
                    (plan, *index, id)
                }
                Drift::UncommittedFlags { .. } | Drift::UncommittedLog { .. } => continue,
            };
            let Some(tracked) = state.plans.get(plan) else { continue };
            let (story, log) = (tracked.story(index).0, state.log(Some(plan)));
            let entry = if matches!(drift, Drift::Undone { .. }) {
                self.edits.edit(tracked, Edit::Reopen(index));
                self.actions.push(format!("reopened story {id}, whose work was undone"));
                Entry {
                    lines: vec!["All of its work was undone.".into()],
                    ..Entry::reopened(story, Local::now())
                }
            } else if let Some((path, blob)) = log
                && progress::has_entry(
                    &drift::uncommitted_lines(self.history.repo, path, blob)?,
                    story,
                )
            {
                continue;
            } else {
                self.actions.push(format!("logged story {id}"));
                Entry::done(story, Local::now())
            };
            if let Some((path, _)) = log {
                self.edits.log(path, entry);
            }
        }
        Ok(())
    }

    pub fn take_flags(&mut self, flags: &[FlagChange]) {
        let Some(tracked) = &self.status.plan else { return };
        for change in flags {
            let (edit, word) = match change.flag {
                Flag::Done => (Edit::Done(change.index), "done"),
                Flag::Blocked => {
                    (Edit::Block(change.index, change.why.clone().unwrap_or_default()), "blocked")
                }
                Flag::Open | Flag::Cancelled => (Edit::Reopen(change.index), "open"),
            };
            self.edits.edit(tracked, edit);
            self.actions
                .push(format!("committed story {} as {word}", tracked.story(change.index).0.id));
        }
    }

    pub fn take_log(&mut self) {
        for drift in &self.status.drift {
            if let Drift::UncommittedLog { path } = drift {
                self.edits.adopt_log(path);
                self.actions.push(format!("committed the new lines of {path}"));
            }
        }
    }

    pub fn annotate(&mut self) -> Result<()> {
        let (repo, state) = (self.history.repo, self.status.state());
        let Some(tracked) =
            self.status.plan.as_ref().filter(|tracked| tracked.plan.syntax == Syntax::Markdown)
        else {
            return Err(Error::invalid(
                "--annotate is for a Markdown plan, and there is none here",
            )
            .hint("see each story's commit instead: ralph-git status"));
        };
        let tree = repo.tree_of(state.commit)?;
        let plain = self.edits.apply_to_tree(repo, tree)?;
        let Some(edited) = repo.file(plain, &tracked.path)? else { return Ok(()) };
        let flags = plan::parse(&tracked.path, &edited)?.stories;
        for (index, record) in tracked.records.iter().enumerate() {
            if flags[index].flag != Flag::Done {
                continue;
            }
            // The commit worth finding is the one with the code.
            let commit = state
                .work(record)
                .find(|&work| Some(work) == record.flip)
                .or(state.work(record).last())
                .or(record.flip);
            if let Some(commit) = commit {
                self.edits.edit(tracked, Edit::Annotate(index, git::short(commit)));
            }
        }
        if self.edits.apply_to_tree(repo, tree)? != plain {
            self.actions.push("wrote each finished story's commit beside it".into());
        }
        Ok(())
    }

    pub fn into_commit(self, head: Oid) -> Result<NewCommit> {
        let subject = match self.seals && self.edits.is_empty() {
            true => "chore: seal unstamped work",
            false => "chore: bring the plan, log and stamps in line with history",
        };
        let actions: String =
            self.actions.iter().map(|action| format!("- {}\n", text::line(action, 200))).collect();
        let draft = NewCommit::new(
            Action::Sync,
            head,
            self.history.repo.tree_of(Some(head))?,
            format!("{subject}\n\n{actions}"),
        );
        Ok(NewCommit {
            edits: self.edits,
            scope: if self.seals { Scope::Forced } else { Scope::Due },
            ..draft
        })
    }
}
