//! What one commit of `sync`'s is to do.

use chrono::Local;

use crate::commit::Scope;
use crate::error::{Error, Result};
use crate::git::{self, Oid};
use crate::history::History;
use crate::own::{Draft, Ledger};
use crate::plan::{self, Edit, Flag, Syntax};
use crate::progress::{self, Entry};
use crate::stamp::Action;
use crate::text;
use crate::verdict::Status;
use crate::verdict::drift::{self, Drift, FlagChange};

pub struct Agenda<'a> {
    history: &'a History<'a>,
    status: &'a Status,
    ledger: Ledger,
    /// A line each.
    pub deeds: Vec<String>,
    seals: bool,
}

impl<'a> Agenda<'a> {
    pub fn new(history: &'a History<'a>, status: &'a Status) -> Self {
        Self { history, status, ledger: Ledger::default(), deeds: Vec::new(), seals: false }
    }

    pub fn mend_history(&mut self) -> Result<()> {
        let state = self.status.state();
        for drift in &self.status.drift {
            let (plan, index, id) = match drift {
                Drift::Unsealed { since } => {
                    self.seals = true;
                    self.deeds.push(format!("sealed the work from {} on", git::short(*since)));
                    continue;
                }
                Drift::Unlogged { plan, index, id } | Drift::Undone { plan, index, id } => {
                    (plan, *index, id)
                }
                Drift::UncommittedFlags { .. } | Drift::UncommittedLog { .. } => continue,
            };
            let Some(track) = state.plans.get(plan) else { continue };
            let (story, log) = (track.story(index).0, state.log(Some(plan)));
            let entry = if matches!(drift, Drift::Undone { .. }) {
                self.ledger.edit(track, Edit::Reopen(index));
                self.deeds.push(format!("reopened story {id}, whose work was undone"));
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
                self.deeds.push(format!("logged story {id}"));
                Entry::done(story, Local::now())
            };
            if let Some((path, _)) = log {
                self.ledger.log(path, entry);
            }
        }
        Ok(())
    }

    pub fn take_flags(&mut self, flags: &[FlagChange]) {
        let Some(track) = &self.status.plan else { return };
        for change in flags {
            let (edit, word) = match change.flag {
                Flag::Done => (Edit::Done(change.index), "done"),
                Flag::Blocked => {
                    (Edit::Block(change.index, change.why.clone().unwrap_or_default()), "blocked")
                }
                Flag::Open | Flag::Cancelled => (Edit::Reopen(change.index), "open"),
            };
            self.ledger.edit(track, edit);
            self.deeds
                .push(format!("committed story {} as {word}", track.story(change.index).0.id));
        }
    }

    pub fn take_log(&mut self) {
        for drift in &self.status.drift {
            if let Drift::UncommittedLog { path } = drift {
                self.ledger.adopt_log(path);
                self.deeds.push(format!("committed the new lines of {path}"));
            }
        }
    }

    pub fn annotate(&mut self) -> Result<()> {
        let (repo, state) = (self.history.repo, self.status.state());
        let Some(track) =
            self.status.plan.as_ref().filter(|track| track.plan.syntax == Syntax::Markdown)
        else {
            return Err(Error::invalid(
                "--annotate is for a Markdown plan, and there is none here",
            )
            .hint("see each story's commit instead: ralph-git status"));
        };
        let tree = repo.tree_of(state.commit)?;
        let plain = self.ledger.apply_to_tree(repo, tree)?;
        let Some(edited) = repo.file(plain, &track.path)? else { return Ok(()) };
        let flags = plan::parse(&track.path, &edited)?.stories;
        for (index, record) in track.records.iter().enumerate() {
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
                self.ledger.edit(track, Edit::Annotate(index, git::short(commit)));
            }
        }
        if self.ledger.apply_to_tree(repo, tree)? != plain {
            self.deeds.push("wrote each finished story's commit beside it".into());
        }
        Ok(())
    }

    pub fn into_draft(self, head: Oid) -> Result<Draft> {
        let subject = match self.seals && self.ledger.is_empty() {
            true => "chore: seal unstamped work",
            false => "chore: bring the plan, log and stamps in line with history",
        };
        let deeds: String =
            self.deeds.iter().map(|deed| format!("- {}\n", text::line(deed, 200))).collect();
        let draft = Draft::new(
            Action::Sync,
            head,
            self.history.repo.tree_of(Some(head))?,
            format!("{subject}\n\n{deeds}"),
        );
        Ok(Draft {
            ledger: self.ledger,
            scope: if self.seals { Scope::Forced } else { Scope::Due },
            ..draft
        })
    }
}
