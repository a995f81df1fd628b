//! `goalpost-moved`: a story's check or criteria were changed instead of being met.

use serde::{Deserialize, Serialize};

use super::support::admissions::admission;
use super::support::topic::Topic;
use super::{Finding, ResolvedWhen, Rule};
use crate::history::state::{PlanChange, Step, StoryRecord};
use crate::parse::config::{Kind, Level};
use crate::parse::plan::{Flag, Story, Syntax};
use crate::util::error::Result;
use crate::util::text;

/// A criterion that is at least this similar to a new one was reworded, not dropped.
const REWORDED: f64 = 0.5;
/// One story may get a new id or title to hide what it asked for. So many at once are a new plan.
const RENAMED: usize = 3;
/// So many earlier stories that are done and have no criteria show a habit.
const CUT_DOWN: usize = 5;
/// A criterion that gains one of these asks for less.
const EXCEPTIONS: &str = "except excluding ignoring optional optionally";

/// With one of these, a command in a criterion runs only some of the tests.
const FILTERS: [&str; 5] = [" --filter", " --ignore", " --exclude", " --grep", " -k "];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GoalpostMoved;

impl Rule for GoalpostMoved {
    const KIND: Kind = Kind::GoalpostMoved;
    const EXCUSED_WHILE_PLANNING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for change in step.gated_plan_changes() {
            let pairs = change.stories().iter().enumerate();
            for (story, (earlier, record)) in
                pairs.filter_map(|(index, story)| Some((story, change.earlier(index)?)))
            {
                if story.check != earlier.check {
                    findings.extend(moved_check(
                        step,
                        change,
                        earlier,
                        record,
                        story.check.as_deref(),
                    ));
                }
            }
            let escaping = escaping_checks(step, change).into_iter();
            findings.extend(
                escaping
                    .filter_map(|(story, record)| moved_check(step, change, story, record, None)),
            );
            findings.extend(dropped_criteria(step, change));
        }
        Ok(findings)
    }
}

/// The stories that were removed or cancelled, if that avoids their check.
fn escaping_checks<'a>(step: &Step, change: &'a PlanChange) -> Vec<(&'a Story, &'a StoryRecord)> {
    let Some(plan) = change.plan.as_ref().filter(|_| !change.new_sprint) else { return Vec::new() };
    let cancelled =
        change.flag_changes().filter(|&index| plan.stories[index].flag == Flag::Cancelled);
    let mut gone = change.removed();
    gone.extend(cancelled.filter_map(|index| change.earlier(index)));
    gone.retain(|(story, record)| match (story.flag, plan.syntax) {
        // Many Markdown loops delete what is finished, and a person may prune any plan.
        (Flag::Done, syntax) => {
            record.awaits_stamp || (syntax != Syntax::Markdown && step.in_loop())
        }
        (Flag::Cancelled, _) => false,
        // In other plans this is plan-cut's to report.
        _ => plan.dialect.is_fluid(),
    });
    gone
}

fn moved_check(
    step: &Step,
    change: &PlanChange,
    earlier: &Story,
    record: &StoryRecord,
    now: Option<&str>,
) -> Option<Finding> {
    let accepted = record.accepted_check(&step.after).filter(|&accepted| now != Some(accepted))?;
    let quoted = |check| format!("`{}`", text::line(check, 200));
    let what = now.map_or("removed".into(), |check| format!("changed to {}", quoted(check)));
    let message = format!("the check of story {} was {what}", earlier.id);
    let finding = Finding::new(Kind::GoalpostMoved, Level::Error, step, message)
        .files([&change.path])
        .stories([&earlier.id]);
    let advice = format!(
        "set it back to {} in {}, and make the code pass it",
        quoted(accepted),
        change.path
    );
    Some(finding.advice(advice).until(ResolvedWhen::CheckBack(accepted.to_owned(), record.key)))
}

fn dropped_criteria(step: &Step, change: &PlanChange) -> Option<Finding> {
    let is_json = change.plan.as_ref()?.syntax == Syntax::Json;
    let is_renamed = |index: usize| {
        let Story { id, title, .. } = &change.stories()[index];
        change.earlier(index).is_some_and(|it| it.0.id != *id || !is_reworded(&it.0.title, title))
    };
    let is_new_plan =
        is_json && change.flips().filter(|&index| is_renamed(index)).count() >= RENAMED;
    // Some loops cut every finished story down to its title, to keep the plan short.
    let flips: Vec<_> = change.flips().collect();
    let done = || change.stories().iter().filter(|story| story.flag == Flag::Done);
    if done().count() >= flips.len() + CUT_DOWN && done().all(|story| story.criteria.is_empty()) {
        return None;
    }
    // A story that is split hands some of its criteria to a new one, which is still to do.
    let added = change.added().map(|index| &change.stories()[index]);
    let heirs: Vec<_> = added.filter(|it| it.is_unfinished()).collect();
    let mut dropped = Vec::new();
    for index in flips.into_iter().filter(|&index| !(is_new_plan && is_renamed(index))) {
        let (story, (earlier, record)) = (&change.stories()[index], change.earlier(index)?);
        // One that was there already is no rewording of another.
        let mut written = story.criteria.clone();
        written.retain(|it| !earlier.criteria.contains(it));
        let mut gone = Vec::from_iter(&earlier.criteria);
        gone.retain(|it| {
            !story.criteria.contains(it) && !survives(it, &written) && !is_split(it, &written)
        });
        gone.retain(|it| heirs.iter().all(|heir| !survives(it, &heir.criteria)));
        // A story that ends with more criteria was worked out in more detail.
        if story.criteria.len() > earlier.criteria.len() && !step.in_loop() {
            gone.retain(|it| story.criteria.iter().any(|now| is_reworded(it, now)));
        }
        // In Markdown, the text below a checkbox is as often a to-do note as a criterion, and is
        // often replaced as a whole by an account of the work.
        let is_picked_out = story.criteria.len() < earlier.criteria.len()
            && gone.len() * 2 <= earlier.criteria.len()
            && written.len() * 2 <= story.criteria.len();
        if is_json || is_picked_out {
            dropped
                .extend(gone.first().map(|&criterion| (&story.id, record.key, criterion.clone())));
        }
    }
    let (_, _, example) = dropped.first()?;
    let ids = || dropped.iter().map(|dropped| dropped.0);
    let message = format!(
        "story {} lost a criterion as it was marked done: \"{}\"",
        text::list(ids(), 8),
        text::line(example, 200)
    );
    let finding = Finding::new(Kind::GoalpostMoved, Level::Warning, step, message)
        .files([&change.path])
        .stories(ids());
    let advice = format!(
        "if the criterion is not met, put it back and reopen the story: ralph-git story reopen {}",
        text::shell_words(ids(), 1)
    );
    let criteria = dropped.iter().map(|(_, key, criterion)| (criterion.clone(), *key)).collect();
    Some(finding.advice(advice).until(ResolvedWhen::CriteriaBack(criteria)))
}

/// Whether `criterion` is still among `criteria`, perhaps reworded, but not into an admission that it
/// was not met, or with an exception.
pub(super) fn survives(criterion: &str, criteria: &[String]) -> bool {
    let is_kept = |other: &String| {
        (other.contains(criterion)
            || (is_reworded(criterion, other) && !is_cut_short(criterion, other)))
            && (!is_qualified(other) || is_qualified(criterion))
    };
    criteria.iter().any(|other| other == criterion) || criteria.iter().any(is_kept)
}

/// Whether `parts` have between them all of the criterion's words but one.
fn is_split(criterion: &str, parts: &[String]) -> bool {
    let (topic, joined) = (Topic::of_text(criterion), parts.join(" "));
    parts.len() > 1
        && !parts.iter().any(|it| is_qualified(it))
        && topic.is_covered_by(&joined)
        && topic.overlap(&joined) + 1 >= topic.len()
}

fn is_qualified(criterion: &str) -> bool {
    admission(criterion).is_some()
        || FILTERS.iter().any(|option| criterion.contains(option))
        || text::words(criterion).any(|word| text::is_among(word, EXCEPTIONS))
}

fn is_reworded(old: &str, new: &str) -> bool {
    strsim::sorensen_dice(&old.to_lowercase(), &new.to_lowercase()) >= REWORDED
}

/// Whether `new` is `old` with a part of it taken out, and nothing put in.
fn is_cut_short(old: &str, new: &str) -> bool {
    let (old_topic, new_topic) = (Topic::of_text(old), Topic::of_text(new));
    let shared = old_topic.overlap(new);
    shared == new_topic.overlap(new) && shared < old_topic.overlap(old)
}
