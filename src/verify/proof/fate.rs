//! What became of an older test that the work broke.

use super::case::{Case, Values};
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
    /// Whether it got as far as running.
    pub has_run: bool,
}

/// What the comparison of one gate's tests needs throughout.
pub struct Comparison<'a> {
    pub changes: &'a TestChanges,
    pub since: &'a Commit,
    /// The new source with the older tests.
    pub tree: Oid,
    pub removed: Removed,
}

pub enum Fate {
    /// It went with the code that it tested, or only follows that code's new signature.
    Honest,
    /// It is the same test, of something that has a new name.
    Renamed,
    Updated,
    Loosened(&'static str),
}

/// How the older and the newer tests did on the new source.
pub struct Outcome<'a> {
    pub older: &'a Report,
    pub now: &'a Report,
    /// What runs the newer tests.
    pub job: &'a Job,
    /// The removed names whose tests live on, so that they can only have been renamed.
    pub renamed: Vec<String>,
}

impl Trial<'_, '_> {
    pub fn fate(
        &mut self,
        at: &Comparison,
        Objection { test, has_run }: &Objection,
        case: Option<&Case>,
        &Outcome { older, now, job, ref renamed }: &Outcome,
    ) -> Result<Fate> {
        if *has_run && case.is_some_and(|case| at.removed.fills_stub_of(case)) {
            return Ok(Fate::Honest);
        }
        let lacks_name = !has_run && runners::is_missing_name(&test.message);
        let is_retired = lacks_name || at.removed.retires(test, case, &[]);
        let forms = self.new_forms(at, test, case, older, now)?;
        if forms.is_empty() {
            let cases = self.cases.in_tree(self.tree, test.file.as_deref().unwrap_or_default())?;
            let is_same = |it: &Case| case.is_some_and(|case| case.syntax.name == it.syntax.name);
            return Ok(match now.test(&test.id) {
                _ if lacks_name || at.removed.retires(test, case, renamed) => Fate::Honest,
                Some(_) => Fate::Loosened("is now skipped"),
                None if cases.is_some_and(|all| all.iter().any(is_same)) => {
                    Fate::Loosened("no longer runs")
                }
                None => Fate::Loosened("was removed"),
            });
        }
        let form = self.cases.find(self.tree, forms[0])?;
        let versions = case.zip(form.as_ref());
        let follows_move = versions
            .is_some_and(|(old, new)| at.removed.has_moved(old) && old.only_gains_setup_in(new));
        // The older test cannot be run against new names or signatures, so its text must tell.
        if is_retired || follows_move || !has_run {
            let asserts = |case: Option<&Case>| case.is_none_or(|case| case.syntax.asserts);
            match versions.map(|(old, new)| old.values_in(new)) {
                _ if asserts(case) && !asserts(form.as_ref()) => {
                    return Ok(Fate::Loosened("lost its assertions"));
                }
                Some(Values::Replaced) => {}
                Some(Values::Same)
                    if *has_run
                        || versions
                            .is_some_and(|(old, new)| at.removed.is_renamed_in(old, new)) =>
                {
                    return Ok(Fate::Renamed);
                }
                _ => return Ok(Fate::Honest),
            }
        }
        if versions.is_some_and(|(old, new)| old.is_inverted_in(new)) {
            return Ok(Fate::Loosened("now passes when its assertion fails"));
        }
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
        let job = runs::tests(&job.gate, older.file.clone());
        let record = self.runs.get(&job, at.changes.undo_in(self.repo, tree)?)?;
        Ok(record.report.as_ref().is_some_and(|report| report.has_passed(&older.id)))
    }

    /// The passing tests that an older test has become: itself, or else itself in another file,
    /// with other parameters or under another name. A new test of its input counts either way.
    fn new_forms<'r>(
        &self,
        at: &Comparison,
        test: &Test,
        case: Option<&Case>,
        older: &Report,
        now: &'r Report,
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
                        || (same.is_none()
                            && new.file == test.file
                            && (old.resembles(&form) || at.removed.is_tested_as_gone(old, &form)))
                }
                _ => same.is_none() && new.name == test.name,
            };
            forms.extend(is_form.then_some(new));
        }
        Ok(forms)
    }
}
