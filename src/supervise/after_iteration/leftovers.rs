//! The leftovers are what an iteration left uncommitted. They are committed if they pass, and
//! otherwise stay in the working tree for the next iteration to fix.

use super::check::IterationCheck;
use super::new_commits::NewCommits;
use crate::git::{self, Authorship, Oid};
use crate::history::rules::Topic;
use crate::history::state::{Step, StoryRecord};
use crate::history::status::working;
use crate::ops::commit::create::{NewCommit, PendingEdits};
use crate::ops::commit::review;
use crate::ops::commit::review::{CommitReview, Proposal, Refusal, Scope};
use crate::ops::worktree::{reset_index, working_tree};
use crate::parse::config;
use crate::parse::config::Kind;
use crate::parse::plan::{Edit, Flag, Story};
use crate::parse::stamp::Action;
use crate::util::error::Result;
use crate::util::lines;
use crate::util::text;

/// Each failed try rolls something back. The configuration, the plan and a few checks may each need
/// a try of their own.
const MAX_TRIES: usize = 8;
const PLAIN_SUBJECT: &str = "chore: keep what the agent left uncommitted";

/// The result of applying the rules to the leftovers.
#[derive(Default)]
struct RuleCheck {
    /// The files whose changes a loop may not make, and why.
    forbidden: Option<(Vec<String>, Refusal)>,
    /// A subject for the commit, if it should name a story that it marks done.
    subject: Option<String>,
    /// The id of the story that the code is for, if the agent did not say.
    story: Option<String>,
}

impl IterationCheck<'_> {
    /// Commits the leftovers. If some stay uncommitted, returns the reason.
    pub(super) fn commit_leftovers(&mut self, new_commits: &NewCommits) -> Result<Option<Refusal>> {
        let (repo, head) = (self.repo, self.head()?);
        let committed = repo.tree_of(Some(head))?;
        let (mut last, mut first_subject) = (None, None);
        for _ in 0..MAX_TRIES {
            let working = working_tree(repo)?;
            if working == committed {
                return Ok(None);
            }
            let rule_check = self.apply_rules(new_commits, head, working)?;
            if let Some((paths, why)) = rule_check.forbidden {
                let (action, hints) = (self.roll_back_edits(&paths)?, why.hints.last().cloned());
                self.explain(&action, Refusal { hints: Vec::from_iter(hints), ..why });
                continue;
            }
            // If the commits have an error that the leftovers do not fix, deal with the commits
            // first.
            if new_commits.objection(head)?.is_some() {
                let new_commit = NewCommit::new(Action::Run, head, working, "trial".into());
                if let Some(objection) = new_commits
                    .objection(new_commit.write_ungated(self.history, self.actor)?.commit)?
                {
                    return Ok(Some(objection));
                }
            }
            // The gates would read those files, and the commit would lack them.
            if !self.excluded_sources.is_empty() {
                let reopened = self.reopen(new_commits, &[])?;
                self.checked.actions.extend(reopening(&reopened));
                let sources = text::list(&self.excluded_sources, 5);
                return Ok(Some(Refusal::new(format!("it may need {sources}, which git ignores"))));
            }
            // Keep the first subject, so that if its story is reopened below, the files are not
            // credited to another story.
            first_subject = first_subject.or(rule_check.subject);
            let subject = first_subject.as_deref().unwrap_or(PLAIN_SUBJECT);
            let new_commit = NewCommit {
                stories: Vec::from_iter(rule_check.story.filter(|_| first_subject.is_none())),
                scope: if new_commits.needs_gates(head) { Scope::Forced } else { Scope::Due },
                trusts_cache: false,
                ..NewCommit::new(Action::Run, head, working, format!("{subject}\n"))
            };
            let Some(refusal) = self.commit_all(new_commits, new_commit)? else {
                return Ok(None);
            };
            // With its flag cleared, the work would go in beside the test that no longer objects.
            let mut tests = repo.diff(committed, working)?;
            tests.retain(|it| it.old.is_some() && refusal.loosened_files.contains(&it.path));
            if !tests.is_empty() {
                let paths: Vec<_> = tests.into_iter().map(|it| it.path).collect();
                let (action, mut why) = (self.roll_back_edits(&paths)?, refusal.clone());
                why.hints.truncate(2);
                why.hints.insert(
                    1,
                    "to get those edits back, as you must before you waive the story: ralph-git undo".into(),
                );
                self.explain(&action, why);
                let reopened = self.reopen(new_commits, &refusal.stories)?;
                self.checked.actions.extend(reopening(&reopened));
                continue;
            }
            // Reopen the stories that failed, since the rest may pass. A red gate reopens them all.
            match reopening(&self.reopen(new_commits, &refusal.stories)?) {
                Some(action) if !refusal.stories.is_empty() => {
                    self.explain(&action, Refusal { hints: Vec::new(), ..refusal.clone() })
                }
                action => {
                    self.checked.actions.extend(action);
                    return Ok(Some(refusal));
                }
            }
            last = Some(refusal);
        }
        Ok(last)
    }

    /// Puts files back as HEAD has them, and says so.
    fn roll_back_edits(&mut self, paths: &[String]) -> Result<String> {
        let repo = self.repo;
        let (committed, working) = (repo.head_tree()?, working_tree(repo)?);
        let files = paths.iter().map(|path| Ok((path.as_str(), repo.entry(committed, path)?)));
        let wanted = repo.edit_tree(working, files.collect::<Result<Vec<_>>>()?)?;
        self.roll_back_and_unstage(working, wanted)?;
        Ok(format!("rolled back the edits to {}", text::list(paths, 5)))
    }

    fn apply_rules(&self, new_commits: &NewCommits, head: Oid, working: Oid) -> Result<RuleCheck> {
        let config = self.repo.file_id(working, config::FILE)?;
        if config != self.repo.file_id(self.repo.tree_of(Some(head))?, config::FILE)?
            && let Some(Err(error)) = config.map(|blob| self.history.timeline.config(blob))
        {
            let forbidden =
                Some((vec![config::FILE.into()], Refusal::new(text::line(&error.message, 400))));
            return Ok(RuleCheck { forbidden, ..RuleCheck::default() });
        }
        let proposal = Proposal::new(working, [head], "");
        let rule_check =
            review::with_review(&new_commits.strict, self.actor, &proposal, |review| {
                Ok(RuleCheck {
                    forbidden: forbidden(&review),
                    subject: subject(&review),
                    story: self.briefed_story(review.step).or(self.continued_story(review.step)?),
                })
            });
        Ok(rule_check?.unwrap_or_default())
    }

    /// The story in the briefing, as the leftovers' plan names it. `None` unless the agent wrote
    /// code, committed nothing and marked nothing done, as one does that is cut short.
    fn briefed_story(&self, step: &Step) -> Option<String> {
        let is_unfinished_work = !self.checked.is_untouched
            && self.checked.commits.is_empty()
            && step.code().next().is_some()
            && step.flipping_plan().is_none();
        let id = self.start.story.as_ref().filter(|_| is_unfinished_work)?;
        let tracked = step.before.plan(Some(&self.start.branch))?;
        let (story, _) = step.after.story(tracked.records[tracked.plan.position(id)?].key)?;
        Some(story.id.clone())
    }

    /// The story that the agent has just finished, if the leftovers go on in its files alone and have
    /// no word of an open story's title. They would otherwise count as the next story's work.
    fn continued_story(&self, step: &Step) -> Result<Option<String>> {
        let is_continued = |record: &StoryRecord| {
            record.flip.is_some_and(|flip| self.checked.commits.contains(&flip))
                && step.code().all(|it| StoryRecord::may_touch(&it.path)(record))
        };
        let has_work = step.code().next().is_some() && step.flipping_plan().is_none();
        let stories =
            || step.plan(Some(&self.start.branch)).into_iter().flat_map(|it| it.stories());
        let Some((story, _)) = stories().find(|it| has_work && is_continued(it.1)) else {
            return Ok(None);
        };
        let mut added = String::new();
        for change in step.code() {
            let (old, new) = self.repo.texts(change)?.unwrap_or_default();
            added += &lines::added(&old, &new);
        }
        let is_begun = |it: &Story| it.is_unfinished() && Topic::of_title(it).overlap(&added) > 0;
        Ok((!stories().any(|it| is_begun(it.0))).then(|| story.id.clone()))
    }

    fn commit_all(
        &mut self,
        new_commits: &NewCommits,
        mut new_commit: NewCommit,
    ) -> Result<Option<Refusal>> {
        let authorship = self.author.map_or(Authorship::User, Authorship::For);
        let created = match new_commit.write(&new_commits.strict, self.actor, authorship)? {
            Ok(created) => created,
            Err(refusal) => return Ok(Some(refusal)),
        };
        new_commit.edits.apply_to_working_tree(self.repo, new_commit.action)?;
        self.land(created.commit)?;
        self.checked.actions.push(format!(
            "committed what the agent left uncommitted, as {}",
            git::short(created.commit)
        ));
        Ok(None)
    }

    /// Reopens those of `stories` that are marked done only in the working tree, and returns their
    /// ids. An empty list means all stories.
    fn reopen(&mut self, new_commits: &NewCommits, stories: &[String]) -> Result<Vec<String>> {
        let summary = new_commits.strict.summary(Some(self.head()?))?;
        let (mut edits, mut reopened) = (PendingEdits::default(), Vec::new());
        for tracked in summary.state.gated_plans() {
            for change in working::working_plan(self.repo, tracked).flags {
                let story = tracked.story(change.index).0;
                if change.flag == Flag::Done && (stories.is_empty() || stories.contains(&story.id))
                {
                    edits.edit(tracked, Edit::Reopen(change.index));
                    reopened.push(story.clone());
                }
            }
        }
        if !reopened.is_empty() {
            // Read again, since a person may have added a note while the gates ran.
            let (committed, working) = (self.repo.head_tree()?, working_tree(self.repo)?);
            let wanted = edits.apply_to_tree(self.repo, working)?;
            self.roll_back_and_unstage(
                working,
                self.without_entries(committed, wanted, &reopened)?,
            )?;
        }
        Ok(reopened.into_iter().map(|story| story.id).collect())
    }

    pub(super) fn roll_back_and_unstage(&mut self, working: Oid, wanted: Oid) -> Result<()> {
        self.roll_back_files(working, wanted)?;
        reset_index(self.repo, self.repo.head_tree()?)?;
        self.keep_ignored()
    }
}

/// The action of reopening these stories, if there are any.
fn reopening(ids: &[String]) -> Option<String> {
    (!ids.is_empty()).then(|| format!("reopened story {}", text::list(ids, 8)))
}

/// The protected files, plans and bookkeeping whose edits break a rule and must be rolled back.
/// Errors in code are left for the agent to fix, and a wrong flag is cleared separately.
fn forbidden(review: &CommitReview) -> Option<(Vec<String>, Refusal)> {
    let mut errors = review::refusing(review.findings);
    errors.retain_mut(|error| {
        let is_off_limits = matches!(error.kind, Kind::ProtectedPath | Kind::PlanningScope);
        let step = review.step;
        error.files.retain(|path| {
            (is_off_limits
                || step.plans.iter().any(|plan| plan.path == *path)
                || step.bookkeeping.contains(path))
                && step.changes.iter().any(|change| change.path == *path)
        });
        error.kind != Kind::UnbackedFlip && !error.files.is_empty()
    });
    let mut paths: Vec<_> = errors.iter().flat_map(|error| error.files.clone()).collect();
    paths.sort_unstable();
    paths.dedup();
    (!paths.is_empty()).then(|| (paths, Refusal::for_rules(review.actor, &errors)))
}

/// The subject that the agent would have written. A commit that names no story is credited to every
/// story that it marks done. If more of those stories lack work than there are changed files, this
/// credits all the files to one story, preferring one with a check.
fn subject(review: &CommitReview) -> Option<String> {
    let (step, change) = (review.step, review.step.flipping_plan()?);
    let lacks_work = |&index: &usize| {
        change.earlier(index).is_some_and(|(_, record)| step.before.work(record).next().is_none())
    };
    let without_work: Vec<_> = change.flips().filter(lacks_work).collect();
    let checked = without_work.iter().find(|&&index| change.stories()[index].check.is_some());
    let index = match change.flips().collect::<Vec<_>>()[..] {
        [only] => only,
        _ => *checked
            .or(without_work.first())
            .filter(|_| without_work.len() > step.code().count())?,
    };
    let story = &change.stories()[index];
    Some(text::line(&format!("feat: {} - {}", story.name_in_messages(), story.title), 100))
}
