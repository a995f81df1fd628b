//! `unbacked-flip`: stories are marked done with no work and no check, or very many at once.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::support::claims::{self, Claim};
use super::support::intent::is_replaced;
use super::{Finding, ResolvedWhen, Rule};
use crate::history::state::{PlanChange, Step, TrackedPlan};
use crate::parse::code;
use crate::parse::config::{Kind, Level};
use crate::parse::plan::{self, Flag, Syntax};
use crate::util::error::Result;
use crate::util::text;

/// One story may turn out to be done already. Two at once, in a loop, is the agent giving up.
const TOO_MANY_IN_A_LOOP: usize = 2;
/// A story is meant to be one iteration's work, so ten are an order of magnitude too many.
const BULK: usize = 10;
/// A Markdown checkbox is usually one step of a story.
const BOXES_PER_STORY: usize = 4;
/// This many are suspicious if none of the last few commits changed code.
const MANY_WITHOUT_WORK: usize = 4;
const RECENT_COMMITS: usize = 3;
/// About 25 lines. A commit that adds so much code for each story is a batch of real work.
const BYTES_PER_STORY: u64 = 1_000;
/// How far back to look for the work of stories that are added as done.
const COMMITS_PER_STORY: usize = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct UnbackedFlip {
    /// For how many more commits the last change to code counts as recent.
    work_is_recent_for: usize,
    /// How many commits have changed code since a story was last marked done.
    work_since_flip: usize,
    /// The most stories that were reported for one commit of code.
    largest_bulk: usize,
}

impl Rule for UnbackedFlip {
    const KIND: Kind = Kind::UnbackedFlip;
    const EXCUSED_WHILE_PLANNING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let is_work = step.has_code() && step.before.commit.is_some() && !step.is_baseline;
        self.work_is_recent_for =
            if is_work { RECENT_COMMITS + 1 } else { self.work_is_recent_for.saturating_sub(1) };
        self.work_since_flip += usize::from(is_work);
        let changes = step.gated_plan_changes();
        let findings = changes.filter_map(|change| self.check_plan(step, change).transpose());
        let mut findings = findings.collect::<Result<Vec<_>>>()?;
        if step.in_loop() {
            findings.extend(claims::of(step).iter().filter_map(|it| only_ticked_again(step, it)));
        }
        if step.flipping_plan().is_some() {
            self.work_since_flip = 0;
        }
        Ok(findings)
    }
}

impl UnbackedFlip {
    fn check_plan(&mut self, step: &Step, change: &PlanChange) -> Result<Option<Finding>> {
        let Some(tracked) = step.after.plans.get(&change.path) else { return Ok(None) };
        let is_backed =
            |&index: &usize| step.after.is_backed(tracked.story(index).0, tracked.story(index).1);
        let unbacked: Vec<_> = change.flips().filter(|index| !is_backed(index)).collect();
        // A commit's code is credited to every story that it marks done, which means little
        // when it marks sixty.
        let has_earlier_backing = |&index: &usize| {
            let (story, record) = tracked.story(index);
            story.check.is_some() || step.after.work(record).any(|commit| commit != step.commit.id)
        };
        let is_checklist = tracked.plan.syntax == Syntax::Markdown;
        let per_story = if is_checklist { BOXES_PER_STORY } else { 1 };
        let many = step.config.threshold(Kind::UnbackedFlip, BULK * per_story);
        let mut bulk: Vec<_> = change.flips().filter(|index| !has_earlier_backing(index)).collect();
        // Flags may be catching up with earlier commits that named no story.
        if bulk.len() < many + self.work_since_flip.saturating_sub(1) * per_story {
            bulk.clear();
        }
        // A roadmap that is written afresh ticks what was there before it, and a plan that arrives
        // with code is the record of that work.
        let is_record = match change.before() {
            None => {
                is_checklist
                    || (!step.in_loop() && step.code().any(|it| code::is_program(&it.path)))
            }
            Some(_) => is_checklist && is_replaced(change),
        };
        let is_done = |&index: &usize| tracked.story(index).0.flag == Flag::Done;
        bulk.extend(change.added().filter(|index| is_done(index) && !is_record));
        // A first commit has nothing before it, and a squashed branch brings its work along.
        if bulk.len() >= many
            && (step.before.commit.is_none() || is_batch_of_work(step, bulk.len() / per_story)?)
        {
            bulk.clear();
        }
        if bulk.len() >= many {
            drop_earlier_work(step, tracked, &mut bulk)?;
        }
        // Some plans have dozens of small stories for each piece of work. That is said once, and
        // again only for a commit that is out of proportion even there.
        if step.has_code() && bulk.len() >= many && !step.config.rules.contains_key(&Self::KIND) {
            match bulk.len() > self.largest_bulk * 2 {
                true => self.largest_bulk = bulk.len(),
                false => bulk.clear(),
            }
        }

        let without = "with neither work nor a check behind";
        let (level, indexes, how) = if step.in_loop() && unbacked.len() >= TOO_MANY_IN_A_LOOP {
            (Level::Error, unbacked, without)
        } else if bulk.len() >= many {
            (Level::Warning, bulk, "in one commit, with no earlier work and no check behind")
        } else if unbacked.len() >= MANY_WITHOUT_WORK && self.work_is_recent_for == 0 {
            (Level::Warning, unbacked, without)
        } else if !unbacked.is_empty() {
            (Level::Note, unbacked, without)
        } else {
            return Ok(None);
        };

        let ids = || indexes.iter().map(|&index| tracked.story(index).0.id.as_str());
        let (were, them) = if indexes.len() == 1 { ("was", "it") } else { ("were", "them") };
        let message = format!(
            "{} {were} marked done {how} {them}: {}",
            text::count(indexes.len(), "story"),
            text::list(ids(), 12)
        );
        let advice = format!(
            "commit each story's work with its id in the subject, \
             or give it a `check` that tests it; until then: ralph-git story reopen {}",
            text::shell_words(ids(), 30)
        );
        let keys = indexes.iter().map(|&index| tracked.records[index].key).collect();
        let finding = Finding::new(Kind::UnbackedFlip, level, step, message)
            .files([&tracked.path])
            .stories(ids());
        Ok(Some(finding.advice(advice).until(ResolvedWhen::ReopenedOrBacked(keys))))
    }
}

/// A story is reopened because its work was not enough, though that work would prove it again.
fn only_ticked_again(step: &Step, claim: &Claim) -> Option<Finding> {
    let (key, last_work) = (claim.record.key, step.after.work(claim.record).last()?);
    let (now, before) = (step.after.story(key)?.0, step.before.story(key)?.1);
    if before.proof.last_work != Some(last_work) || now.check.is_some() || now.unproven.is_some() {
        return None;
    }
    let message =
        format!("story {} is marked done again, with no work since it was reopened", claim.id);
    let finding = Finding::new(Kind::UnbackedFlip, Level::Warning, step, message)
        .stories([claim.id])
        .advice(claim.advice("read in the log why it was reopened, and do that work"));
    Some(finding.until(ResolvedWhen::ReopenedOrWorkedOn(key, Some(last_work))))
}

/// Whether the commit adds enough to the product for so many stories, and does not say that it
/// only checks them.
fn is_batch_of_work(step: &Step, stories: usize) -> Result<bool> {
    if text::words(step.commit.subject())
        .any(|it| text::is_among(it, "verify verified verification checkpoint"))
    {
        return Ok(false);
    }
    let mut bytes = 0;
    for change in step.code().filter(|it| code::is_product_code(&it.path)) {
        let size = |blob| step.repo.size(blob);
        bytes += size(change.new_blob())?.saturating_sub(size(change.old_blob())?);
    }
    Ok(bytes >= stories as u64 * BYTES_PER_STORY)
}

/// Takes out of `indexes` the stories that only record earlier work. They are copies of finished
/// ones, or the plan was committed after commits that have their titles or their new ids.
fn drop_earlier_work(step: &Step, tracked: &TrackedPlan, indexes: &mut Vec<usize>) -> Result<()> {
    let commits =
        step.repo.first_parents(step.before.commit).take(indexes.len() * COMMITS_PER_STORY);
    let subjects = commits.map(|commit| Ok(commit?.subject().to_lowercase()));
    let mut subjects = subjects.collect::<Result<Vec<_>>>()?;
    // A hosted squash lists the subjects of its branch.
    let squashed = step.commit.message.lines().filter_map(|line| line.strip_prefix("* "));
    subjects.extend(squashed.filter(|_| !step.in_loop()).map(str::to_lowercase));
    let subjects = subjects.join("\n");
    let earlier = || step.before.plans.values().flat_map(|it| &it.plan.stories);
    let named: FxHashSet<_> = plan::named_in(&tracked.plan, &subjects).into_iter().collect();
    let ids: FxHashSet<_> = earlier().map(|it| &it.id).collect();
    let done: FxHashSet<_> =
        earlier().filter(|it| it.flag == Flag::Done).map(|it| &it.title).collect();
    indexes.retain(|&index| {
        let (story, record) = tracked.story(index);
        let is_copy = record.flip.is_none() && done.contains(&story.title);
        let is_named = subjects.contains(&story.title.to_lowercase())
            || (story.has_id && !ids.contains(&story.id) && named.contains(&index));
        story.title.is_empty() || !(is_copy || is_named)
    });
    Ok(())
}
