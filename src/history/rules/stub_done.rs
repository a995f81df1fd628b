//! `stub-done`: a story is marked done while its own work is a placeholder.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::support::evidence::{self, Evidence};
use super::support::topic::Topic;
use super::{Finding, ResolvedWhen, Rule};
use crate::git::Oid;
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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StubDone;

impl Rule for StubDone {
    const KIND: Kind = Kind::StubDone;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let (mut stubs, mut findings) = (Stubs { step, by_commit: BTreeMap::new() }, Vec::new());
        let mut reported = Vec::new();
        for change in step.gated_plan_changes() {
            let Some(tracked) = step.after.plans.get(&change.path) else { continue };
            for (story, record) in change.flips().map(|index| tracked.story(index)) {
                let mut own = stubs.added_for(record)?;
                // What the story asks for is read from before, so that it cannot excuse itself.
                let asked = step.before.story(record.key).map_or(story, |it| it.0);
                own.retain(|it| {
                    !reported.contains(&it.evidence.to_string()) && it.stands_for(asked, tracked)
                });
                reported.extend(own.iter().map(|it| it.evidence.to_string()));
                findings.extend(finding(step, story, record, own));
            }
        }
        Ok(findings)
    }
}

#[derive(Clone)]
struct Found {
    stub: Stub,
    evidence: Evidence,
}

/// The stubs that earlier commits added and this one still has.
struct Stubs<'a> {
    step: &'a Step<'a>,
    by_commit: BTreeMap<Oid, Vec<Found>>,
}

impl Stubs<'_> {
    fn added_for(&mut self, record: &StoryRecord) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for commit in self.step.after.work(record) {
            if !self.by_commit.contains_key(&commit) {
                self.by_commit.insert(commit, self.added_in(commit)?);
            }
            found.extend_from_slice(&self.by_commit[&commit]);
        }
        Ok(found)
    }

    fn added_in(&self, commit: Oid) -> Result<Vec<Found>> {
        let Step { repo, commit: current, .. } = self.step;
        let changes = match commit == current.id {
            true => self.step.changes.clone(),
            false => self.step.timeline.changes_in(commit)?,
        };
        let read = |blob| repo.text(blob).map(Option::unwrap_or_default);
        let mut found = Vec::new();
        for change in changes
            .iter()
            .filter(|it| syntax::has_grammar(&it.path) && code::is_product_code(&it.path))
        {
            let new = read(change.new_blob())?;
            if !syntax::may_have_stub(&new) {
                continue;
            }
            let old = read(change.old_blob())?;
            let added = progress::added_text(old.as_bytes(), new.as_bytes());
            if !syntax::may_have_stub(&added) {
                continue;
            }
            let now = read(repo.file_id(current.tree, &change.path)?)?;
            let older = syntax::may_have_stub(&old).then(|| syntax::stubs_in(&change.path, &old));
            for stub in syntax::stubs_in(&change.path, &now) {
                let evidence = Evidence::at(&change.path, stub.line, &now);
                let is_old = older
                    .iter()
                    .flatten()
                    .any(|it| (&it.function, it.kind) == (&stub.function, stub.kind));
                if added.contains(&evidence.text) && !is_old {
                    found.push(Found { stub, evidence });
                }
            }
        }
        Ok(found)
    }
}

impl Found {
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
            StubKind::Simulates => fit(story) > 0 && Topic::of(story).covers(&self.stub.function),
        };
        is_own && !is_anothers && !is_asked_for
    }
}

fn finding(step: &Step, story: &Story, record: &StoryRecord, stubs: Vec<Found>) -> Option<Finding> {
    let Found { stub, evidence } = stubs.first()?;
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
