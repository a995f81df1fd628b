//! The first question: do the story's tests pass with its work?

use std::collections::BTreeSet;

use super::result::{ProofResult, some_of};
use super::runs;
use super::trial::Trial;
use crate::parse::config::Gate;
use crate::parse::stamp::Proof;
use crate::util::error::Result;
use crate::util::{excerpt, text};
use crate::verify::job::Job;
use crate::verify::runners::{Report, Status};

const DETAIL_BUDGET: usize = 3_000;

/// The story's own tests that do not fail.
#[derive(Default)]
pub struct OwnTests {
    pub passed: Vec<String>,
    pub skipped: Vec<String>,
    /// The files in which any test has a result.
    files: BTreeSet<String>,
}

impl Trial<'_, '_> {
    /// Runs the story's check and its tests. The inner error is the result if they fail.
    pub fn run_with_work(&mut self) -> Result<Result<OwnTests, ProofResult>> {
        if let Some(failing) = self.failing_check()? {
            return Ok(Err(failing));
        }
        let mut own = OwnTests::default();
        for gate in self.request.test_gates() {
            if let Some(failing) = self.failing_tests(gate, &mut own)? {
                return Ok(Err(failing));
            }
        }
        let unrun: Vec<_> =
            self.work.files_with_own_tests().filter(|path| !own.files.contains(*path)).collect();
        if !unrun.is_empty() && self.request.settings.test_gates().next().is_some() {
            self.doubts.add(format!("no gate runs the tests in {}", some_of(unrun)));
        }
        Ok(Ok(own))
    }

    fn failing_check(&mut self) -> Result<Option<ProofResult>> {
        let request = self.request;
        let unproved = |check: &&Job| !request.has_passed(&request.commit, check);
        let Some(check) = request.check.as_ref().filter(unproved) else { return Ok(None) };
        let record = self.runs.get(check, self.tree)?;
        if record.is_unstarted {
            self.doubts.add_run(&record);
            return Ok(None);
        }
        if record.failure.is_none() || self.doubts.blames_machine("its check", &record.output) {
            return Ok(None);
        }
        let again = self.runs.repeat(check, self.tree, check.gate.timeout)?;
        Ok(again.failure.map(|_| ProofResult {
            detail: excerpt::failure_lines(&again.output, DETAIL_BUDGET),
            ..ProofResult::new(Proof::Failing, "its check fails")
        }))
    }

    fn failing_tests(&mut self, gate: &Gate, own: &mut OwnTests) -> Result<Option<ProofResult>> {
        let job = runs::tests(gate, self.work.files_for(gate));
        let has_passed = self.request.has_passed(&self.request.commit, &job);
        // A story with no tests of its own answers for the suite.
        let answers_for_suite = self.work.test_files.is_empty() && self.work.has_code;
        if job.files.is_none() && (has_passed || !answers_for_suite || !self.has_any_test()?) {
            return Ok(None);
        }
        let record = self.runs.with_work(&job)?;
        let Some(report) = &record.report else {
            self.doubts.add_run(&record);
            return Ok(None);
        };
        self.note_own_tests(report, own)?;
        let mut red = self.own_failures(&job, report)?;
        if red.is_green() {
            return Ok(None);
        }
        if !has_passed {
            let again = self.runs.repeat(&job, self.tree, gate.timeout)?.report.unwrap_or_default();
            let still_fails =
                |id: &str| again.test(id).is_some_and(|it| it.status == Status::Failed);
            let names = some_of(failed_names(&red));
            red.tests.retain(|test| still_fails(&test.id));
            red.load_errors.retain(|_| !again.load_errors.is_empty());
            if red.is_green() {
                self.doubts.add_for_machine(format!("{names} failed once and then passed"));
                return Ok(None);
            }
            let names = failed_names(&red);
            let reason = match red.load_errors.first() {
                Some(error) => format!("{} does not load", some_of([&error.place])),
                None => format!("{} failed", some_of(&names)),
            };
            let result = ProofResult::new(Proof::Failing, reason);
            let detail = red.describe_failures(DETAIL_BUDGET);
            return Ok(Some(ProofResult { detail, ..result.about(names) }));
        }
        let names = some_of(failed_names(&red));
        self.doubts.add_for_machine(format!("{names} failed only in the private checkout"));
        Ok(None)
    }

    fn note_own_tests(&mut self, report: &Report, own: &mut OwnTests) -> Result<()> {
        let mut skipped = Vec::new();
        for test in &report.tests {
            let Some(file) = test.file.as_ref().filter(|it| self.work.test_files.contains_key(*it))
            else {
                continue;
            };
            own.files.insert(file.clone());
            if self.work.wrote(Some(file), self.cases.find(self.tree, test)?.as_ref()) {
                match test.status {
                    Status::Passed => own.passed.push(test.id.clone()),
                    Status::Skipped => skipped.push(test.id.clone()),
                    Status::Failed => {}
                }
            }
        }
        if !skipped.is_empty() {
            self.doubts.add(format!("the runner skips {}", some_of(&skipped)));
            own.skipped.append(&mut skipped);
        }
        Ok(())
    }

    /// The part of `report` that is the story's fault: its own tests, and any that it broke.
    fn own_failures(&mut self, job: &Job, report: &Report) -> Result<Report> {
        let is_wanted = |file: Option<&String>| {
            job.files.as_ref().is_none_or(|files| file.is_some_and(|file| files.contains(file)))
        };
        let (mut red, mut others) = (Report::default(), Report::default());
        for test in report.failures().filter(|test| is_wanted(test.file.as_ref())) {
            let case = self.cases.find(self.tree, test)?;
            match self.work.wrote(test.file.as_deref(), case.as_ref()) {
                true if self.doubts.blames_machine(&test.id, &test.message) => {}
                true => red.tests.push(test.clone()),
                false => others.tests.push(test.clone()),
            }
        }
        let has_run = |file: &String| report.tests.iter().any(|it| it.file.as_ref() == Some(file));
        for file in job.files.iter().flatten().filter(|file| !has_run(file)) {
            // An error in another file matters only if it stopped everything, as a compiler's does.
            let is_cause = |place: &String| file.starts_with(place) || report.tests.is_empty();
            let error = report.load_error_for(Some(file)).filter(|error| is_cause(&error.place));
            if let Some(error) = error.filter(|error| !red.load_errors.contains(error))
                && !self.doubts.blames_machine(file, &error.message)
            {
                match error.is_in_code() {
                    true => red.load_errors.push(error.clone()),
                    false => self.doubts.add_for_machine(format!(
                        "the tests did not start: {}",
                        text::line(&error.message, 200)
                    )),
                }
            }
        }
        if job.files.is_none() {
            others.load_errors.clone_from(&report.load_errors);
        }
        if !others.is_green() && self.without.plain != self.tree {
            let before = self.runs.get(job, self.without.plain)?;
            let Some(before) = &before.report else { return Ok(red) };
            others.tests.retain(|test| before.has_passed(&test.id));
            others.load_errors.retain(|it| before.load_errors.is_empty() && it.is_in_code());
            others.tests.retain(|it| !self.doubts.blames_machine(&it.id, &it.message));
            others.load_errors.retain(|it| !self.doubts.blames_machine(&it.place, &it.message));
            red.tests.append(&mut others.tests);
            red.load_errors.append(&mut others.load_errors);
        }
        Ok(red)
    }
}

fn failed_names(report: &Report) -> Vec<String> {
    let places = report.load_errors.iter().map(|error| error.place.clone());
    report.failures().map(|test| test.id.clone()).chain(places).collect()
}
