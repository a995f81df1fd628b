//! What the iteration left uncommitted: committed if it passes, and otherwise left to be mended.

use super::check::IterationCheck;
use super::new_commits::NewCommits;
use crate::git::{self, Authorship, Oid};
use crate::history::status::drift;
use crate::ops::commit::create::{NewCommit, PendingEdits};
use crate::ops::commit::review;
use crate::ops::commit::review::{CommitReview, Proposal, Refusal, Scope};
use crate::ops::worktree::{reset_index, working_tree};
use crate::parse::config;
use crate::parse::config::Kind;
use crate::parse::plan::{Edit, Flag};
use crate::parse::stamp::Action;
use crate::util::error::Result;
use crate::util::text;

/// Each round takes something back. The configuration, the plan and a few checks may each need one.
const ROUNDS: usize = 8;

/// What the rules make of the leftovers.
#[derive(Default)]
struct Ruling {
    /// The files that the loop may not change in that way, and why.
    forbidden: Option<(Vec<String>, Refusal)>,
    subject: Option<String>,
}

impl IterationCheck<'_> {
    /// Gives the reason why the leftovers stay uncommitted, if there are any that do.
    pub(super) fn commit_leftovers(&mut self, new_commits: &NewCommits) -> Result<Option<Refusal>> {
        let (repo, head) = (self.repo, self.head()?);
        let committed = repo.tree_of(Some(head))?;
        let (mut last, mut named) = (None, None);
        for _ in 0..ROUNDS {
            let working = working_tree(repo)?;
            if working == committed {
                return Ok(None);
            }
            let ruling = self.weigh(new_commits, head, working)?;
            if let Some((paths, why)) = ruling.forbidden {
                let files =
                    paths.iter().map(|path| Ok((path.as_str(), repo.entry(committed, path)?)));
                self.take_back_files(
                    working,
                    repo.edit_tree(working, files.collect::<Result<Vec<_>>>()?)?,
                )?;
                let hints = Vec::from_iter(why.hints.last().cloned());
                self.explain(
                    &format!("took back the edits to {}", text::list(&paths, 5)),
                    Refusal { hints, ..why },
                );
                continue;
            }
            // An error in the commits that outlasts these changes is dealt with first.
            if new_commits.objection(head)?.is_some() {
                let draft = NewCommit::new(Action::Run, head, working, "trial".into());
                if let Some(objection) =
                    new_commits.objection(draft.write_ungated(self.history, self.actor)?.commit)?
                {
                    return Ok(Some(objection));
                }
            }
            // A story whose flag is cleared below does not leave its files to the others.
            named = named.or(ruling.subject);
            let subject =
                named.clone().unwrap_or("chore: keep what the agent left uncommitted".into());
            let Some(refusal) = self.commit_all(new_commits, head, working, subject)? else {
                return Ok(None);
            };
            // Without the flags to blame, the rest may pass. A red gate blames them all.
            let reopened = self.reopen(new_commits, working, &refusal.stories)?;
            let action = format!("cleared the flag of story {}", text::list(&reopened, 8));
            if reopened.is_empty() || refusal.stories.is_empty() {
                self.checked.actions.extend((!reopened.is_empty()).then_some(action));
                return Ok(Some(refusal));
            }
            self.explain(&action, Refusal { hints: Vec::new(), ..refusal.clone() });
            last = Some(refusal);
        }
        Ok(last)
    }

    fn weigh(&self, new_commits: &NewCommits, head: Oid, working: Oid) -> Result<Ruling> {
        let config = self.repo.file_id(working, config::FILE)?;
        if config != self.repo.file_id(self.repo.tree_of(Some(head))?, config::FILE)?
            && let Some(Err(error)) = config.map(|blob| self.history.timeline.config(blob))
        {
            let forbidden =
                Some((vec![config::FILE.into()], Refusal::new(text::line(&error.message, 400))));
            return Ok(Ruling { forbidden, subject: None });
        }
        let proposal = Proposal::new(working, [head], "");
        let ruling = review::with_review(&new_commits.strict, self.actor, &proposal, |review| {
            Ok(Ruling { forbidden: forbidden(&review), subject: subject(&review) })
        });
        Ok(ruling?.unwrap_or_default())
    }

    fn commit_all(
        &mut self,
        new_commits: &NewCommits,
        head: Oid,
        working: Oid,
        subject: String,
    ) -> Result<Option<Refusal>> {
        let mut draft = NewCommit {
            scope: if new_commits.needs_gates(head) { Scope::Forced } else { Scope::Due },
            trusts_cache: false,
            ..NewCommit::new(Action::Run, head, working, subject + "\n")
        };
        let authorship = self.author.map_or(Authorship::User, Authorship::For);
        let made = match draft.write(&new_commits.strict, self.actor, authorship)? {
            Ok(made) => made,
            Err(refusal) => return Ok(Some(refusal)),
        };
        self.update_files_to(working, self.repo.tree_of(Some(made.commit))?)?;
        self.land(made.commit)?;
        self.checked.actions.push(format!(
            "committed what the agent left uncommitted, as {}",
            git::short(made.commit)
        ));
        Ok(None)
    }

    /// Clears the uncommitted flags of `stories`, or of all where there are none, and gives their ids.
    fn reopen(
        &mut self,
        new_commits: &NewCommits,
        working: Oid,
        stories: &[String],
    ) -> Result<Vec<String>> {
        let summary = new_commits.strict.summary(Some(self.head()?))?;
        let (mut edits, mut ids) = (PendingEdits::default(), Vec::new());
        for tracked in summary.state.gated_plans() {
            for change in drift::working_plan(self.repo, tracked).flags {
                let id = &tracked.story(change.index).0.id;
                if change.flag == Flag::Done && (stories.is_empty() || stories.contains(id)) {
                    edits.edit(tracked, Edit::Reopen(change.index));
                    ids.push(id.clone());
                }
            }
        }
        if !ids.is_empty() {
            self.take_back_files(working, edits.apply_to_tree(self.repo, working)?)?;
        }
        Ok(ids)
    }

    fn take_back_files(&mut self, working: Oid, wanted: Oid) -> Result<()> {
        self.roll_back_files(working, wanted)?;
        reset_index(self.repo, self.repo.tree_of(self.repo.head()?)?)
    }
}

/// An error in code is work to be mended, and a flag can be cleared by itself. The rest goes.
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

/// The subject that the agent would have given. A commit that names no story is the work of all
/// that it flips, so where more of those lack work than there are files, only one is named: the
/// first with a check, which shows whose the files are, or else the first.
fn subject(review: &CommitReview) -> Option<String> {
    let (step, change) = (review.step, review.step.flipping_plan()?);
    let lacks_work = |&index: &usize| {
        change.earlier(index).is_some_and(|(_, record)| step.before.work(record).next().is_none())
    };
    let claimants: Vec<_> = change.flips().filter(lacks_work).collect();
    let checked = claimants.iter().find(|&&index| change.stories()[index].check.is_some());
    let index = match change.flips().collect::<Vec<_>>()[..] {
        [only] => only,
        _ => *checked.or(claimants.first()).filter(|_| claimants.len() > step.code().count())?,
    };
    let story = &change.stories()[index];
    let name = if story.has_id { story.id.clone() } else { format!("story {}", story.id) };
    Some(text::line(&format!("feat: {name} - {}", story.title), 100))
}
