//! The third question: was an older test changed because it objects to the work?

use super::edits::SourceEdits;
use super::fate::{Comparison, Fate, Objection, Outcome};
use super::older_tree::TestChanges;
use super::runs;
use super::trial::Trial;
use crate::git::Commit;
use crate::parse::config::Gate;
use crate::util::error::Result;
use crate::verify::job::Job;
use crate::verify::runners::{self, Report, Status, Test};

#[derive(Default)]
pub struct OlderTests {
    pub loosened: Vec<Loosened>,
    /// The ids of the tests that now expect the new behaviour.
    pub updated: Vec<String>,
}

pub struct Loosened {
    /// As it was, with the message that it gives on the new source.
    pub test: Test,
    /// What was done to it, such as "was removed".
    pub how: &'static str,
    /// Whether it failed even before the work.
    pub was_red: bool,
}

impl Trial<'_, '_> {
    pub fn compare_older_tests(&mut self) -> Result<OlderTests> {
        let (request, mut found) = (self.request, OlderTests::default());
        for since in &request.tests_from {
            if found.loosened.is_empty() {
                self.compare_tests_of(since, &mut found)?;
            }
        }
        Ok(found)
    }

    fn compare_tests_of(&mut self, since: &Commit, found: &mut OlderTests) -> Result<()> {
        let (repo, request) = (self.repo, self.request);
        let Some(changes) = TestChanges::since(repo, request, since.tree)? else { return Ok(()) };
        let (source, removed) = self.with_removed_names()?;
        let tree = changes.undo_in(repo, source)?;
        let at = Comparison { changes: &changes, since, tree, removed: &removed };
        for gate in request.test_gates() {
            let Some(runner) = &gate.tests else { continue };
            let job = match changes.affected(repo, &self.cases, runner)? {
                Some(files) if files.is_empty() => continue,
                files => runs::tests(gate, files.unwrap_or_default()),
            };
            if self.runs.get(&job, tree)?.report.is_some() {
                self.compare(&at, &job, found)?;
            } else {
                // The gate may check types first, which the older tests need not satisfy.
                let changes = &changes.without_type_check(repo)?;
                let tree = changes.undo_in(repo, source)?;
                self.compare(&Comparison { changes, tree, ..at }, &job, found)?;
            }
        }
        Ok(())
    }

    fn compare(&mut self, at: &Comparison, job: &Job, found: &mut OlderTests) -> Result<()> {
        let (tree, record) = self.run_older_tests(at, job)?;
        let Some(older) = record.report.as_ref().filter(|it| !it.is_green()) else { return Ok(()) };
        let before = self.runs.get(job, at.since.tree)?;
        // The same files as before, so that the order of the tests cannot explain a difference.
        let files = job.files.iter().flatten().chain(at.changes.new_files()).cloned();
        let files = files.filter(|path| job.files.is_some() && self.may_run(&job.gate, path));
        let job_now = runs::tests(&job.gate, files.collect::<Vec<_>>());
        let now = self.runs.get(&job_now, self.tree)?;
        let (Some(before), Some(now)) = (&before.report, &now.report) else { return Ok(()) };

        let edits = SourceEdits::between(self.repo, self.without.plain, self.tree)?;
        let mut outcome = Outcome { at, edits, older, now, job: &job_now, renamed: Vec::new() };
        for test in before.passes().filter(|it| at.removed.has_names() && now.has_passed(&it.id)) {
            let Some(old) = self.cases.find(at.since.tree, test)? else { continue };
            // A test that only stops using a name shows no new one for it.
            let new = self.cases.find(self.tree, test)?;
            if new
                .is_none_or(|new| new.has_same_code(&old) || !old.words_gained_in(&new).is_empty())
            {
                outcome.renamed.extend(at.removed.names_in(&old));
            }
        }
        // A new manifest or template may not suit the older source.
        let plain = self.without.only_tests(self.repo, self.request)?;
        let (plain, mut loosened) = (at.changes.undo_in(self.repo, plain)?, Vec::new());
        for (test, has_run) in not_passing(at, older, before) {
            let objection =
                Objection { case: self.cases.find(at.since.tree, &test)?, test, has_run };
            let test = &objection.test;
            let was_red = fails(before, test);
            if fails(now, test)
                || runners::missing_dependency(&test.message).is_some()
                || (was_red && runners::needs_a_service(&test.message))
            {
                continue;
            }
            let fate = if !was_red {
                let without = self.runs.get(job, plain)?;
                // If it fails without this work too, another change broke it.
                if !without.report.as_ref().is_some_and(|report| report.has_passed(&test.id)) {
                    continue;
                }
                self.fate(&objection, &outcome)?
            } else if self.request.has_passed(at.since, job)
                || at.removed.retires(test, objection.case.as_ref(), &[])
            {
                Fate::Honest
            } else {
                Fate::Loosened("was changed instead of being satisfied")
            };
            match fate {
                Fate::Honest => {}
                Fate::Renamed => self.renamed_tests.push(objection.test.id),
                Fate::Updated if found.updated.contains(&test.id) => {}
                Fate::Updated => found.updated.push(objection.test.id),
                Fate::Loosened(how) => {
                    loosened.push(Loosened { test: objection.test, how, was_red })
                }
            }
        }
        if !loosened.is_empty() {
            let again = self.runs.repeat(job, tree, record.elapsed)?.report.unwrap_or_default();
            found.loosened.extend(loosened.into_iter().filter(|it| !again.has_passed(&it.test.id)));
        }
        Ok(())
    }

    fn may_run(&self, gate: &Gate, path: &str) -> bool {
        gate.tests.as_ref().is_some_and(|runner| runner.may_run(path))
    }
}

/// The older tests that fail, hang or do not load on the new source, and whether each has run.
fn not_passing(at: &Comparison, older: &Report, before: &Report) -> Vec<(Test, bool)> {
    let mut all: Vec<_> = older.failures().map(|it| (it.clone(), true)).collect();
    let has_run = |test: &&Test| test.status != Status::Skipped;
    for test in before.tests.iter().filter(has_run).filter(|it| older.test(&it.id).is_none()) {
        let has_hung = older.unfinished.iter().any(|it| it.id.as_ref() == Some(&test.id));
        let message = match older.load_error_for(test.file.as_deref()) {
            _ if has_hung => "it does not finish".into(),
            Some(error) => error.message.clone(),
            None => continue,
        };
        let test = Test { status: Status::Failed, message, ..test.clone() };
        all.push((test, has_hung));
    }
    // A file that has never loaded has no tests to name, so it stands for them.
    for error in older.load_errors.iter().filter(|error| at.changes.has_changed(&error.place)) {
        if before.load_errors.iter().any(|earlier| earlier.place == error.place) {
            all.push((error.as_test(), false));
        }
    }
    all
}

fn fails(report: &Report, test: &Test) -> bool {
    match report.test(&test.id) {
        Some(test) => test.status == Status::Failed,
        None => {
            let is_cause =
                |place: &String| test.file.as_ref().is_some_and(|it| it.starts_with(place));
            let has_stopped = report.tests.is_empty() && !report.load_errors.is_empty();
            has_stopped || report.load_errors.iter().any(|error| is_cause(&error.place))
        }
    }
}
