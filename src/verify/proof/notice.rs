//! The second question: does any test notice when the work is taken out?

use std::time::Duration;

use super::case::mentions;
use super::result::some_of;
use super::runs;
use super::trial::Trial;
use super::without::{self, Names, Variant};
use super::work::role;
use crate::git::Oid;
use crate::parse::code::{Role, syntax};
use crate::parse::config::Gate;
use crate::util::error::Result;
use crate::util::text;
use crate::verify::job::{self, Job};
use crate::verify::runners::{self, Report, Status, Test};

/// A proof is repeated to rule out chance. So many test files are enough for that.
const FILES_REPEATED: usize = 3;

/// What a test that passes with the work does without it.
pub enum Reaction {
    Notices,
    /// It passes, or needs nothing of the work but a name.
    Ignores,
    /// It could not be tried, for this reason.
    Unclear(String),
}

impl Trial<'_, '_> {
    /// The tests that pass with the work and fail without it. The story's own are tried first.
    pub fn proving_tests(&mut self) -> Result<Vec<String>> {
        if self.without.variants.is_empty() {
            return Ok(Vec::new());
        }
        let request = self.request;
        let gates = || request.test_gates();
        for gate in gates() {
            let proving = self.retry_stamped_tests(gate)?;
            if !proving.is_empty() {
                return Ok(proving);
            }
        }
        let own = gates().map(|gate| runs::tests(gate, self.work.files_for(gate)));
        let mut jobs: Vec<_> = own.filter(|job| job.files.is_some()).collect();
        jobs.extend(gates().map(Job::gate));
        for job in &jobs {
            if job.files.is_none() && !self.suite_may_notice(&job.gate)? {
                continue;
            }
            for (index, variant) in self.without.variants.clone().iter().enumerate() {
                // A later variant takes out what the tests may need, so it can only add a proof.
                let proving = self.try_variant(job, variant, index == 0)?;
                if !proving.is_empty() {
                    return Ok(proving);
                }
            }
        }
        Ok(Vec::new())
    }

    /// Whether the story's check passes with the work and fails without it.
    pub fn check_proves(&mut self) -> Result<bool> {
        let Some(check) = &self.request.check else { return Ok(false) };
        let mut variants = self.without.variants.clone();
        if variants.is_empty() {
            variants.push(Variant { tree: self.tree, names: Names::Kept });
        }
        // A check may be about a document.
        let (repo, request) = (self.repo, self.request);
        let without_documents = |tree| without::revert(repo, request, tree, Role::Document);
        let (plain, _) = without_documents(self.without.plain)?;
        for (index, Variant { tree, names }) in variants.into_iter().enumerate() {
            let (tree, _) = without_documents(tree)?;
            if tree == self.tree {
                continue;
            }
            let record = self.runs.get(check, tree)?;
            if record.failure.is_none() {
                continue;
            } else if record.is_unstarted {
                self.doubts.add_run(&record);
            } else if record.output.contains(syntax::NO_ZERO_VALUE)
                || (names != Names::AreTheWork && runners::is_missing_name(&record.output))
                || runs::missing(&record).is_some()
            {
                let doubt = "without the work, its check fails only for a missing name";
                self.doubts.reasons.extend((index == 0).then(|| doubt.into()));
            } else if names == Names::Kept && self.runs.get(check, plain)?.failure.is_none() {
                // It objects only to the empty bodies, as a linter or a type checker does.
                continue;
            } else if self.runs.repeat(check, tree, check.gate.timeout)?.failure.is_some() {
                if self.runs.repeat(check, self.tree, check.gate.timeout)?.failure.is_none() {
                    return Ok(true);
                }
                self.doubts.add_for_machine("its check fails in the private checkout".into());
            }
        }
        Ok(false)
    }

    /// False if the suite is sure to pass without the work. That is the usual case for a story that
    /// brings no test, and the last commit's stamp then saves a run.
    fn suite_may_notice(&mut self, gate: &Gate) -> Result<bool> {
        if self.work.touches_tests || !self.work.test_files.is_empty() {
            return Ok(true);
        }
        let (repo, request, job) = (self.repo, self.request, Job::gate(gate));
        let code = |tree| job::fingerprint(repo, tree, None, request.bookkeeping);
        let Some(start) = request.work.first().and_then(|first| first.first_parent()) else {
            return Ok(true);
        };
        let start = repo.commit(start)?;
        let since = repo.diff(start.tree, self.tree)?;
        let is_test = |path: &str| role(request, path) == Some(Role::Test) || path.ends_with(".rs");
        let only_tests = self.without.only_tests(repo, request)?;
        let (mut before, _) = without::revert(repo, request, only_tests, Role::Test)?;
        if !self.without.conflicts.is_empty() && !since.iter().any(|it| is_test(&it.path)) {
            self.without.conflicts.clear();
            before = start.tree;
        }
        if !self.has_any_test()?
            || (request.has_passed(&start, &job) && code(before)? == code(start.tree)?)
        {
            return Ok(false);
        }
        Ok(!self.runs.get(&job, before)?.report.as_ref().is_some_and(Report::is_green))
    }

    /// The gate's tests that the stamp names, if they pass here and then fail without the work.
    /// After the gate's own pass, that order stops a test which alternates or spoils its next run.
    fn retry_stamped_tests(&mut self, gate: &Gate) -> Result<Vec<String>> {
        let stamped = self.request.stamped_tests();
        if stamped.is_empty() {
            return Ok(Vec::new());
        }
        let suite = self.runs.known(&Job::gate(gate), self.tree)?.unwrap_or_default();
        let passes = suite
            .report
            .iter()
            .flat_map(|all| all.passes().filter(|it| !all.flaky.contains(&it.id)));
        let tests: Vec<_> = passes.filter(|test| stamped.contains(&test.id)).collect();
        let Some((tree, names)) = self.main_variant().filter(|_| !tests.is_empty()) else {
            return Ok(Vec::new());
        };
        let job = job_for(gate, &tests);
        let with = self.runs.repeat(&job, self.tree, suite.elapsed)?.report.unwrap_or_default();
        let without = self.runs.without_work(&job, tree, suite.elapsed)?;
        let Some(without) = &without.report else { return Ok(Vec::new()) };
        let mut proving = Vec::new();
        for test in tests.into_iter().filter(|test| with.has_passed(&test.id)) {
            if let Reaction::Notices = self.reaction(test, without, names)? {
                proving.push(test.id.clone());
            }
        }
        Ok(proving)
    }

    fn try_variant(&mut self, job: &Job, variant: &Variant, is_main: bool) -> Result<Vec<String>> {
        let with = self.runs.with_work(job)?;
        let Some(passing) = &with.report else {
            self.doubts.add_run(&with);
            return Ok(Vec::new());
        };
        let is_wanted = |test: &&Test| {
            job.files.as_ref().is_none_or(|files| test.file.iter().any(|it| files.contains(it)))
        };
        let (flaky, tests): (Vec<_>, Vec<_>) =
            passing.passes().filter(is_wanted).partition(|it| passing.flaky.contains(&it.id));
        if !flaky.is_empty() && job.files.is_some() {
            let names = some_of(flaky.iter().map(|test| &test.id));
            self.doubts.add_for_machine(format!("{names} failed once and then passed"));
        }
        if tests.is_empty() {
            return Ok(Vec::new());
        }
        let without = self.runs.without_work(job, variant.tree, with.elapsed)?;
        let Some(report) = &without.report else {
            if is_main {
                self.doubts.add_run(&without);
            }
            return Ok(Vec::new());
        };
        let failures = report.failures().map(|test| &test.message);
        let mut messages = failures.chain(report.load_errors.iter().map(|error| &error.message));
        if let Some(folder) = messages.find_map(|message| runners::missing_build(message)) {
            self.doubts.add_missing_build(folder);
        }
        let (mut own, mut older) = (Vec::new(), Vec::new());
        for test in tests.into_iter().filter(|test| !report.has_passed(&test.id)) {
            let case = self.cases.find(self.tree, test)?;
            let is_own = self.work.wrote(test.file.as_deref(), case.as_ref());
            match self.reaction(test, report, variant.names)? {
                Reaction::Notices if is_own => own.push(test),
                Reaction::Notices => older.push(test),
                Reaction::Unclear(why) if is_own && is_main => self.doubts.add(why),
                Reaction::Unclear(_) | Reaction::Ignores => {}
            }
        }
        own.append(&mut older);
        self.confirm(&job.gate, variant, own, with.elapsed)
    }

    /// Those of `tests` that fail again without the work and then pass again with it. A test that
    /// alternates, or that spoils its own next run, cannot do both.
    fn confirm(
        &mut self,
        gate: &Gate,
        variant: &Variant,
        mut tests: Vec<&Test>,
        usual: Duration,
    ) -> Result<Vec<String>> {
        if tests.is_empty() {
            return Ok(Vec::new());
        }
        let mut files: Vec<_> = tests.iter().map(|test| test.file.clone()).collect();
        files.dedup();
        files.truncate(FILES_REPEATED);
        tests.retain(|test| files.contains(&test.file));
        let job = job_for(gate, &tests);

        let again = self.runs.repeat(&job, variant.tree, usual)?.report.unwrap_or_default();
        let mut steady = Vec::new();
        for test in tests {
            if let Reaction::Notices = self.reaction(test, &again, variant.names)? {
                steady.push(test);
            }
        }
        if steady.is_empty() {
            return Ok(Vec::new());
        }
        let last = self.runs.repeat(&job, self.tree, usual)?.report.unwrap_or_default();
        let (proving, red): (Vec<_>, Vec<_>) =
            steady.iter().partition(|it| last.has_passed(&it.id));
        if proving.is_empty() {
            let names = some_of(red.iter().map(|test: &&Test| &test.id));
            self.doubts.add_for_machine(format!("{names} failed only in the private checkout"));
        }
        Ok(proving.iter().map(|test| test.id.clone()).collect())
    }

    /// Reads what became of `test` in a `report` of a run without the work.
    pub fn reaction(&self, test: &Test, report: &Report, names: Names) -> Result<Reaction> {
        let case = self.cases.find(self.tree, test)?;
        let asserts = case.as_ref().is_none_or(|case| case.syntax.asserts);
        let needs_new_name = case.as_ref().is_some_and(|case| case.mentions(&self.without.added));
        let unclear = |what: &str, message: &str| {
            // Go begins with the package's name.
            let first = message.lines().find(|it| !it.starts_with("# "));
            let first = first.map(|it| format!(": {}", text::line(it, 160)));
            let why = format!("without the work, {} {what}", some_of([&test.id]));
            // A test that checks nothing would not have noticed anyway.
            if asserts {
                Reaction::Unclear(why + &first.unwrap_or_default())
            } else {
                Reaction::Ignores
            }
        };
        let has_hung = report.unfinished.iter().any(|running| match &running.id {
            Some(id) => *id == test.id,
            None => running.file == test.file && asserts,
        });
        let (has_run, message) = match report.test(&test.id) {
            _ if self.renamed_tests.contains(&test.id) => return Ok(Reaction::Ignores),
            Some(Test { status: Status::Passed, .. }) => return Ok(Reaction::Ignores),
            Some(Test { status: Status::Skipped, .. }) => return Ok(unclear("is skipped", "")),
            Some(failed) => (true, failed.message.as_str()),
            None if has_hung => return Ok(Reaction::Notices),
            None => {
                let error = report.load_error_for(test.file.as_deref());
                (false, error.map_or("", |error| error.message.as_str()))
            }
        };
        let lacks_name = runners::is_missing_name(message);
        let lacks_data = runners::is_missing_file(message)
            && self.without.added_data.iter().any(|name| message.contains(name));
        Ok(match names {
            _ if message.contains(syntax::NO_ZERO_VALUE) => {
                unclear("calls a function that cannot be left empty", "")
            }
            Names::AreTheWork if (lacks_name || !has_run) && asserts && needs_new_name => {
                Reaction::Notices
            }
            // The file calls an empty function while it loads.
            Names::Kept if !has_run && asserts && runners::is_empty_result(message) => {
                Reaction::Notices
            }
            _ if !has_run => unclear("does not load", message),
            // It stopped at its input, before it could say anything of the new code.
            _ if lacks_data && (needs_new_name || !asserts) => {
                unclear("fails only for a missing file", message)
            }
            // With every declared name in place, this is a field or key that the code would have set.
            Names::Kept if lacks_name && asserts && !mentions(message, &self.without.added) => {
                Reaction::Notices
            }
            _ if lacks_name => unclear("fails only for a missing name", message),
            _ if !asserts && needs_new_name && runners::is_empty_result(message) => {
                Reaction::Ignores
            }
            _ => Reaction::Notices,
        })
    }

    /// The main tree without the work, if taking the work out changes anything.
    pub fn main_variant(&self) -> Option<(Oid, Names)> {
        self.without.variants.first().map(|variant| (variant.tree, variant.names))
    }
}

/// A job that runs the files of `tests`, or the whole suite if one of those is not known.
fn job_for(gate: &Gate, tests: &[&Test]) -> Job {
    let files = tests.iter().map(|test| test.file.clone());
    runs::tests(gate, files.collect::<Option<Vec<_>>>().unwrap_or_default())
}
