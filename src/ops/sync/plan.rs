//! Works out the edits and the message of the commit that `sync` makes.

use std::sync::Arc;

use jiff::ZonedDateTime;

use super::Reopened;
use super::proofs::LateProof;
use crate::git::{self, Oid};
use crate::history::state::TrackedPlan;
use crate::history::status::drift::Drift;
use crate::history::status::working::FlagChange;
use crate::history::status::{Status, working};
use crate::history::walk::History;
use crate::ops::commit::create::{NewCommit, PendingEdits};
use crate::ops::commit::review::{Refusal, Scope};
use crate::parse::plan::{Edit, Flag, Syntax};
use crate::parse::progress;
use crate::parse::progress::Entry;
use crate::parse::stamp::{Action, Proofs};
use crate::util::error::{Error, Result};
use crate::util::text;

pub struct SyncPlan<'a> {
    history: &'a History<'a>,
    status: &'a Status,
    edits: PendingEdits,
    /// What the commit does, one line for each action.
    pub actions: Vec<String>,
    /// Whether the commit stamps earlier work.
    stamps_earlier_work: bool,
    proofs: Proofs,
    pub reopened: Vec<Reopened>,
}

impl<'a> SyncPlan<'a> {
    pub fn new(history: &'a History<'a>, status: &'a Status) -> Self {
        Self {
            history,
            status,
            edits: PendingEdits::default(),
            actions: Vec::new(),
            stamps_earlier_work: false,
            proofs: Proofs::default(),
            reopened: Vec::new(),
        }
    }

    /// Reopens the stories that a gate with `on = "done"` has turned down.
    pub fn reopen_refused(&mut self, refusals: &[Refusal]) {
        for tracked in self.status.state().gated_plans() {
            for (index, (story, record)) in tracked.stories().enumerate() {
                let refusal = refusals.iter().find(|refusal| refusal.stories.contains(&story.id));
                if let Some(refusal) = refusal.filter(|_| record.due_gates().next().is_some()) {
                    let action = format!("reopened story {}: {}", story.id, refusal.headline);
                    let said = refusal.detail.lines().skip(1).collect::<Vec<_>>().join(" ");
                    let entry = format!("The {}. {said}", refusal.headline);
                    let reopened = Reopened { id: story.id.clone(), action, why: refusal.clone() };
                    self.reopen(tracked, index, reopened, &entry);
                }
            }
        }
    }

    /// `entry` is the text for the log.
    fn reopen(
        &mut self,
        tracked: &Arc<TrackedPlan>,
        index: usize,
        reopened: Reopened,
        entry: &str,
    ) {
        let story = tracked.story(index).0;
        self.edits.edit(tracked, Edit::Reopen(index));
        if let Some((log, _)) = self.status.state().log(Some(&tracked.path)) {
            let lines = vec![text::line(entry, 600)];
            self.edits.log(log, Entry { lines, ..Entry::reopened(story, ZonedDateTime::now()) });
        }
        self.actions.push(reopened.action.clone());
        self.reopened.push(reopened);
    }

    fn is_reopened(&self, id: &str) -> bool {
        self.reopened.iter().any(|reopened| reopened.id == id)
    }

    /// Stamps each proof, or reopens its story.
    pub fn include_proofs(&mut self, proofs: &[LateProof]) {
        for LateProof { tracked, index, result, reopens } in proofs {
            let (id, proof) = (tracked.story(*index).0.id.clone(), &result.proof);
            if self.is_reopened(&id) {
                continue;
            }
            if !reopens {
                self.actions.push(format!("stamped story {id} as {}", proof.proof()));
                self.proofs.0.insert(id, proof.clone());
                continue;
            }
            let mut why = Refusal::for_proof(&id, result, Vec::new());
            why.hints.retain(|hint| !hint.contains("story reopen"));
            let action = format!("reopened story {id}, which is {proof}");
            let entry = format!("It is not proven. It is {proof}.");
            self.reopen(tracked, *index, Reopened { id, action, why }, &entry);
        }
    }

    /// Stamps unstamped work, adds missing log entries, and reopens stories whose work was undone.
    pub fn fix_history(&mut self) -> Result<()> {
        let state = self.status.state();
        for drift in &self.status.drift {
            let (plan, index, id) = match drift {
                Drift::Unstamped { since } => {
                    self.stamps_earlier_work = true;
                    self.actions.push(format!("stamped the work from {} on", git::short(*since)));
                    continue;
                }
                Drift::GateDue { id, gate } if !self.is_reopened(id) => {
                    self.stamps_earlier_work = true;
                    self.actions.push(format!("stamped gate `{gate}` for story {id}"));
                    continue;
                }
                Drift::Unlogged { plan, index, id } | Drift::Undone { plan, index, id } => {
                    (plan, *index, id)
                }
                _ => continue,
            };
            if self.is_reopened(id) {
                continue;
            }
            let Some(tracked) = state.plans.get(plan) else { continue };
            let (story, log) = (tracked.story(index).0, state.log(Some(plan)));
            let entry = if matches!(drift, Drift::Undone { .. }) {
                self.edits.edit(tracked, Edit::Reopen(index));
                self.actions.push(format!("reopened story {id}, whose work was undone"));
                Entry {
                    lines: vec!["All of its work was undone.".into()],
                    ..Entry::reopened(story, ZonedDateTime::now())
                }
            } else if let Some((path, blob)) = log
                && progress::has_entry(
                    &working::uncommitted_lines(self.history.repo, path, blob)?,
                    story,
                )
            {
                continue;
            } else {
                self.actions.push(format!("logged story {id}"));
                Entry::done(story, ZonedDateTime::now())
            };
            if let Some((path, _)) = log {
                self.edits.log(path, entry);
            }
        }
        Ok(())
    }

    /// Includes flags that were changed in the working tree, and the waivers of done stories.
    pub fn include_flags(&mut self, flags: &[FlagChange]) {
        let Some(tracked) = &self.status.plan else { return };
        for (index, why) in &self.status.working.waivers {
            let (story, is_flagged) =
                (tracked.story(*index).0, flags.iter().any(|it| it.index == *index));
            if is_flagged || story.flag == Flag::Done {
                self.edits.edit(tracked, Edit::Waive(*index, Some(why.clone())));
                self.actions.push(format!("committed the waiver of story {}", story.id));
            }
        }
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

    /// Includes lines that were added to the log in the working tree.
    pub fn include_log(&mut self) {
        for drift in &self.status.drift {
            if let Drift::UncommittedLog { path } = drift {
                self.edits.adopt_log(path);
                self.actions.push(format!("committed the new lines of {path}"));
            }
        }
    }

    /// Writes each finished story's commit beside it in a Markdown plan.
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
        let flags = tracked.plan.reader.parse(&tracked.path, &edited)?.stories;
        for (index, record) in tracked.records.iter().enumerate() {
            if flags[index].flag != Flag::Done {
                continue;
            }
            // Prefer a commit that has the story's code to one that only set its flag.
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
        let subject = match self.stamps_earlier_work && self.edits.is_empty() {
            true => "chore: stamp earlier work",
            false => "chore: bring the plan, log and stamps in line with history",
        };
        let actions: String =
            self.actions.iter().map(|action| format!("- {}\n", text::line(action, 200))).collect();
        let new_commit = NewCommit::new(
            Action::Sync,
            head,
            self.history.repo.tree_of(Some(head))?,
            format!("{subject}\n\n{actions}"),
        );
        Ok(NewCommit {
            edits: self.edits,
            proofs: self.proofs,
            scope: if self.stamps_earlier_work { Scope::Forced } else { Scope::Due },
            ..new_commit
        })
    }
}
