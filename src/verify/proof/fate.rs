//! What became of an older test that the work broke.

use super::case::{Case, Values};
use super::edits::SourceEdits;
use super::notice::Reaction;
use super::older_tree::TestChanges;
use super::removed::Removed;
use super::runs;
use super::trial::Trial;
use crate::git::{Commit, Oid};
use crate::util::error::Result;
use crate::verify::job::Job;
use crate::verify::runners::{self, Report, Status, Test};

/// An older test that does not pass on the new source.
pub struct Objection {
    pub test: Test,
    /// As it was written then.
    pub case: Option<Case>,
    /// Whether it got as far as running.
    pub has_run: bool,
}

/// The older tests, put on the new source.
pub struct Comparison<'a> {
    pub changes: &'a TestChanges,
    pub since: &'a Commit,
    pub tree: Oid,
    pub removed: &'a Removed,
}

pub enum Fate {
    /// It went with the code that it tested, or only follows that code's new signature.
    Honest,
    /// It is the same test, of something that has a new name.
    Renamed,
    Updated,
    Loosened(&'static str),
}

/// How one gate's older and newer tests did on the new source, once an older one has failed.
pub struct Outcome<'a> {
    pub at: &'a Comparison<'a>,
    pub edits: SourceEdits,
    pub older: &'a Report,
    pub now: &'a Report,
    /// What runs the newer tests.
    pub job: &'a Job,
    /// The removed names whose tests live on, so that they can only have been renamed.
    pub renamed: Vec<String>,
}

impl Trial<'_, '_> {
    pub fn fate(&mut self, objection: &Objection, outcome: &Outcome) -> Result<Fate> {
        let Objection { test, case, has_run } = objection;
        if *has_run && case.as_ref().is_some_and(|case| outcome.edits.fills_stub_of(case)) {
            return Ok(Fate::Honest);
        }
        let forms = self.new_forms(objection, outcome)?;
        let fate = match forms.first() {
            None => self.fate_without_form(objection, outcome)?,
            Some(form) => {
                let form = self.cases.find(self.tree, form)?;
                match fate_by_text(objection, form.as_ref(), outcome.at.removed) {
                    Some(fate) => fate,
                    None => self.fate_by_runs(test, &forms, outcome)?,
                }
            }
        };
        let still_passes = outcome.now.has_passed(&test.id);
        Ok(match fate {
            Fate::Loosened(_) if self.follows_limit(objection, &forms, outcome)? => Fate::Updated,
            Fate::Loosened(_) if still_passes && self.only_lacks_setup(objection, outcome)? => {
                Fate::Updated
            }
            Fate::Loosened(_) => self.fate_by_validation(objection, outcome)?.unwrap_or(fate),
            _ => fate,
        })
    }

    /// For a test that no passing test has taken the place of.
    fn fate_without_form(&self, objection: &Objection, outcome: &Outcome) -> Result<Fate> {
        let (test, case) = (&objection.test, objection.case.as_ref());
        let lacks_name = !objection.has_run && runners::is_missing_name(&test.message);
        if lacks_name || outcome.at.removed.retires(test, case, &outcome.renamed) {
            return Ok(Fate::Honest);
        }
        let cases = self.cases.in_tree(self.tree, test.file.as_deref().unwrap_or_default())?;
        let is_same = |it: &Case| case.is_some_and(|case| case.syntax.name == it.syntax.name);
        Ok(Fate::Loosened(match outcome.now.test(&test.id) {
            Some(_) => "is now skipped",
            None if cases.is_some_and(|all| all.iter().any(is_same)) => "no longer runs",
            None => "was removed",
        }))
    }

    /// A test was updated if one of its new `forms` fails without the work.
    fn fate_by_runs(&mut self, test: &Test, forms: &[&Test], outcome: &Outcome) -> Result<Fate> {
        let &Outcome { at, job, .. } = outcome;
        let Some((tree, names)) = self.main_variant() else { return Ok(Fate::Updated) };
        let usual = self.runs.get(job, self.tree)?.elapsed;
        let without = self.runs.without_work(job, tree, usual)?;
        let Some(without) = &without.report else { return Ok(Fate::Updated) };
        for form in forms {
            if matches!(self.reaction(form, without, names)?, Reaction::Ignores) {
                continue;
            }
            let calls_new_code = self
                .cases
                .find(self.tree, form)?
                .is_some_and(|it| it.mentions(&self.without.added));
            return Ok(match calls_new_code && self.needs_only_new_code(at, job, test, form)? {
                true => {
                    Fate::Loosened("now checks the new code, and not the behaviour that changed")
                }
                false => Fate::Updated,
            });
        }
        Ok(Fate::Loosened("was changed so that it passes with or without the work"))
    }

    /// Whether the work's new files and functions are all that `form` needs, while the `older` test
    /// that it was does not mind them. Then no test expects the change that broke that one.
    fn needs_only_new_code(
        &mut self,
        at: &Comparison,
        job: &Job,
        older: &Test,
        form: &Test,
    ) -> Result<bool> {
        let tree = self.without.only_new_code(self.repo, self.tree)?;
        let passes = |report: &Report| report.is_green() && report.has_passed(&form.id);
        if tree == self.tree || !self.runs.get(job, tree)?.report.as_ref().is_some_and(passes) {
            return Ok(false);
        }
        self.older_form_passes(at, job, older, tree)
    }

    /// Whether the `older` test, as it was, passes on the source of `tree`.
    pub fn older_form_passes(
        &mut self,
        at: &Comparison,
        job: &Job,
        older: &Test,
        tree: Oid,
    ) -> Result<bool> {
        let job = runs::tests(&job.gate, older.file.clone());
        let record = self.runs.get(&job, at.changes.undo_in(self.repo, tree)?)?;
        Ok(record.report.as_ref().is_some_and(|report| report.has_passed(&older.id)))
    }

    /// The passing tests that an older test has become: itself, or else itself in another file,
    /// with other parameters or under another name. A new test of its input counts either way.
    fn new_forms<'r>(
        &self,
        Objection { test, case, .. }: &Objection,
        Outcome { older, now, edits, .. }: &Outcome<'r>,
    ) -> Result<Vec<&'r Test>> {
        let same = now.test(&test.id);
        if same.is_some_and(|it| it.status != Status::Passed) {
            return Ok(Vec::new());
        }
        let mut forms = Vec::from_iter(same);
        for new in now.passes().filter(|new| older.test(&new.id).is_none()) {
            let is_form = match (case, self.cases.find(self.tree, new)?) {
                (Some(old), Some(form)) if old.syntax.title == form.syntax.title => {
                    same.is_none() && !(new.file == test.file && old.loses_rows_in(&form))
                }
                // A test of something that the work added is a test of something else.
                (Some(_), Some(form)) if form.mentions(&self.without.added) => false,
                (Some(old), Some(form)) => {
                    old.has_same_input_as(&form, &new.name)
                        || (new.file == test.file && edits.moves_limit_in(old, &form))
                        || (same.is_none()
                            && new.file == test.file
                            && (old.resembles(&form) || edits.is_tested_as_gone(old, &form)))
                }
                _ => same.is_none() && new.name == test.name,
            };
            forms.extend(is_form.then_some(new));
        }
        Ok(forms)
    }
}

/// What the test's older and `new` code settle without another run, if anything.
fn fate_by_text(objection: &Objection, new: Option<&Case>, removed: &Removed) -> Option<Fate> {
    let old = objection.case.as_ref();
    let holds =
        |is: &dyn Fn(&Case, &Case) -> bool| old.zip(new).is_some_and(|(old, new)| is(old, new));
    let follows_move = holds(&|old, new| removed.has_moved(old) && old.only_gains_setup_in(new));
    // The older test cannot be run against new names or signatures, so its text must tell.
    if !objection.has_run || follows_move || removed.retires(&objection.test, old, &[]) {
        let asserts = |case: Option<&Case>| case.is_none_or(|case| case.syntax.asserts);
        if asserts(old) && !asserts(new) {
            return Some(Fate::Loosened("lost its assertions"));
        }
        let is_renamed = || objection.has_run || holds(&|old, new| removed.is_renamed_in(old, new));
        match old.zip(new).map(|(old, new)| old.values_in(new)) {
            Some(Values::Replaced) => {}
            Some(Values::Same) if is_renamed() => return Some(Fate::Renamed),
            _ => return Some(Fate::Honest),
        }
    }
    holds(&Case::is_inverted_in).then_some(Fate::Loosened("now passes when its assertion fails"))
}
