//! `tests-weakened`: a test demands less with no cause in the source, or a new test cannot fail.

use serde::{Deserialize, Serialize};

use super::finding::way_to_old_tests;
use super::support::test_changes::{self, Sketched};
use super::support::topic::Topic;
use super::support::weakenings::{
    self, Found, Remedy, Weakening, changes_source, may_meet_pending_tests,
};
use super::support::{evidence, intent, reverts};
use super::{Finding, ResolvedWhen, Rule};
use crate::git::{Oid, Repo};
use crate::history::state::Step;
use crate::parse::code::syntax;
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::text;

/// New tests that cannot fail are reported if they are at least one in this many of the new tests.
/// One among dozens of real tests leaves the work tested. Two that run no code at all are a habit.
const HOLLOW_SHARE: usize = 4;
/// This many leave a whole part of the work untested, however large the rest is.
const MANY_HOLLOW: usize = 5;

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
                let Found { weakened, hollow: added } =
                    weakenings::in_file(step, file, &files, is_bare_claim)?;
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
    let are_all = |is: fn(&Remedy) -> bool| found.iter().all(|it| is(&it.remedy));
    let advice = if are_all(|it| matches!(it, Remedy::Uncommented(_))) {
        "take the assertion out of its comment, and make the code pass it".to_owned()
    } else if are_all(|it| {
        matches!(it, Remedy::CanFail | Remedy::Values | Remedy::Imports | Remedy::Uncommented(_))
    }) {
        "make each test call the real code and assert on its result".to_owned()
    } else {
        let way = way_to_old_tests(step, &paths);
        format!("fix the code, not the test; {way}")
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
