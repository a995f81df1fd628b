//! What the repository remembers that a fresh context can use.

use crate::error::Result;
use crate::git::{Commit, Oid, Operation};
use crate::history::History;
use crate::journal::{Event, Journal, Record};
use crate::progress;
use crate::stamp::{Action, Stamp};
use crate::verdict::Status;

const RECENT_COMMITS: usize = 8;
const RECENT_REVERTS: usize = 4;
/// How far into the journal a refusal may lie and still be the last.
const RECENT_RECORDS: usize = 12;

pub struct Memory {
    pub branch: Option<String>,
    pub operation: Option<Operation>,
    /// The last refusal, unless work has been committed since.
    pub refusal: Option<Record>,
    pub uncommitted: Vec<String>,
    pub log_path: Option<String>,
    pub signs: Vec<String>,
    pub last_entry: Option<String>,
    /// The commits that took work back, newest first.
    pub reverts: Vec<Commit>,
    /// The newest commits, along first parents.
    pub recent: Vec<Commit>,
    pub last_green: Option<Oid>,
}

impl Memory {
    pub(super) fn gather(history: &History, status: &Status) -> Result<Self> {
        let (repo, state) = (history.repo, status.state());
        let mut recent: Vec<Commit> = Vec::new();
        let mut next = state.commit;
        while let Some(id) = next.filter(|_| recent.len() < RECENT_COMMITS) {
            recent.push(repo.commit(id)?);
            next = recent.last().and_then(|commit| commit.parents.first().copied());
        }

        let own = recent
            .iter()
            .take_while(|commit| Stamp::read(&commit.message).action.is_some())
            .count();
        let is_current = |record: &Record| {
            record.is_on(state.commit)
                || recent.iter().take(own + 1).any(|commit| record.is_on(Some(commit.id)))
        };
        let journal = Journal::of(repo);
        let mut records = journal.pages().take(RECENT_RECORDS).map(|page| page.record);
        let refusal = records.find(|record| record.event == Event::Refusal).filter(is_current);

        let mut reverts =
            state.reverters().into_iter().map(|id| repo.commit(id)).collect::<Result<Vec<_>>>()?;
        reverts.retain(|commit| Stamp::read(&commit.message).action != Some(Action::Undo));
        reverts.sort_by_key(|commit| std::cmp::Reverse(commit.time));
        reverts.truncate(RECENT_REVERTS);

        // The working file has the lessons of an iteration that never got to commit.
        let log = state.log(status.plan.as_ref().map(|track| &*track.path));
        let text = match log {
            Some((path, blob)) => match progress::working(repo, path) {
                Some(text) => text,
                None => progress::committed(repo, blob)?.unwrap_or_default(),
            },
            None => Vec::new(),
        };
        Ok(Self {
            branch: repo.branch()?,
            operation: repo.operation()?,
            refusal,
            uncommitted: if repo.work_dir().is_some() { repo.uncommitted()? } else { Vec::new() },
            log_path: log.map(|log| log.0.to_owned()),
            signs: progress::signs(&text),
            last_entry: progress::last_entries(&text, 1).pop(),
            reverts,
            recent,
            last_green: history.last_green(&status.standing)?,
        })
    }
}
