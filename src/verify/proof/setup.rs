//! Older tests that fail only for want of something that the work has made necessary, such as an
//! argument, a mock, a login or a new limit. They pass either way once they have
//! it, and are still not loosened.

use super::case::Case;
use super::fate::{Comparison, Objection, Outcome};
use super::runs;
use super::trial::Trial;
use crate::util::error::Result;
use crate::verify::job::Job;
use crate::verify::runners::{self, Report, Test};

impl Trial<'_, '_> {
    pub fn only_lacks_setup(&mut self, objection: &Objection, outcome: &Outcome) -> Result<bool> {
        let (Objection { test, case, .. }, &Outcome { at, job, .. }) = (objection, outcome);
        let Some((old, new)) = case.as_ref().zip(self.cases.find(self.tree, test)?) else {
            return self.only_lacks_input(at, job, test);
        };
        let setup = old.words_gained_in(&new);
        // As "needs a token" does without the login.
        let does_without_setup =
            |case: &Case| setup.is_empty() || !setup.chunks(1).all(|word| case.mentions(word));
        Ok((runners::is_incomplete_mock(&test.message) && old.asserts_no_more_than(&new))
            || self.only_lacks_input(at, job, test)?
            || (old.only_gains_setup_in(&new)
                && self.is_change_tested(job, &does_without_setup)?
                && self.runs_edited_code(at, job, test)?))
    }

    /// Whether the test was of a limit that the work moved, and one of its `forms` is of the new
    /// one. At one side of a limit it passes either way, so another test must expect the move.
    pub fn follows_limit(
        &mut self,
        objection: &Objection,
        forms: &[&Test],
        outcome: &Outcome,
    ) -> Result<bool> {
        for form in forms {
            let versions = objection.case.as_ref().zip(self.cases.find(self.tree, form)?);
            if versions.is_some_and(|(old, new)| outcome.edits.moves_limit_in(old, &new)) {
                return self.is_change_tested(outcome.job, &|_| true);
            }
        }
        Ok(false)
    }

    /// Whether the test meets an error that a new argument or field is enough to cure.
    fn only_lacks_input(&mut self, at: &Comparison, job: &Job, test: &Test) -> Result<bool> {
        let tree = at.changes.add_input_in(self.repo, at.tree)?;
        if tree == at.tree || runners::is_assertion(&test.message) {
            return Ok(false);
        }
        let record = self.runs.get(&runs::tests(&job.gate, test.file.clone()), tree)?;
        Ok(record.report.as_ref().is_some_and(|it| it.has_passed(&test.id)))
    }

    /// Whether a test expects what the work changed in older code, which shows that the change was
    /// meant. Only the tests that `counts` accepts are considered.
    fn is_change_tested(&mut self, job: &Job, counts: &dyn Fn(&Case) -> bool) -> Result<bool> {
        let with = self.runs.get(job, self.tree)?;
        let tree = self.without.only_new_code(self.repo, self.tree)?;
        let without = self.runs.without_work(job, tree, with.elapsed)?;
        let failures = without.report.iter().flat_map(Report::failures);
        for test in failures.filter(|it| with.report.iter().any(|with| with.has_passed(&it.id))) {
            if self.cases.find(self.tree, test)?.as_ref().is_some_and(counts) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// False if what the test gained has cut it off from the code, as a mock of its subject does. It
    /// then passes with empty functions, and its older form does not.
    pub fn runs_edited_code(&mut self, at: &Comparison, job: &Job, test: &Test) -> Result<bool> {
        let usual = self.runs.get(job, self.tree)?.elapsed;
        let emptied = self.without.emptied_edited_files(self.repo, self.tree)?;
        let (older, job) =
            (at.changes.undo_in(self.repo, emptied)?, runs::tests(&job.gate, test.file.clone()));
        let mut passes = |tree| -> Result<_> {
            let record = self.runs.without_work(&job, tree, usual)?;
            Ok(record.report.as_ref().map(|report| report.has_passed(&test.id)))
        };
        Ok(passes(emptied)? == Some(false) || passes(older)? == Some(true))
    }
}
