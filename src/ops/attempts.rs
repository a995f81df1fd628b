//! Counts the failed attempts at each story, for the briefing and for `run`.
//!
//! The journal's record of an iteration has the new count. `run` writes one after each iteration.
//! In a loop of the user's own, `resume` writes one for each iteration that left a refusal.

use crate::git::{Oid, Repo};
use crate::history::status::Status;
use crate::ops::commit::review::{Actor, Refusal};
use crate::ops::journal::{Attempts, Event, Extras, Journal, Labels, StoredRecord};
use crate::ops::worktree::working_tree;
use crate::parse::plan::{self, Flag, Story};
use crate::parse::stamp::{Action, Stamp};
use crate::util::error::Result;
use crate::util::excerpt::failure_lines;
use crate::util::text;

/// The default of `--max-attempts`.
pub const USUAL_LIMIT: u32 = 5;
const FAILURES_REMEMBERED: usize = 4;
/// How far back to look for code that was committed after a refusal.
const RECENT_COMMITS: usize = 8;

/// How an iteration failed.
pub struct Failure {
    /// The ids of the stories that it is known to have worked on.
    pub stories: Vec<String>,
    /// The code that it changed.
    pub files: Vec<String>,
    /// One line, with the part of the output that matters most.
    pub reason: String,
}

impl Failure {
    pub fn new(headline: &str, detail: &str) -> Self {
        // Leave out the advice, and the command that a transcript begins with.
        let is_output =
            |line: &&str| !line.starts_with("Way out: ") && !line.trim().starts_with("$ ");
        let output: Vec<_> = detail.lines().filter(is_output).collect();
        let mut reason = text::line(headline, 300);
        let output = text::line(&failure_lines(&output.join("\n"), 300), 300);
        if !output.is_empty() {
            reason += &format!(": {output}");
        }
        Self { stories: Vec::new(), files: Vec::new(), reason }
    }

    pub fn of_refusal(refusal: &Refusal) -> Self {
        Self { stories: refusal.stories.clone(), ..Self::new(&refusal.headline, &refusal.detail) }
    }

    /// The newest of an iteration's `refusals` that still applies. A later commit of code ends a
    /// gate's refusal, but not that of a story's own check or proof.
    pub fn among(repo: &Repo, status: &Status, refusals: &[StoredRecord]) -> Result<Option<Self>> {
        if refusals.is_empty() {
            return Ok(None);
        }
        let heads = heads_since_work(repo, status)?;
        let stands = |stored: &&StoredRecord| {
            !stored.record.labels.stories.is_empty()
                || heads.iter().any(|&head| stored.record.is_on(Some(head)))
        };
        refusals.iter().find(stands).map(|stored| Self::of_record(repo, status, stored)).transpose()
    }

    fn of_record(repo: &Repo, status: &Status, stored: &StoredRecord) -> Result<Self> {
        let (record, mut stories) = (&stored.record, stored.record.labels.stories.clone());
        let mut files: Vec<_> =
            Journal::of(repo).changes(stored)?.into_iter().map(|change| change.path).collect();
        if let Some(tracked) = &status.plan {
            let named =
                plan::named_in(&tracked.plan, record.labels.subject.as_deref().unwrap_or(""));
            stories.extend(named.into_iter().map(|index| tracked.story(index).0.id.clone()));
            let refused = plan::Files::in_tree(repo, stored.tree).load(&tracked.version.source)?;
            let refused = refused.and_then(|parsed| parsed.ok());
            let is_open = |id: &str| {
                status.stories().iter().any(|story| story.id == id && story.flag == Flag::Open)
            };
            let flagged = refused.into_iter().flat_map(|plan| plan.stories);
            stories.extend(
                flagged.filter(|it| it.flag == Flag::Done && is_open(&it.id)).map(|it| it.id),
            );
        }
        let bookkeeping = status.bookkeeping();
        files.retain(|path| !bookkeeping.contains(path));
        Ok(Self { stories, files, ..Self::new(&record.summary, &record.detail) })
    }

    /// The story that failed, if it is still to do. `given` is the one that the briefing named.
    pub fn story<'a>(&self, status: &'a Status, given: Option<&Story>) -> Option<&'a Story> {
        let to_do = |id: &String| {
            status.ready.iter().map(|&index| &status.stories()[index]).find(|story| story.id == *id)
        };
        match given.filter(|given| self.stories.is_empty() || self.stories.contains(&given.id)) {
            Some(given) => to_do(&given.id),
            None => self.stories.iter().find_map(to_do),
        }
    }
}

impl Attempts {
    /// The count of a story that has not been tried, or that starts afresh.
    pub fn none(story: &Story) -> Self {
        Self { id: story.id.clone(), title: text::line(&story.title, 200), ..Self::default() }
    }

    /// The count so far.
    pub fn at(repo: &Repo, story: &Story) -> Self {
        let (journal, none) = (Journal::of(repo), Self::none(story));
        let is_same = |count: &&Self| (&count.id, &count.title) == (&none.id, &none.title);
        let found = journal.records().find_map(|StoredRecord { record, .. }| {
            let count = record.labels.attempts.iter().find(is_same)?.clone();
            let set_aside = record.labels.is_set_aside.then_some(record.number);
            Some(Self { set_aside: set_aside.or(count.set_aside), ..count })
        });
        found.unwrap_or(none)
    }

    #[must_use]
    pub fn after(mut self, failure: &Failure) -> Self {
        self.failures = self.failures.saturating_add(1);
        let files = match failure.files.is_empty() {
            true => String::new(),
            false => format!(" changed {}", text::line(&text::list(&failure.files, 3), 120)),
        };
        self.tried.push(format!("Attempt {}{files}: {}", self.failures, failure.reason));
        self.tried.drain(..self.tried.len().saturating_sub(FAILURES_REMEMBERED));
        self
    }
}

/// HEAD and the commits before it, back to the last that changed code or finished a story. Notes
/// and reverts do not count as code, because they fix nothing.
pub fn heads_since_work(repo: &Repo, status: &Status) -> Result<Vec<Oid>> {
    let (bookkeeping, mut heads) = (status.bookkeeping(), Vec::new());
    for commit in repo.first_parents(status.state().commit).take(RECENT_COMMITS) {
        let commit = commit?;
        heads.push(commit.id);
        let stamp = Stamp::read(&commit.message);
        // `run` commits the work that an agent left uncommitted.
        if stamp.action.is_none_or(|action| action == Action::Run && stamp.reverts.is_empty())
            && (!stamp.done.is_empty()
                || repo.changes_in(&commit)?.iter().any(|it| !bookkeeping.contains(&it.path)))
        {
            break;
        }
    }
    Ok(heads)
}

/// Counts the iterations of a user's own loop that have failed since the last count. `rejections`
/// are what `resume` has just found wrong.
pub fn count_unsupervised(
    repo: &Repo,
    status: &Status,
    actor: &Actor,
    rejections: &[Refusal],
) -> Result<()> {
    let journal = Journal::of(repo);
    let last = journal.records().find(|stored| stored.record.event == Event::Iteration);
    let refusals = journal.refusals_after(last.as_ref().map_or(0, |stored| stored.record.number));
    let (by_person, refusals): (Vec<_>, Vec<_>) =
        refusals.into_iter().partition(|stored| stored.record.labels.is_by_person);
    let context = |stored: &StoredRecord| stored.record.labels.context.clone();
    // The agent is asking in the middle of its own iteration.
    if actor.context.is_some() && refusals.iter().any(|stored| context(stored) == actor.context) {
        return Ok(());
    }
    let mut failures = Vec::new();
    for iteration in refusals.chunk_by(|one, other| context(one) == context(other)).rev() {
        failures.extend(Failure::among(repo, status, iteration)?);
    }
    let head = status.state().commit;
    let tree = if rejections.is_empty() { repo.tree_of(head)? } else { working_tree(repo)? };
    // Asking twice about the same files is no new attempt, and nor are those that a person left.
    let has_same_files = |stored: &StoredRecord| stored.tree == tree && stored.record.is_on(head);
    if failures.is_empty() && !last.iter().chain(&by_person).any(has_same_files) {
        failures.extend(rejections.first().map(Failure::of_refusal));
    }
    for failure in failures {
        let Some(story) = failure.story(status, status.next()) else { continue };
        let attempts = Attempts::at(repo, story).after(&failure);
        let summary = format!("attempt {} at story {} failed", attempts.failures, story.id);
        let labels = Labels { attempts: vec![attempts], ..Labels::default() };
        let extras = Extras { labels, ..Extras::default() };
        journal.append(Event::Iteration, &summary, &failure.reason, tree, &extras)?;
    }
    Ok(())
}
