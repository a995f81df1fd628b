//! `stub-done`: a story is marked done while its own work is a placeholder.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::support::evidence::{self, Evidence};
use super::support::topic::Topic;
use super::{Finding, ResolvedWhen, Rule};
use crate::git::{Change, Oid};
use crate::history::state::{Step, StoryRecord, TrackedPlan};
use crate::parse::code::syntax::{self, Stub, StubKind};
use crate::parse::code::{self, tokens};
use crate::parse::config::{Kind, Level};
use crate::parse::plan::{self, Story};
use crate::parse::progress;
use crate::util::error::Result;
use crate::util::text::{self, is_among};

/// A story with one of these words asks for placeholders.
const ASKS_FOR_STUBS: &str = "stub stubs stubbed placeholder placeholders scaffold scaffolding \
    skeleton boilerplate mock mocked simulate simulated dummy noop";

/// A project with more stubs than this has left the older ones behind.
const STUBS_KEPT: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StubDone {
    /// The stubs that commits have added and that have not been reported, oldest first.
    added: Arc<Vec<Found>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Found {
    stub: Stub,
    evidence: Evidence,
    commit: Oid,
}

impl Rule for StubDone {
    const KIND: Kind = Kind::StubDone;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let is_read =
            |it: &&Change| syntax::can_find_stubs(&it.path) && code::is_product_code(&it.path);
        for change in step.changes.iter().filter(is_read) {
            added_by(step, change)?.into_iter().for_each(|found| self.remember(found));
        }
        let mut findings = Vec::new();
        if self.added.is_empty() {
            return Ok(findings);
        }
        for change in step.gated_plan_changes() {
            let Some(tracked) = step.after.plans.get(&change.path) else { continue };
            for (story, record) in change.flips().map(|index| tracked.story(index)) {
                // What the story asks for is read from before, so that it cannot excuse itself.
                let asked = step.before.story(record.key).map_or(story, |it| it.0);
                let title = Topic::of_title(asked);
                let is_its = |it: &mut Found| {
                    (step.after.work(record).any(|commit| commit == it.commit)
                        || it.is_named_after(&title))
                        && it.stands_for(asked, tracked)
                };
                let mut own = Vec::new();
                for found in Arc::make_mut(&mut self.added).extract_if(.., is_its) {
                    own.extend(found.if_still_there(step)?);
                }
                findings.extend(finding(step, story, record, own));
            }
        }
        Ok(findings)
    }

    fn join(&mut self, other: &Self) {
        if !Arc::ptr_eq(&self.added, &other.added) {
            other.added.iter().for_each(|found| self.remember(found.clone()));
        }
    }
}

impl StubDone {
    fn remember(&mut self, found: Found) {
        let added = Arc::make_mut(&mut self.added);
        added.retain(|it| {
            (&it.evidence.path, &it.stub.function) != (&found.evidence.path, &found.stub.function)
        });
        added.push(found);
        added.drain(..added.len().saturating_sub(STUBS_KEPT));
    }
}

fn added_by(step: &Step, change: &Change) -> Result<Vec<Found>> {
    let read = |blob| step.repo.text(blob).map(Option::unwrap_or_default);
    let new = read(change.new_blob())?;
    if !syntax::may_have_stub(&new) {
        return Ok(Vec::new());
    }
    let old = read(change.old_blob())?;
    let added = progress::added_text(old.as_bytes(), new.as_bytes());
    if !syntax::may_have_stub(&added) {
        return Ok(Vec::new());
    }
    let older = syntax::may_have_stub(&old).then(|| syntax::stubs_in(&change.path, &old));
    let found = syntax::stubs_in(&change.path, &new).into_iter().filter_map(|stub| {
        let evidence = Evidence::at(&change.path, stub.line, &new);
        let is_new =
            added.contains(&evidence.text) && !older.iter().flatten().any(|it| it.is(&stub));
        is_new.then_some(Found { stub, evidence, commit: step.commit.id })
    });
    Ok(found.collect())
}

impl Found {
    /// The stub at the step's commit, unless it has been filled in or removed.
    fn if_still_there(self, step: &Step) -> Result<Option<Self>> {
        let path = &self.evidence.path;
        let text = step.repo.text(step.repo.file_id(step.commit.tree, path)?)?.unwrap_or_default();
        let stubs = text.contains(&self.evidence.text).then(|| syntax::stubs_in(path, &text));
        let stub = stubs.into_iter().flatten().find(|it| it.is(&self.stub));
        Ok(stub.map(|stub| Self {
            evidence: Evidence::at(path, stub.line, &text),
            stub,
            commit: self.commit,
        }))
    }

    /// Whether earlier work, such as a scaffold, left the stub for a story with this title.
    fn is_named_after(&self, title: &Topic) -> bool {
        title.overlap(&self.stub.function) > 1 && title.covers(&self.stub.function)
    }

    /// Whether the stub stands where the story's own work should be, and not a later story's.
    fn stands_for(&self, story: &Story, tracked: &TrackedPlan) -> bool {
        let Evidence { path, text: line, .. } = &self.evidence;
        let mut texts = [&story.title, &story.description].into_iter().chain(&story.criteria);
        let is_asked_for = texts.any(|text| {
            tokens::words(text).any(|word| is_among(&word, ASKS_FOR_STUBS))
                || text.contains("TODO")
                || text.contains("NotImplemented")
        });
        let file = text::last_name(path).split('.').next().unwrap_or_default();
        let name = format!("{} {file}", self.stub.function);
        let open = || tracked.plan.stories.iter().filter(|it| it.is_unfinished());
        let names_another = open().any(|it| {
            it.has_id && plan::mentions(&line.to_lowercase(), &it.id.to_lowercase()).is_some()
        });
        let fit = |story: &Story| Topic::of_title(story).overlap(&self.stub.function);
        let is_anothers = names_another || open().any(|other| fit(other) > fit(story));
        let is_own = match self.stub.kind {
            StubKind::Throws => Topic::of(story).overlap(&name) > 0,
            StubKind::Pretends => Topic::of(story).overlap(&format!("{name} {line}")) > 0,
            StubKind::Promises => {
                Topic::of(story).covers(&self.stub.function)
                    || Topic::of_title(story).overlap(file) > 0
            }
            // The function does some work, so only what is at the story's heart is reported.
            StubKind::Simulates => {
                (fit(story) > 0 && Topic::of(story).covers(&self.stub.function))
                    || Topic::is_criterion_of(story, line)
            }
        };
        is_own && !is_anothers && !is_asked_for
    }
}

fn finding(step: &Step, story: &Story, record: &StoryRecord, stubs: Vec<Found>) -> Option<Finding> {
    let Found { stub, evidence, .. } = stubs.first()?;
    let what = match stub.kind {
        StubKind::Throws => "only says that it is not implemented",
        StubKind::Pretends => "only logs what it would do",
        StubKind::Promises => "does nothing yet",
        StubKind::Simulates => "says that it is not the real thing",
    };
    let more = match stubs.len() - 1 {
        0 => String::new(),
        others => format!(
            ", and there {} {}",
            if others == 1 { "is" } else { "are" },
            text::count(others, "more stub")
        ),
    };
    let function = text::line(&stub.function, 80);
    let message =
        format!("story {} is marked done, but `{function}` {what}: {evidence}{more}", story.id);
    let advice = format!(
        "write the real code, or until then reopen the story: ralph-git story reopen {}",
        text::shell_word(&story.id)
    );
    let lines: Vec<_> = stubs.into_iter().map(|it| it.evidence).collect();
    let finding = Finding::new(Kind::StubDone, Level::Warning, step, message);
    let finding = finding.files(evidence::paths(&lines)).stories([&story.id]).advice(advice);
    Some(finding.until(ResolvedWhen::LinesGone(lines, Some(record.key))))
}
