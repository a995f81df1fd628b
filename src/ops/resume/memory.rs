//! Collects what a new agent should know about earlier iterations, from history, the progress log
//! and the journal.

use std::sync::Arc;

use crate::git::{Commit, Oid, Operation, Repo};
use crate::history::rules::Finding;
use crate::history::status::Status;
use crate::history::walk::History;
use crate::ops::attempts;
use crate::ops::journal::{Attempts, Event, Journal, Record};
use crate::ops::notes::{self, Note};
use crate::parse::progress;
use crate::parse::stamp::{Action, Comments, Message, Stamp};
use crate::util::error::Result;

const RECENT_COMMITS: usize = 8;
const RECENT_REVERTS: usize = 4;
/// How many journal records are searched for the last refusal.
const RECENT_RECORDS: usize = 12;

pub struct Memory {
    pub branch: Option<String>,
    pub operation: Option<Operation>,
    /// The last refusal, unless work has been committed since.
    pub refusal: Option<Record>,
    /// The failed attempts at the next story.
    pub attempts: Option<Attempts>,
    pub notes: Vec<Note>,
    /// What the rules said of the last few commits and is not resolved, newest first.
    pub warnings: Vec<Arc<Finding>>,
    pub uncommitted: Vec<String>,
    pub log_path: Option<String>,
    pub lessons: Vec<String>,
    pub last_entry: Option<String>,
    /// Recent reverts, newest first.
    pub reverts: Vec<Commit>,
    /// The newest commits, along first parents.
    pub recent: Vec<Commit>,
    pub last_green: Option<Oid>,
}

type Listing = std::thread::JoinHandle<Result<Vec<String>>>;

/// Lists the uncommitted files on another thread, while history is being read.
pub(super) fn list_uncommitted(repo: &Repo) -> Listing {
    let repo = repo.clone();
    std::thread::spawn(move || repo.work_dir().map_or(Ok(Vec::new()), |_| repo.uncommitted()))
}

impl Memory {
    pub(super) fn gather(
        history: &History,
        status: &Status,
        refusal: Option<Record>,
        uncommitted: Listing,
    ) -> Result<Self> {
        let (repo, state) = (history.repo, status.state());
        let recent = repo.first_parents(state.commit).take(RECENT_COMMITS);
        let recent = recent.collect::<Result<Vec<_>>>()?;

        let log = status.log();

        let mut reverts =
            state.reverters().into_iter().map(|id| repo.commit(id)).collect::<Result<Vec<_>>>()?;
        reverts.retain(|commit| Stamp::read(&commit.message).action != Some(Action::Undo));
        // A revert that gives no reason is only worth showing while it is recent.
        let is_recent = |commit: &Commit| recent.iter().any(|recent| recent.id == commit.id);
        reverts.retain(|commit| reason(commit).is_some() || is_recent(commit));
        reverts.sort_by_key(|commit| std::cmp::Reverse(commit.time));
        reverts.truncate(RECENT_REVERTS);

        // Prefer the working file, which also has lessons that were never committed.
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
            attempts: status.next().map(|story| Attempts::at(repo, story)),
            notes: notes::waiting(repo),
            warnings: status.summary.rule_state.recent_warnings(&history.timeline, state)?,
            log_path: log.map(|log| log.0.to_owned()),
            lessons: progress::lessons(&text),
            last_entry: log
                .map(|log| last_addition(repo, log.0, &text, &recent))
                .transpose()?
                .flatten(),
            reverts,
            recent,
            last_green: history.last_green(&status.summary)?,
            uncommitted: uncommitted
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
        })
    }
}

/// The reason that a revert's message gives, if any.
pub fn reason(revert: &Commit) -> Option<String> {
    let prose = Message::parse(&revert.message, &Comments::default()).prose();
    let is_boilerplate = |paragraph: &&str| {
        paragraph.starts_with("Takes back") || paragraph.starts_with("This reverts commit")
    };
    prose.split("\n\n").skip(1).find(|paragraph| !is_boilerplate(paragraph)).map(str::to_owned)
}

/// The last refusal, unless code has been committed since or its story has been set aside.
pub(super) fn last_refusal(repo: &Repo, status: &Status) -> Result<Option<Record>> {
    let journal = Journal::of(repo);
    let records = journal.records().take(RECENT_RECORDS).map(|stored| stored.record);
    let mut records = records.take_while(|record| !record.labels.is_set_aside);
    let Some(refusal) = records.find(|record| record.event == Event::Refusal) else {
        return Ok(None);
    };
    let mut heads = attempts::heads_since_work(repo, status)?.into_iter().map(Some);
    let stands = refusal.is_on(status.state().commit) || heads.any(|head| refusal.is_on(head));
    Ok(stands.then_some(refusal))
}

/// The text that was last added to the log. Loops write at either end and in any style, so this
/// compares versions instead of parsing the text.
fn last_addition(
    repo: &Repo,
    path: &str,
    text: &[u8],
    recent: &[Commit],
) -> Result<Option<String>> {
    let mut seen = None;
    for commit in recent {
        let Some(blob) = repo.file_id(commit.tree, path)? else { break };
        if seen.replace(blob) != Some(blob)
            && let Some(earlier) =
                progress::committed(repo, blob)?.filter(|earlier| earlier != text)
        {
            // The briefing gives the pinned lessons apart.
            let (pinned, added) =
                (progress::for_next_sprint(text), progress::added_text(&earlier, text));
            return Ok(Some(progress::added_text(&pinned, added.as_bytes())));
        }
    }
    Ok(None)
}
