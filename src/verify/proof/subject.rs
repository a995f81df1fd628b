//! A done story, and the commits that hold its work.

use std::sync::Arc;

use crate::git::{Commit, Oid, Repo};
use crate::history::rules::Topic;
use crate::history::state::{Bookkeeping, State, StoryKey, StoryRecord, TrackedPlan};
use crate::parse::code::{self, Role};
use crate::parse::plan::{self, Flag, Plan, Source, Story};
use crate::parse::stamp::{Proof, Stamp, StoryProof};
use crate::util::error::Result;

/// An id this near the start of a line, as in `Refs: US-003`, says what the commit is for. Further
/// on, it is usually a remark about some other story.
const LEADING_WORDS: usize = 4;

/// How far back to look for work that names no story.
const COMMITS_SEARCHED: usize = 8;
/// The same for each story of a plan that was committed after its work.
const COMMITS_PER_STORY: usize = 3;

#[derive(Clone)]
pub struct Subject {
    pub key: StoryKey,
    pub story: Story,
    /// The plan's path.
    pub plan: String,
    /// How to read the plan as it was during the work.
    pub(super) source: Source,
    /// The commit that marked it done, or that added it as done.
    pub flip: Oid,
    /// Whether `flip` did so for no other story.
    pub is_done_alone: bool,
    pub commits: Commits,
    /// The ids of the stories that another commit marked done with the same work.
    pub(super) shares_with: Vec<String>,
    /// Its proof before a squash joined its work with that of others, if the hooks found that.
    pub before_squash: Option<StoryProof>,
    pub(super) tests_from: Option<Oid>,
    pub(super) later_tests_from: Option<Oid>,
    pub(super) bookkeeping: Arc<Bookkeeping>,
    added_in: Oid,
    stories: Arc<Plan>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Commits {
    /// Where the story is tried.
    pub done_in: Oid,
    /// Its code commits up to there, and those after it, oldest first.
    pub work: Vec<Oid>,
    pub later_work: Vec<Oid>,
}

/// Which story a commit's message says that it is for.
#[derive(PartialEq, Eq)]
enum Naming {
    This,
    Another,
    /// It names this story only in passing.
    Remark,
    Nothing,
}

impl Subject {
    /// A story of `tracked`, as `state` has it.
    pub fn new(
        state: &State,
        tracked: &TrackedPlan,
        (story, record): (&Story, &StoryRecord),
        bookkeeping: &Arc<Bookkeeping>,
    ) -> Self {
        let mut work: Vec<_> = state.work(record).collect();
        let last = work.iter().position(|&commit| Some(commit) == record.proof.last_work);
        let later_work = work.split_off(last.map_or(0, |last| last + 1));
        let flip = record.done_in();
        let path =
            tracked.moved_from.as_ref().filter(|_| tracked.is_filed).unwrap_or(&tracked.path);
        let is_done_with_it = |(story, other): (&Story, &StoryRecord)| {
            other.key != record.key && story.flag == Flag::Done && other.done_in() == flip
        };
        let has_same_work = |(story, other): &(&Story, &StoryRecord)| {
            other.flip.is_some_and(|it| it != flip)
                && story.flag == Flag::Done
                && state.work(other).eq(state.work(record))
        };
        Self {
            shares_with: tracked
                .stories()
                .filter(has_same_work)
                .map(|it| it.0.id.clone())
                .collect(),
            is_done_alone: !tracked.stories().any(is_done_with_it),
            key: record.key,
            story: story.clone(),
            plan: tracked.path.clone(),
            source: Source { path: path.clone(), ..tracked.version.source.clone() },
            flip,
            commits: Commits { done_in: flip, work, later_work },
            before_squash: None,
            tests_from: record.proof.tests_from,
            later_tests_from: record.proof.later_tests_from,
            bookkeeping: Arc::clone(bookkeeping),
            added_in: record.added_in,
            stories: Arc::clone(&tracked.plan),
        }
    }

    pub fn was_added_done(&self) -> bool {
        self.flip == self.added_in
    }

    /// The story's own proof, where that was less than `proven` and a squash has since given it the
    /// work of other stories, whose tests say nothing about it.
    pub(super) fn unproven_before_squash(&self, repo: &Repo) -> Result<Option<StoryProof>> {
        let mut own = Vec::from_iter(self.before_squash.clone());
        if !self.flip.is_null() && self.commits.later_work.is_empty() {
            let mut stamps = Stamp::read_all(&repo.commit(self.flip)?.message);
            let quoted = if stamps.len() > 1 { &mut stamps[..] } else { &mut [] };
            own.extend(quoted.iter_mut().filter_map(|it| it.proofs.0.remove(&self.story.id)));
        }
        let was_proven = own.iter().any(|it| it.result == Proof::Proven);
        Ok(own.pop().filter(|_| !was_proven))
    }

    /// The commits to try. A loop with hooks is told to name its story, so there history is taken
    /// at its word. Without them, the likeliest reading is taken.
    pub(super) fn likely_commits(&self, repo: &Repo) -> Result<Commits> {
        let mut commits = self.commits.clone();
        let flip = (!self.flip.is_null()).then(|| repo.commit(self.flip)).transpose()?;
        let Some(flip) = flip else { return Ok(commits) };
        // History gives no work to a story that a squash adds as done.
        let stamps = Stamp::read_all(&flip.message);
        if self.was_added_done() && stamps.iter().any(|it| it.done.contains(&self.story.id)) {
            return Ok(Commits { work: vec![flip.id], ..commits });
        } else if is_stamped(&flip) {
            return Ok(commits);
        }
        let is_work = |path: &str| !code::is_note(path) && !self.bookkeeping.contains(path);
        let (mut has_work, mut has_program) = (false, false);
        for &id in self.commits.work.iter().chain(&self.commits.later_work) {
            let commit = repo.commit(id)?;
            // A place in the plan may have been another story's then.
            if !is_stamped(&commit)
                && self.story.has_id
                && matches!(self.naming(&commit), Naming::Remark | Naming::Another)
            {
                commits.work.retain(|&other| other != id);
                commits.later_work.retain(|&other| other != id);
            } else if commits.work.contains(&id) {
                has_work |= changes(repo, &commit, is_work)?;
                has_program |= changes(repo, &commit, code::is_program)?;
            }
        }
        if commits.work == [flip.id]
            && self.naming(&flip) == Naming::Nothing
            && let Some(found) = self.work_by_title(repo)?.filter(|&found| found != flip.id)
        {
            // If flags catch up several at a time, the code beside them is for one story at most.
            (commits.work, commits.done_in) = match self.is_done_alone {
                true => (vec![found, flip.id], flip.id),
                false => (vec![found], found),
            };
            return Ok(commits);
        }
        // Beside the flag there is often nothing but the state files of the loop's own tool.
        if has_program || (has_work && self.was_added_done()) {
            return Ok(commits);
        }
        if self.was_added_done() {
            commits.work = self.work_before_plan(repo)?;
            if commits.work.is_empty() && self.is_done_alone {
                // With documents of its own beside it, it has no claim on the code before it.
                let has_files = changes(repo, &flip, |path| !self.bookkeeping.contains(path))?;
                let found = self.unnamed_work(repo)?;
                commits.work.extend(found.filter(|&found| found == flip.id || !has_files));
            }
            commits.done_in = commits.work.last().copied().unwrap_or(self.flip);
        } else if let Some(found) = self.unnamed_work(repo)? {
            commits.work = vec![found];
        } else if !has_work
            && self.naming(&flip) != Naming::Another
            && changes(repo, &flip, is_work)?
        {
            commits.work = vec![flip.id];
        }
        Ok(commits)
    }

    /// The commits with source from `flip` back to the plan's previous change, newest first.
    fn recent_source_commits(&self, repo: &Repo) -> Result<Vec<Commit>> {
        let mut found = Vec::new();
        for commit in repo.first_parents(Some(self.flip)).take(COMMITS_SEARCHED) {
            let commit = commit?;
            if commit.id != self.flip && changes(repo, &commit, |path| path == self.plan)? {
                break;
            } else if has_source(repo, &commit)? {
                found.push(commit);
            }
        }
        Ok(found)
    }

    /// The newest of those that names no story, and has most of this one's title in its subject.
    fn work_by_title(&self, repo: &Repo) -> Result<Option<Oid>> {
        let title = Topic::of_title(&self.story);
        let has_title = |commit: &Commit| {
            title.is_covered_by(commit.subject()) && self.naming(commit) == Naming::Nothing
        };
        Ok(self.recent_source_commits(repo)?.into_iter().find(has_title).map(|it| it.id))
    }

    /// The newest of those, unless it is another story's. Failing that, the commit that added the
    /// plan, which a first iteration often makes along with its story.
    fn unnamed_work(&self, repo: &Repo) -> Result<Option<Oid>> {
        for commit in self.recent_source_commits(repo)? {
            match self.naming(&commit) {
                Naming::Another if commit.id == self.flip => {}
                Naming::Another => break,
                _ => return Ok(Some(commit.id)),
            }
        }
        let first = repo.commit(self.added_in)?;
        Ok((self.naming(&first) == Naming::This && has_source(repo, &first)?).then_some(first.id))
    }

    /// The commits that name a story which was already done when it entered the plan.
    fn work_before_plan(&self, repo: &Repo) -> Result<Vec<Oid>> {
        let mut work = Vec::new();
        let most = self.stories.done() * COMMITS_PER_STORY;
        for commit in repo.first_parents(Some(self.added_in)).take(most) {
            let commit = commit?;
            // Before that, the same id may have meant another story.
            if commit.id != self.added_in && changes(repo, &commit, |path| path == self.plan)? {
                break;
            } else if self.naming(&commit) == Naming::This && has_source(repo, &commit)? {
                work.insert(0, commit.id);
            }
        }
        Ok(work)
    }

    fn naming(&self, commit: &Commit) -> Naming {
        let named_in = |text: &str| {
            let indexes = plan::named_in(&self.stories, text);
            let is_this = |&index: &usize| self.stories.stories[index].id == self.story.id;
            let naming = if indexes.iter().any(is_this) { Naming::This } else { Naming::Another };
            (!indexes.is_empty()).then_some(naming)
        };
        // A line that follows another may only continue its sentence.
        let message = plan::without_pointers(&commit.message);
        let starts = message.split("\n\n").flat_map(|paragraph| {
            let is_item = |line: &&str| line.starts_with(['-', '*']) || line.contains(": ");
            paragraph.lines().take(1).chain(paragraph.lines().skip(1).filter(is_item))
        });
        let starts: Vec<_> = starts
            .flat_map(|line| line.split_whitespace().take(LEADING_WORDS).chain([";"]))
            .collect();
        let is_mentioned = named_in(&commit.message) == Some(Naming::This);
        let clear = named_in(commit.subject()).or_else(|| named_in(&starts.join(" ")));
        clear.unwrap_or(if is_mentioned { Naming::Remark } else { Naming::Nothing })
    }
}

fn has_source(repo: &Repo, commit: &Commit) -> Result<bool> {
    let is_source = |path: &str| Role::of(path) == Role::Source && code::is_program(path);
    // A merge, or the oldest commit of a shallow clone, holds the work of many.
    let is_ordinary = commit.parents.len() < 2 && !repo.is_cut_off(commit.id)?;
    Ok(is_ordinary && changes(repo, commit, is_source)?)
}

fn changes(repo: &Repo, commit: &Commit, is_wanted: impl Fn(&str) -> bool) -> Result<bool> {
    Ok(repo.changes_in(commit)?.iter().any(|change| is_wanted(&change.path)))
}

/// A commit that was rebased has lost its tree, and kept its iteration.
fn is_stamped(commit: &Commit) -> bool {
    let stamp = Stamp::read(&commit.message);
    stamp.tree.is_some() || stamp.iteration.is_some()
}
