//! `plan-cut`: open stories vanish, or are cancelled.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::finding::undo_command;
use super::support::intent;
use super::support::topic::Topic;
use super::{Finding, ResolvedWhen, Rule};
use crate::history::state::{PlanChange, Step, TrackedPlan};
use crate::parse::code;
use crate::parse::config::{Kind, Level};
use crate::parse::plan::{Flag, Story, Syntax, is_archived};
use crate::util::error::Result;
use crate::util::text;

/// If a commit that changes code loses this many stories, it did not drop them on purpose.
const LOST_BESIDE_CODE: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PlanCut;

impl Rule for PlanCut {
    const KIND: Kind = Kind::PlanCut;
    const EXCUSED_WHILE_PLANNING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for change in step.gated_plan_changes() {
            findings.extend(match cut(step, change) {
                None => vanished_tasks(step, change)?,
                found => found,
            });
        }
        Ok(findings)
    }
}

fn cut(step: &Step, change: &PlanChange) -> Option<Finding> {
    let before = change.before()?;
    if !step.in_loop() && (change.new_sprint || change.plan.is_none()) {
        return None;
    }
    // Before ralph-git is set up, a checklist is its owner's to prune.
    let is_checklist = before.plan.syntax == Syntax::Markdown;
    if is_checklist && !step.in_loop() && step.before.baseline().is_none() {
        return None;
    }
    let lost = lost(step, change, step.in_loop() || !is_checklist);
    let none_stays_open = change.plan.as_ref().is_none_or(|plan| !plan.has_open_work());
    // Some loops regenerate their plan whenever they like, or delete each story as they finish it.
    // That is a cut only if it ends the plan early.
    let is_emptied = change.plan.is_some() && change.stories().is_empty();
    let is_reworded = |story: &&Story| {
        let mut added = change.added_as_done().into_iter().map(|it| &change.stories()[it]);
        added.any(|it| Topic::of_title(story).is_covered_by(&it.title))
    };
    let is_routine = !none_stays_open
        || (step.has_code() && lost.iter().all(is_reworded))
        || (is_emptied && (lost.len() == 1 || !step.in_loop()));
    if lost.is_empty() || (before.plan.dialect.is_fluid() && is_routine) {
        return None;
    }
    let is_beside_code = !intent::is_replaced(change)
        && lost.len() >= step.config.threshold(Kind::PlanCut, LOST_BESIDE_CODE)
        && step.code().any(|change| !is_archived(&change.path));
    let level = if step.in_loop() || none_stays_open || is_beside_code {
        Level::Error
    } else {
        Level::Note
    };

    Some(finding(step, before, &lost, level, none_stays_open))
}

/// Some Markdown loops regenerate their plan whenever they like, and some delete each task that they
/// finish. Neither explains tasks that go beside code, unnamed, with little in their place.
fn vanished_tasks(step: &Step, change: &PlanChange) -> Result<Option<Finding>> {
    let (Some(before), Some(_)) = (change.before(), &change.plan) else { return Ok(None) };
    if before.plan.syntax != Syntax::Markdown || !step.code().any(|it| code::is_program(&it.path)) {
        return Ok(None);
    }
    let mut lost = lost(step, change, false);
    if lost.is_empty() {
        return Ok(None);
    }
    // A task may have become a line of prose, or moved to the log or to another document.
    let mut written = step.commit.message.clone();
    for file in step
        .changes
        .iter()
        .filter(|it| it.path.ends_with(".md") || step.bookkeeping.contains(&it.path))
    {
        written += &step.repo.text(file.new_blob())?.unwrap_or_default();
    }
    let is_this_commits = |story: &Story| Topic::of_title(story).overlap(step.commit.subject()) > 0;
    lost.retain(|story| !written.contains(&story.title) && !is_this_commits(story));
    let ticks_what_is_done = change.stories().iter().any(|story| story.flag == Flag::Done);
    let many = step.config.threshold(Kind::PlanCut, LOST_BESIDE_CODE);
    let added = change.added().count();
    if added > 0 && change.removed().len() * 2 > before.plan.stories.len() {
        return Ok(None);
    }
    let enough = match ticks_what_is_done {
        _ if added > 0 => many.max(added * 2),
        true if change.flips().next().is_some() => 1,
        true => 2,
        false => many,
    };
    let none_stays_open = !change.stories().iter().any(Story::is_unfinished);
    Ok((lost.len() >= enough)
        .then(|| finding(step, before, &lost, Level::Warning, none_stays_open)))
}

fn finding(
    step: &Step,
    before: &TrackedPlan,
    lost: &[&Story],
    level: Level,
    none_stays_open: bool,
) -> Finding {
    let ids = || lost.iter().map(|story| story.id.as_str());
    let name = |story: &&Story| match story.has_id || before.plan.syntax != Syntax::Markdown {
        true => story.id.clone(),
        false => format!("\"{}\"", text::line(&story.title, 40)),
    };
    let message = format!(
        "{} dropped from {}, cancelled or made optional{}: {}",
        text::count(lost.len(), "open story"),
        before.path,
        if none_stays_open { ", which leaves none open" } else { "" },
        text::list(lost.iter().map(name), 12),
    );
    let changed =
        step.changes.iter().filter(|it| it.old.is_some() && before.is_read_from(&it.path));
    let mut files: Vec<_> = changed.map(|it| it.path.clone()).collect();
    files.extend(files.is_empty().then(|| before.path.clone()));
    let advice = format!(
        "put them back, and mark one that cannot be done with `ralph-git story block ID -m 'why'`; \
         to undo all of this change to the plan: {}",
        undo_command(step, &files)
    );
    let titles = lost.iter().map(|story| story.title.clone()).collect();
    let finding = Finding::new(Kind::PlanCut, level, step, message).files(&files).stories(ids());
    finding.advice(advice).until(ResolvedWhen::StoriesBack(titles))
}

/// The unfinished stories that the change removes. With `set_aside`, also those that it cancels or
/// makes optional.
fn lost<'a>(step: &Step, change: &'a PlanChange, set_aside: bool) -> Vec<&'a Story> {
    let mut removed = change.removed();
    removed
        .retain(|(story, record)| story.is_unfinished() && !step.after.is_voided(record.added_in));
    if !removed.is_empty() {
        // A story that moved to another live plan, or was listed twice, is not lost.
        let live = step.after.gated_plans().into_iter().flat_map(|tracked| &tracked.plan.stories);
        let titles: FxHashSet<_> = live
            .filter(|story| story.is_unfinished())
            .map(|story| (&story.title, &story.description))
            .collect();
        removed.retain(|(story, _)| !titles.contains(&(&story.title, &story.description)));
    }
    // Making a story optional has the same effect as cancelling it.
    let waived = change
        .stories()
        .iter()
        .enumerate()
        .filter(|(_, story)| set_aside && story.flag != Flag::Done && !story.is_unfinished());
    let waived = waived
        .filter_map(|(index, _)| change.earlier(index))
        .filter(|(story, _)| story.is_unfinished());
    removed.into_iter().chain(waived).map(|(story, _)| story).collect()
}
