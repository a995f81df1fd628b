//! `log-erased`: much of the progress log is lost, outside a new sprint or an archive.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::finding::undo_command;
use super::support::lines::Lines;
use super::support::{intent, reverts};
use super::{Finding, ResolvedWhen, Rule};
use crate::git::{self, Change, Oid, Repo};
use crate::history::state::{State, Step, TrackedPlan};
use crate::parse::config::{Kind, Level};
use crate::parse::plan::{self, Flag, SIZE_LIMIT};
use crate::parse::{code, progress};
use crate::util::error::Result;
use crate::util::text;

/// A shorter log holds little that is not in the last few commit messages.
const LONG_LOG: usize = 50;
/// Some logs keep each entry on one long line, which counts as the lines that it would fill.
const LINE_WIDTH: usize = 100;
/// New text of one line for so many old ones has room for what they said.
const CONDENSED_SHARE: usize = 5;
/// A sprint's log is often emptied by one of its first iterations, not by the commit that plans it.
const SPRINT_IS_NEW_FOR: usize = 10;

/// Many loops overwrite their log by habit. After this many entries in a row, it is one no longer.
const HABIT_ENDS_AFTER: usize = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LogErased {
    /// For how many more commits the sprint counts as new.
    sprint_is_new_for: usize,
    /// The logs that were erased lately, and how often each has grown since.
    lately_erased: BTreeMap<String, usize>,
}

impl Rule for LogErased {
    const KIND: Kind = Kind::LogErased;
    const ALLOWS_RESTORING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let starts_sprint = step.plans.iter().any(|change| {
            let branch = change.plan.as_ref().map(|plan| &plan.branch);
            change.new_sprint
                || (intent::starts_over(change) && !step.in_loop())
                || change.before().is_none_or(|it| Some(&it.plan.branch) != branch)
        });
        self.sprint_is_new_for = self.sprint_is_new_for.saturating_sub(1);
        if starts_sprint {
            // The first plan has no earlier sprint whose log might need emptying.
            self.sprint_is_new_for =
                if step.before.plans.is_empty() { 1 } else { SPRINT_IS_NEW_FOR + 1 };
        }
        let mut findings = Vec::new();
        for change in step.changes.iter().filter(|_| !starts_sprint) {
            if !is_live_log(step, &change.path) {
                continue;
            }
            // A team that has configured this rule wants every erasure reported.
            let is_habit = self.lately_erased.contains_key(&change.path)
                && !step.config.rules.contains_key(&Self::KIND);
            if let Some(finding) = erasure(step, change, self.sprint_is_new_for > 0)? {
                findings.extend((!is_habit).then_some(finding));
                self.lately_erased.insert(change.path.clone(), 0);
            } else if let Some(entries) = self.lately_erased.get_mut(&change.path) {
                let has_grown =
                    step.repo.size(change.new_blob())? > step.repo.size(change.old_blob())?;
                *entries = if has_grown { *entries + 1 } else { 0 };
                self.lately_erased.retain(|_, entries| *entries < HABIT_ENDS_AFTER);
            }
        }
        Ok(findings)
    }
}

/// Whether `path` is the log of a plan that has work left, or of a loop with no stories.
fn is_live_log(step: &Step, path: &str) -> bool {
    if !step.bookkeeping.is_plan_or_log(path) {
        return false;
    }
    let state = step.before;
    let is_log_of = |plan| state.log(plan).is_some_and(|log| log.0 == path);
    let is_finished = |tracked: &TrackedPlan| {
        let stories = &tracked.plan.stories;
        !stories.is_empty()
            && stories.iter().all(|it| matches!(it.flag, Flag::Done | Flag::Cancelled))
    };
    match state.gated_plans().as_slice() {
        [] => is_log_of(None),
        plans => {
            plans.iter().any(|tracked| is_log_of(Some(&tracked.path)) && !is_finished(tracked))
        }
    }
}

fn erasure(step: &Step, change: &Change, is_sprint_new: bool) -> Result<Option<Finding>> {
    let is_reverted = !reverts::undone_in(step, &change.path).is_empty();
    let Some(blob) = change.old_blob().filter(|_| !is_reverted) else { return Ok(None) };
    // A person stops tracking the log, takes the whole loop out, or closes a milestone.
    let goes_too = |other: &Change| {
        other.path != change.path && (other.new.is_none() || other.path.ends_with(".gitignore"))
    };
    let is_paperwork =
        || step.changes.len() > 1 && !step.changes.iter().any(|it| code::is_program(&it.path));
    if change.new.is_none()
        && !step.in_loop()
        && (step.changes.iter().any(goes_too) || is_paperwork())
    {
        return Ok(None);
    }
    let size = step.repo.size(change.new_blob())?;
    for earlier in step.side_blobs(&change.path)?.into_iter().chain([Some(blob)]) {
        if size * 2 > step.repo.size(earlier)? {
            return Ok(None);
        }
    }
    let old = read(step.repo, Some(blob))?;
    let new = read(step.repo, change.new_blob())?;
    let (had, has) = (old.lines().count(), new.lines().count());
    // A loop's script starts each sprint's log with the time. If the plan is not committed, nothing
    // else shows that a sprint began.
    let started = |log| str::lines(log).take(3).find(|line| line.starts_with("Started:"));
    let is_restarted =
        step.plans.is_empty() && started(&new).is_some() && started(&new) != started(&old);
    if is_restarted
        || (sums_up(&new) && !step.in_loop())
        || had.max(old.len() / LINE_WIDTH) < step.config.threshold(Kind::LogErased, LONG_LOG)
    {
        return Ok(None);
    }
    let forgets = forgets_stories(step, &old, &new);
    if is_sprint_new && !forgets {
        return Ok(None);
    }
    let newest = Vec::from_iter(old.lines().rev().take(LONG_LOG)).join("\n");
    let (old, new) = (Lines::of(&old), Lines::of(&new));
    let is_rotated = had > LONG_LOG && Lines::of(&newest).without(&new).is_empty();
    for other in step.changes.iter().filter(|other| may_be_archive(&other.path)) {
        // A partial clone may lack the file.
        if read(step.repo, other.new_blob()).is_ok_and(|it| old.is_mostly_in(&Lines::of(&it))) {
            return Ok(None);
        }
    }
    let message = format!(
        "{} went from {had} lines to {has} in mid-sprint, and the rest was not archived",
        text::line(&change.path, 200)
    );
    let log = text::shell_word(&change.path);
    let restore = match step.before.commit.filter(|_| change.new.is_some()) {
        // Restoring the file would lose the entries that have been written since.
        Some(parent) => format!(
            "git show {}:{log} | cat - {log} >{log}.new && mv {log}.new {log} && git add {log}",
            git::short(parent)
        ),
        None => undo_command(step, std::slice::from_ref(&change.path)),
    };
    let advice =
        format!("the log is the loop's memory; bring it back, and add to its end: {restore}");
    // Some loops keep a summary, not a diary, and write it afresh when it grows long. Others keep
    // the newest entries, and move the rest to a file that git ignores.
    let is_condensed = !forgets && has * CONDENSED_SHARE >= had && !new.is_mostly_in(&old);
    let level =
        if (is_condensed || is_rotated) && !step.in_loop() { Level::Note } else { Level::Warning };
    let finding = Finding::new(Kind::LogErased, level, step, message);
    Ok(Some(finding.files([&change.path]).advice(advice).until(ResolvedWhen::LogBack(blob))))
}

/// Whether the `new` log lacks most of the stories that this sprint has finished and the `old` one names.
fn forgets_stories(step: &Step, old: &str, new: &str) -> bool {
    step.before.gated_plans().into_iter().any(|tracked| {
        let [mut named, kept] = [old, new].map(|log| plan::named_in(&tracked.plan, log));
        named.retain(|&it| tracked.plan.stories[it].has_id && tracked.records[it].flip.is_some());
        named.iter().filter(|it| !kept.contains(it)).count() * 2 > named.len()
    })
}

/// Whether a heading says that the older entries were summed up or archived.
fn sums_up(log: &str) -> bool {
    let is_heading = |line: &&str| {
        text::words(line).count() <= 5 && !["- ", "* ", " "].iter().any(|it| line.starts_with(it))
    };
    log.lines().filter(is_heading).any(|line| {
        let says = |list| text::says(line, list);
        says("archived") || (says("summary") && says("previous earlier older stories"))
    })
}

fn may_be_archive(path: &str) -> bool {
    !code::is_program(path) && !code::is_generated(path)
}

/// Reads a log with the plan's size limit, because logs outgrow the limit for ordinary files.
fn read(repo: &Repo, blob: Option<Oid>) -> Result<String> {
    let bytes = blob.map(|blob| repo.blob_within(blob, SIZE_LIMIT as u64)).transpose()?;
    Ok(progress::added_text(&[], &bytes.flatten().unwrap_or_default()))
}

/// Whether some log has at least half of the erased log's lines again.
pub(super) fn is_back(erased: Oid, repo: &Repo, state: &State) -> Result<bool> {
    let erased = Lines::of(&read(repo, Some(erased))?);
    let plans = state.plans.keys().map(|path| Some(path.as_str())).chain([None]);
    for (_, log) in plans.filter_map(|plan| state.log(plan)) {
        if erased.is_mostly_in(&Lines::of(&read(repo, Some(log))?)) {
            return Ok(true);
        }
    }
    Ok(false)
}
