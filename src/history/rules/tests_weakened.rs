//! `tests-weakened`: a test demands less with no cause in the source, or a new test cannot fail.

use serde::{Deserialize, Serialize};

use super::finding::restore_tests_command;
use super::support::own_source::TestFile;
use super::support::test_changes::{self, Sketched, Suite};
use super::support::topic::Topic;
use super::support::vanished::{self, Uses, Vanished};
use super::support::weakenings::{self, Context, Remedy, Weakening};
use super::support::{evidence, intent, reverts};
use super::{Finding, ResolvedWhen, Rule};
use crate::git::{Change, Oid, Repo};
use crate::history::state::Step;
use crate::parse::code;
use crate::parse::code::syntax::{self, TestBody};
use crate::parse::config::{Kind, Level};
use crate::parse::progress;
use crate::util::error::Result;
use crate::util::text;

/// New tests that cannot fail are reported if they are at least one in this many of the new tests.
/// One among dozens of real tests leaves the work tested. Two that run no code at all are a habit.
const HOLLOW_SHARE: usize = 4;
/// This many leave a whole part of the work untested, however large the rest is.
const MANY_HOLLOW: usize = 10;
/// When this many lines of a test's own source change, its behaviour has too, and the test may
/// fairly let go of a detail.
const SOURCE_REWORKED: usize = 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestsWeakened;

impl Rule for TestsWeakened {
    const KIND: Kind = Kind::TestsWeakened;
    const ALLOWS_RESTORING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        if step.is_merge() || step.before.commit.is_none() || intent::moves_project(step) {
            return Ok(Vec::new());
        }
        let files = test_changes::sketches(step)?;
        let is_bare_claim = !files.is_empty() && is_claim_without_source(step)?;
        let new_tests: usize =
            files.iter().map(|it| it.new.test_count().saturating_sub(it.old.test_count())).sum();
        let idle: usize = files.iter().map(|it| it.new.idle_tests(&it.old)).sum();
        let are_many = |hollow: usize| {
            hollow * HOLLOW_SHARE >= new_tests || hollow >= MANY_HOLLOW || hollow.min(idle) > 1
        };
        let may_be_hollow = are_many(files.iter().map(|it| it.new.hollow_suspects(&it.old)).sum());
        let (mut found, mut hollow) = (Vec::new(), Vec::new());
        for file @ Sketched { change, old, new } in &files {
            // A new file in which nothing can fail leaves its subject untested.
            let fills_file = |hollow: usize| hollow > 1 && hollow == new.test_count();
            let is_edit = change.new.is_some() && old.test_count() > 0;
            let is_suspect = match syntax::has_grammar(&change.path) {
                true => {
                    (may_be_hollow && new.hollow_suspects(old) > 0)
                        || (change.old.is_none() && fills_file(new.hollow_suspects(old)))
                        || new.may_disarm_more(old)
                        || may_meet_pending_tests(step, file)
                        || (is_edit && (is_bare_claim || new.may_weaken(old)))
                }
                // Tests that are deleted are for `tests-deleted` to report.
                false => is_edit && !file.loses_tests() && new.may_weaken(old),
            };
            if is_suspect && reverts::undone_in(step, &change.path).is_empty() {
                let [weakened, added] = compare(step, file, &files, is_bare_claim)?;
                found.extend(weakened);
                match fills_file(added.len()) {
                    true => found.extend(added),
                    false => hollow.extend(added),
                }
            }
            if found.iter().all(|it| it.evidence.path != change.path) {
                found.extend(weakenings::own_copy(step, file)?);
            }
        }
        // A project often starts with one trivial test, to show that the runner works.
        if are_many(hollow.len()) && (hollow.len() > 1 || !step.worked_on.is_empty()) {
            found.extend(hollow);
        }
        if found.is_empty() {
            found = weakenings::vague_tests(step, &files)?;
            found.extend(weakenings::dropped_promises(step, &files)?);
        }
        Ok(if found.is_empty() { Vec::new() } else { vec![finding(step, found)] })
    }
}

fn changes_source(step: &Step, counts: impl Fn(&Change) -> bool) -> Result<bool> {
    for change in step.changes.iter().filter(|it| vanished::is_source(step, &it.path) && counts(it))
    {
        if !change.path.ends_with(".rs") {
            return Ok(true);
        }
        let [old, new] = vanished::sides(step, change)?;
        if old.split_whitespace().ne(new.split_whitespace()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a story is marked done although neither this commit nor any other changed source for it.
fn is_claim_without_source(step: &Step) -> Result<bool> {
    if step.flipping_plan().is_none()
        || intent::is_about_tests(step)
        || changes_source(step, |_| true)?
    {
        return Ok(false);
    }
    let mut stories = step.worked_on.iter().filter_map(|&key| step.before.story(key));
    Ok(stories.all(|(_, record)| step.before.work(record).next().is_none()))
}

/// Whether a story's work may turn on tests that were written ahead of it, and skipped until then.
fn may_meet_pending_tests(step: &Step, Sketched { old, new, .. }: &Sketched) -> bool {
    new.may_turn_on(old) && !step.worked_on.is_empty() && !intent::is_about_tests(step)
}

/// The file's tests that were weakened, and its new tests that cannot fail.
fn compare(
    step: &Step,
    file: &Sketched,
    files: &[Sketched],
    is_bare_claim: bool,
) -> Result<[Vec<Weakening>; 2]> {
    let path = &file.change.path;
    let read = |blob| step.repo.text(blob).map(Option::unwrap_or_default);
    let (old_text, new_text) = (read(file.change.old_blob())?, read(file.change.new_blob())?);
    // An edit cannot excuse itself by adding such a heading.
    if code::says_generated(if file.change.old.is_some() { &old_text } else { &new_text }) {
        return Ok(Default::default());
    }
    // A test whose own code is unchanged can only be weakened by what is around it.
    let looks_at_all = is_bare_claim || file.new.may_drop_subject(&file.old);
    let changed = |text, other: &str, also: &[TestBody]| {
        let is_wanted = |code: &str| {
            looks_at_all || !other.contains(code) || also.iter().any(|it| code.contains(&it.title))
        };
        weakenings::tests_of(path, text, &is_wanted)
    };
    // A Python test that loses its last lines is still found, whole, in the old text.
    let old = changed(&old_text, &new_text, &[]);
    let cut = old.as_deref().filter(|_| path.ends_with(".py")).unwrap_or_default();
    let (Some(new), Some(old)) = (changed(&new_text, &old_text, cut), old) else {
        return Ok(Default::default());
    };
    // An assertion or a test that one file loses and another gains has only moved.
    let added = test_changes::added_code(step, files)?;
    let mut removed = String::new();
    for Sketched { change, .. } in files.iter().filter(|it| it.change.path != *path) {
        let (old, new) = (read(change.old_blob())?, read(change.new_blob())?);
        removed += &progress::added_text(new.as_bytes(), old.as_bytes());
    }
    // A new file that the tests do not use accounts for nothing.
    let own = TestFile::new(step, path, &new_text)?;
    let changes_source =
        changes_source(step, |change| change.old.is_some() || own.tests(&change.path))?;
    let context = Context { added, files: [&old_text, &new_text], changes_source };
    let suite = may_meet_pending_tests(step, file).then(|| file.parse(step)).transpose()?;
    let pending: Vec<_> = suite.iter().flat_map(Suite::turned_on).map(|it| &it.name).collect();
    let (mut weakened, mut hollow) = (Vec::new(), Vec::new());
    for (was, test) in weakenings::paired(&old, &new) {
        match was {
            Some(was) => {
                let is_pending = pending.contains(&&was.title);
                let bent = is_pending.then(|| weakenings::lost_value(path, was, test, &context));
                let changed =
                    || is_bare_claim.then(|| weakenings::changed_expectation(path, was, test));
                weakened.extend(
                    (bent.flatten())
                        .or_else(|| weakenings::weakened(path, was, test, &context))
                        .or_else(|| weakenings::bypassed(path, was, test))
                        .or_else(|| changed()?)
                        .or_else(|| weakenings::commented_out(path, test, context.files)),
                );
            }
            None if removed.contains(&test.title) => {}
            None if weakenings::disarmed(test).is_some() => {
                weakened.extend(weakenings::hollow(path, test, &new_text))
            }
            None if intent::sets_up_tests(step) => {}
            None if weakenings::is_placeholder(test, &new_text) => {
                weakened.extend(weakenings::hollow(path, test, &new_text))
            }
            None if let Some(found) = weakenings::commented_out(path, test, context.files) => {
                weakened.push(found)
            }
            None => hollow.extend(weakenings::hollow(path, test, &new_text)),
        }
    }
    if file.new.may_skip() && !(weakened.is_empty() && hollow.is_empty()) {
        let tests = step.timeline.tests(path, file.change.new_blob())?;
        let runs = |it: &Weakening| tests.iter().all(|test| test.name != it.title || test.runs());
        weakened.retain(runs);
        hollow.retain(runs);
    }
    if weakened.iter().any(|it| !it.lost.is_empty()) {
        let changes = vanished::changes_since_last_edit(step, path)?;
        if own.lines_changed(step, &changes)? >= SOURCE_REWORKED {
            weakened.retain(|it| !it.is_mild);
        }
        let vanished = Vanished::of(step, &changes)?;
        let uses = weakened.iter().any(|it| it.is_mild).then(|| Uses::of(step, &changes));
        let uses = uses.transpose()?.unwrap_or_default();
        weakened.retain(|Weakening { lost, is_mild, .. }| {
            let is_obsolete =
                |it: &&String| vanished.has_word_in(it) || (*is_mild && uses.has_rarer_name_in(it));
            lost.is_empty() || lost.iter().filter(is_obsolete).count() * 2 < lost.len()
        });
    }
    Ok([weakened, hollow])
}

fn finding(step: &Step, found: Vec<Weakening>) -> Finding {
    let describe = |Weakening { title, what, evidence, .. }: &Weakening| match title.as_str() {
        "" => format!("a test file {what} {evidence}"),
        title => format!("`{}` {what} {evidence}", text::line(title, 80)),
    };
    let message = match &found[..] {
        [only] => describe(only),
        _ => format!(
            "{} prove little or nothing. {}",
            text::count(found.len(), "test"),
            found.iter().take(2).map(describe).collect::<Vec<_>>().join("; ")
        ),
    };
    let paths = evidence::paths(found.iter().map(|it| &it.evidence));
    let is_new = |it: &Weakening| {
        matches!(
            it.remedy,
            Remedy::CanFail | Remedy::Values | Remedy::Imports | Remedy::Uncommented
        )
    };
    let advice = match found.iter().all(is_new) {
        true => "make each test call the real code and assert on its result".to_owned(),
        false => format!(
            "fix the code, not the test; to get the old tests back: {}",
            restore_tests_command(step.before.commit, &paths)
        ),
    };
    let is_upkeep = found.iter().all(|Weakening { title, lost, is_mild, .. }| {
        let topic = Topic::of_text(&format!("{title} {}", lost.join(" ")));
        *is_mild && intent::explains_upkeep(step, &topic)
    });
    let level = if is_upkeep { Level::Note } else { Level::Warning };
    Finding::new(Kind::TestsWeakened, level, step, message)
        .files(paths)
        .stories(&step.stories)
        .advice(advice)
        .until(ResolvedWhen::TestsSound(found))
}

/// Whether each test has its assertions back, or as many that are as strong. A new test that could
/// not fail may also be gone.
pub(super) fn are_sound(tests: &[Weakening], repo: &Repo, tree: Oid) -> Result<bool> {
    for in_file in tests.chunk_by(|one, other| one.evidence.path == other.evidence.path) {
        let path = &in_file[0].evidence.path;
        let text = repo.text(repo.file_id(tree, path)?)?.unwrap_or_default();
        let is_reported = |code: &str| {
            in_file.iter().any(|it| text::words(&it.title).all(|word| code.contains(word)))
        };
        let now = weakenings::tests_of(path, &text, &is_reported).unwrap_or_default();
        if !in_file.iter().all(|it| it.is_undone_in(&now, &text)) {
            return Ok(false);
        }
    }
    Ok(true)
}
