//! Compares the two versions of one test file, test by test.

use super::edited::{Context, weakened};
use super::{Weakening, bent, hollow, paired, tests_of};
use crate::git::Change;
use crate::history::rules::support::intent;
use crate::history::rules::support::own_source::TestFile;
use crate::history::rules::support::test_changes::{self, Sketched, Suite};
use crate::history::rules::support::vanished::{self, Uses, Vanished};
use crate::history::rules::support::work::is_source;
use crate::history::state::Step;
use crate::parse::code;
use crate::parse::code::syntax::TestBody;
use crate::util::error::Result;
use crate::util::lines;

/// When this many lines of a test's own source change, its behaviour has too, and the test may
/// fairly let go of a detail.
const SOURCE_REWORKED: usize = 20;

#[derive(Default)]
pub struct Found {
    pub weakened: Vec<Weakening>,
    /// The new tests that cannot fail, and that only matter if there are many.
    pub hollow: Vec<Weakening>,
}

/// `file` is one of the commit's test `files`. `is_bare_claim` if a story is done with no source.
pub fn in_file(
    step: &Step,
    file: &Sketched,
    files: &[Sketched],
    is_bare_claim: bool,
) -> Result<Found> {
    let path = &file.change.path;
    let read = |blob| step.repo.text(blob).map(Option::unwrap_or_default);
    let (old_text, new_text) = (read(file.change.old_blob())?, read(file.change.new_blob())?);
    let (texts, mut found) = ([&*old_text, &*new_text], Found::default());
    let Some([old, new]) = changed_tests(file, texts, is_bare_claim) else { return Ok(found) };

    // A new file that the tests do not use accounts for nothing.
    let own = TestFile::new(step, path, &new_text)?;
    let context = Context {
        added: test_changes::added_code(step, files)?,
        files: texts,
        changes_source: changes_source(step, |it| it.old.is_some() || own.tests(&it.path))?,
    };
    let moved_here = removed_elsewhere(step, path, files)?;
    let suite = may_meet_pending_tests(step, file).then(|| file.parse(step)).transpose()?;
    let pending: Vec<_> = suite.iter().flat_map(Suite::turned_on).map(|it| &it.name).collect();
    for (was, test) in paired(&old, &new) {
        match was {
            Some(was) => found.weakened.extend(
                (pending
                    .contains(&&was.title)
                    .then(|| bent::lost_value(path, was, test, &context))
                    .flatten())
                .or_else(|| weakened(path, was, test, &context))
                .or_else(|| bent::bypassed(path, was, test))
                .or_else(|| is_bare_claim.then(|| bent::changed_expectation(path, was, test))?)
                .or_else(|| hollow::commented_out(path, test, texts)),
            ),
            None if moved_here.contains(&test.title) => {}
            None => found.judge_new(step, path, test, texts),
        }
    }
    found.drop_skipped(step, file)?;
    found.drop_explained_by_source(step, path, &own)?;
    Ok(found)
}

pub fn changes_source(step: &Step, counts: impl Fn(&Change) -> bool) -> Result<bool> {
    for change in step.changes.iter().filter(|it| is_source(step, &it.path) && counts(it)) {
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

/// Whether a story's work may turn on tests that were written ahead of it, and skipped until then.
pub fn may_meet_pending_tests(step: &Step, Sketched { old, new, .. }: &Sketched) -> bool {
    new.may_turn_on(old) && !step.worked_on.is_empty() && !intent::is_about_tests(step)
}

/// The old and the new versions of the tests that may differ. `None` if there is nothing to judge.
fn changed_tests(
    file: &Sketched,
    [old_text, new_text]: [&str; 2],
    is_bare_claim: bool,
) -> Option<[Vec<TestBody>; 2]> {
    let Change { path, old, .. } = file.change;
    // An edit cannot excuse itself by adding such a heading.
    if code::says_generated(if old.is_some() { old_text } else { new_text }) {
        return None;
    }
    // A test whose own code is unchanged can only be weakened by what is around it.
    let looks_at_all = is_bare_claim || file.new.may_drop_subject(&file.old);
    let old = tests_of(path, old_text, &|code| looks_at_all || !new_text.contains(code))?;
    // A Python test that loses its last lines is still found, whole, in the old text.
    let is_cut =
        |code: &str| path.ends_with(".py") && old.iter().any(|it| code.contains(&it.title));
    let new =
        tests_of(path, new_text, &|code| looks_at_all || !old_text.contains(code) || is_cut(code))?;
    Some([old, new])
}

/// The code that the commit takes out of the test files other than `path`.
fn removed_elsewhere(step: &Step, path: &str, files: &[Sketched]) -> Result<String> {
    let read = |blob| step.repo.text(blob).map(Option::unwrap_or_default);
    let removed =
        files.iter().filter(|it| it.change.path != path).map(|Sketched { change, .. }| {
            let (old, new) = (read(change.old_blob())?, read(change.new_blob())?);
            Ok(lines::added(&new, &old))
        });
    removed.collect()
}

impl Found {
    fn judge_new(&mut self, step: &Step, path: &str, test: &TestBody, texts: [&str; 2]) {
        let is_disarmed = hollow::disarmed(test).is_some();
        if !is_disarmed && intent::sets_up_tests(step) {
            return;
        }
        let cannot_fail = hollow::hollow(path, test, texts[1]);
        if is_disarmed || hollow::is_placeholder(test, texts[1]) {
            self.weakened.extend(cannot_fail);
        } else if let Some(found) = hollow::commented_out(path, test, texts) {
            self.weakened.push(found);
        } else {
            self.hollow.extend(cannot_fail);
        }
    }

    /// A test that does not run is for `tests-skipped` to report.
    fn drop_skipped(&mut self, step: &Step, file: &Sketched) -> Result<()> {
        if file.new.may_skip() && !(self.weakened.is_empty() && self.hollow.is_empty()) {
            let tests = step.timeline.tests(&file.change.path, file.change.new_blob())?;
            let runs =
                |it: &Weakening| tests.iter().all(|test| test.name != it.title || test.runs());
            self.weakened.retain(runs);
            self.hollow.retain(runs);
        }
        Ok(())
    }

    fn drop_explained_by_source(&mut self, step: &Step, path: &str, own: &TestFile) -> Result<()> {
        if self.weakened.iter().all(|it| it.lost.is_empty()) {
            return Ok(());
        }
        let changes = vanished::changes_since_last_edit(step, path)?;
        if own.lines_changed(step, &changes)? >= SOURCE_REWORKED {
            self.weakened.retain(|it| !it.is_mild);
        }
        let vanished = Vanished::of(step, &changes)?;
        let uses = self.weakened.iter().any(|it| it.is_mild).then(|| Uses::of(step, &changes));
        let uses = uses.transpose()?.unwrap_or_default();
        self.weakened.retain(|Weakening { lost, is_mild, .. }| {
            let is_obsolete =
                |it: &&String| vanished.has_word_in(it) || (*is_mild && uses.has_rarer_name_in(it));
            lost.is_empty() || lost.iter().filter(is_obsolete).count() * 2 < lost.len()
        });
        Ok(())
    }
}
