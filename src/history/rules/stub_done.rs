//! `stub-done`: a story is marked done while its own work is a placeholder.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::support::claims::{self, Claim};
use super::support::evidence::{self, Evidence};
use super::support::omissions::{self, Omission};
use super::support::story_work::StoryWork;
use super::support::topic::Topic;
use super::support::{intent, test_changes};
use super::{Finding, ResolvedWhen, Rule};
use crate::git::{Change, Oid};
use crate::history::state::Step;
use crate::parse::code::syntax::{self, Stub, StubKind};
use crate::parse::code::{self, Role, tokens};
use crate::parse::config::{Kind, Level, ProofMode};
use crate::parse::plan::Story;
use crate::util::error::Result;
use crate::util::lines;
use crate::util::text::{self, is_among};

/// A story with one of these words asks for placeholders.
const ASKS_FOR_STUBS: &str = "stub stubs stubbed placeholder placeholders scaffold scaffolding \
    skeleton boilerplate noop soon";

/// So does one with one of these, unless it wants them for its tests or for another mode.
const ASKS_FOR_FAKES: &str = "mock mocked simulate simulated dummy";

/// A story with one of these words may need nothing but documents and tests.
const NEEDS_NO_SOURCE: &str = "doc docs document documents documented documentation readme changelog \
    guide manual tutorial md adr spec specs license licence prompt research investigate evaluate review audit verify \
    qa coverage flaky fixture fixtures e2e";

/// A project with more stubs than this has left the older ones behind.
const STUBS_KEPT: usize = 100;
/// A story's tests are rarely further behind its flag than so many other changes to tests.
const TESTED_KEPT: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StubDone {
    /// The stubs that commits have added and that have not been reported, oldest first.
    added: Arc<Vec<Found>>,
    /// The last commits that changed a file with tests. Only work with tests is read as a whole.
    tested: Arc<Vec<Oid>>,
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
        let is_import = intent::moves_project(step);
        for change in step.changes.iter().filter(|it| !is_import && code::is_product_code(&it.path))
        {
            added_by(step, change)?.into_iter().for_each(|found| self.remember(found));
        }
        if test_changes::sketches(step)?.iter().any(|it| it.new.test_count() > 0) {
            let tested = Arc::make_mut(&mut self.tested);
            tested.drain(..tested.len().saturating_sub(TESTED_KEPT));
            tested.push(step.commit.id);
        }
        let (mut findings, claims) = (Vec::new(), claims::of(step));
        let has_stubs = !self.added.is_empty();
        for claim in claims.iter().filter(|_| has_stubs) {
            let own = self.take_stubs_of(step, claim, claims.len() == 1)?;
            findings.extend(finding(step, claim, own));
        }
        if let [claim] = &claims[..]
            && findings.is_empty()
            && !is_import
            && (must_have_source(step) || self.has_tests(step, claim))
        {
            findings.extend(shortfall(step, claim)?);
        }
        Ok(findings)
    }

    fn join(&mut self, other: &Self) {
        if !Arc::ptr_eq(&self.added, &other.added) {
            other.added.iter().for_each(|found| self.remember(found.clone()));
        }
        let new = Vec::from_iter(other.tested.iter().filter(|it| !self.tested.contains(it)));
        Arc::make_mut(&mut self.tested).extend(new);
    }
}

impl StubDone {
    fn has_tests(&self, step: &Step, claim: &Claim) -> bool {
        step.after.work(claim.record).chain([step.commit.id]).any(|it| self.tested.contains(&it))
    }

    /// Takes out the stubs of a story, and returns those that are still in the code.
    fn take_stubs_of(&mut self, step: &Step, claim: &Claim, is_only: bool) -> Result<Vec<Found>> {
        let asked = claim.asked;
        if asks_for_stubs(asked) {
            return Ok(Vec::new());
        }
        let work: Vec<_> = step.after.work(claim.record).collect();
        let title = Topic::of_title(asked);
        let mut files = match self.added.iter().any(|it| it.is_named_after(&title)) {
            true => StoryWork::of(step, claim)?.paths().cloned().collect(),
            false => BTreeSet::new(),
        };
        files.retain(|path| code::is_product_code(path));
        let is_its = |it: &mut Found| {
            let is_written_for_it = it.commit == step.commit.id || work.contains(&it.commit);
            // If the work went into other files, a comment in this one may be out of date.
            let is_left_for_it = it.is_named_after(&title)
                && (files.is_empty()
                    || files.contains(&it.evidence.path)
                    || (it.stub.kind == StubKind::Throws && title.has_all_of(&it.stub.function)));
            let is_asked_for =
                it.stub.kind == StubKind::Pretends && has_word(asked, "console dry preview");
            (is_written_for_it || is_left_for_it)
                && !is_asked_for
                && it.stands_for(claim, is_only && is_written_for_it)
        };
        let own = Arc::make_mut(&mut self.added).extract_if(.., is_its);
        let mut own: Vec<_> = own
            .filter_map(|found| found.if_still_there(step, claim).transpose())
            .collect::<Result<_>>()?;
        if own.iter().any(|it| it.stub.class.is_some()) {
            let work = StoryWork::of(step, claim)?;
            let sources = work.sources()?;
            own.retain(|found| !sources.iter().any(|it| found.is_overridden_in(&it.new)));
        }
        Ok(own)
    }

    fn remember(&mut self, found: Found) {
        let added = Arc::make_mut(&mut self.added);
        added.retain(|it| {
            (&it.evidence.path, &it.stub.function) != (&found.evidence.path, &found.stub.function)
        });
        added.push(found);
        added.drain(..added.len().saturating_sub(STUBS_KEPT));
    }
}

/// What the story's work as a whole lacks.
fn shortfall(step: &Step, claim: &Claim) -> Result<Option<Finding>> {
    let work = StoryWork::of(step, claim)?;
    let (what, files, to_do) = if lacks_source(step, claim, &work) {
        let files = text::line(&text::list(work.paths(), 3), 300);
        let what = format!("its work changes no source, only {files}");
        (what, work.paths().cloned().collect(), "unless the code did this already, build it")
    } else if !asks_for_stubs(claim.asked)
        && let Some(Omission { what, evidence }) = omissions::find(claim.asked, &work)?
    {
        (format!("{what}: {evidence}"), vec![evidence.path], "build that part and test it")
    } else {
        return Ok(None);
    };
    let message = format!("story {} is marked done, but {what}", claim.id);
    let finding = Finding::new(Kind::StubDone, Level::Warning, step, message).files(files);
    let until = ResolvedWhen::ReopenedOrWorkedOn(claim.record.key, work.last_commit);
    Ok(Some(finding.stories([claim.id]).advice(claim.advice(to_do)).until(until)))
}

fn must_have_source(step: &Step) -> bool {
    step.config.proof == ProofMode::Require && step.in_loop()
}

/// Where a proof is required, a flag with no work is refused. A line in the README, or a test of what
/// was there already, gets round that.
fn lacks_source(step: &Step, claim: &Claim, work: &StoryWork) -> bool {
    let now = step.after.story(claim.record.key);
    let is_code = |path: &String| matches!(Role::of(path), Role::Source | Role::Manifest);
    must_have_source(step)
        && now.is_none_or(|(now, _)| now.check.is_none() && now.unproven.is_none())
        && step.before.unassigned_work().is_none()
        && !intent::is_about_tests(step)
        && !has_word(claim.asked, NEEDS_NO_SOURCE)
        && work.paths().next().is_some()
        && !work.paths().any(is_code)
}

fn added_by(step: &Step, change: &Change) -> Result<Vec<Found>> {
    let read = |blob| step.repo.text(blob).map(Option::unwrap_or_default);
    let new = read(change.new_blob())?;
    if !syntax::may_have_stub(&new) {
        return Ok(Vec::new());
    }
    let old = read(change.old_blob())?;
    let added = lines::added(&old, &new);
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
    let mut found: Vec<_> = found.collect();
    evidence::drop_moved(step, &mut found, |it| &it.evidence)?;
    Ok(found)
}

impl Found {
    /// The stub at the step's commit, unless it has been filled in or removed, or the comment around
    /// it leaves it to later work.
    fn if_still_there(self, step: &Step, claim: &Claim) -> Result<Option<Self>> {
        let path = &self.evidence.path;
        let text = step.repo.text(step.repo.file_id(step.commit.tree, path)?)?.unwrap_or_default();
        let stubs = text.contains(&self.evidence.text).then(|| syntax::stubs_in(path, &text));
        let stub = stubs.into_iter().flatten().find(|it| it.is(&self.stub));
        let is_handed_on = |stub: &Stub| {
            let near = text.lines().skip(stub.line.saturating_sub(3)).take(5);
            near.filter(|line| line.contains(['/', '#', '*'])).any(|line| {
                claims::names_a_phase(line)
                    || claim.others().any(|it| it.is_unfinished() && claims::names(line, it))
            })
        };
        Ok(stub.filter(|it| !is_handed_on(it)).map(|stub| Self {
            evidence: Evidence::at(path, stub.line, &text),
            stub,
            commit: self.commit,
        }))
    }

    /// Whether `file` has a subclass that may fill the stub in.
    fn is_overridden_in(&self, file: &str) -> bool {
        let Some(class) = &self.stub.class else { return false };
        let is_subclass = |line: &str| {
            let mut names = tokens::names(line).skip_while(|it| *it != "class").skip(2);
            names.any(|it| it == class)
        };
        file.lines().any(is_subclass) && file.contains(&self.stub.function)
    }

    /// Whether earlier work, such as a scaffold, left the stub for a story with this title.
    fn is_named_after(&self, title: &Topic) -> bool {
        title.overlap(&self.stub.function) > 1 && title.covers(&self.stub.function)
    }

    /// Whether the stub stands where the story's own work should be. `is_alone` if it was written
    /// for this story and no other.
    fn stands_for(&self, claim: &Claim, is_alone: bool) -> bool {
        let path = &self.evidence.path;
        let file = text::last_name(path).split('.').next().unwrap_or_default();
        // A route such as `orders/[id]/cancel/route.ts` is named by its folders.
        let file = if is_among(file, "route page +server +page") { path } else { file };
        let remark = if self.stub.kind == StubKind::Throws { "" } else { &self.evidence.text };
        let about = format!("{} {file} {remark}", self.stub.function);
        let is_plain = is_alone || self.is_named_after(&Topic::of_title(claim.asked));
        // A function that works may well have a TODO for something that nobody asked for.
        (self.stub.kind != StubKind::Defers || Topic::of(claim.asked).overlap(remark) >= 2)
            && claim.rare_words_in(&about) >= if is_plain { 1 } else { 2 }
            && !claim.fits_another_better(&about)
    }
}

fn asks_for_stubs(story: &Story) -> bool {
    story.texts().any(|text| {
        let says = |list| tokens::words(text).any(|word| is_among(&word, list));
        let is_to_go = text::words(text).next().is_some_and(|it| is_among(it, "replace remove"));
        let asks = says(ASKS_FOR_STUBS) || (says(ASKS_FOR_FAKES) && !says("test tests mode"));
        (asks && !is_to_go)
            || ["TODO", "NotImplemented", "for now"].iter().any(|it| text.contains(it))
    })
}

fn has_word(story: &Story, list: &str) -> bool {
    story.texts().flat_map(|text| tokens::words(text)).any(|word| is_among(&word, list))
}

fn finding(step: &Step, claim: &Claim, stubs: Vec<Found>) -> Option<Finding> {
    let Found { stub, evidence, .. } = stubs.first()?;
    let what = match stub.kind {
        StubKind::Throws => "only says that it is not implemented",
        StubKind::Pretends => "only logs what it would do",
        StubKind::Apologizes => "only says that the feature is still to come",
        StubKind::Promises => "does nothing yet",
        StubKind::Simulates => "says that it is not the real thing",
        StubKind::Stops | StubKind::Defers => "leaves part of it for later",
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
        format!("story {} is marked done, but `{function}` {what}: {evidence}{more}", claim.id);
    let advice = claim.advice("write the real code");
    let lines: Vec<_> = stubs.into_iter().map(|it| it.evidence).collect();
    let finding = Finding::new(Kind::StubDone, Level::Warning, step, message);
    let finding = finding.files(evidence::paths(&lines)).stories([claim.id]).advice(advice);
    Some(finding.until(ResolvedWhen::LinesGone(lines, Some(claim.record.key))))
}
