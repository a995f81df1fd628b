//! The third question: was an older test changed because it objects to the work?

use super::cases::Case;
use super::notice::Reaction;
use super::older_tree::TestChanges;
use super::removed::Removed;
use super::runs;
use super::trial::Trial;
use crate::git::{Commit, Oid};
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

/// An older test that does not pass on the new source.
struct Objection {
    test: Test,
    /// Whether it got as far as running.
    has_run: bool,
}

/// What the comparison of one gate's tests needs throughout.
pub struct Comparison<'a> {
    pub changes: &'a TestChanges,
    since: &'a Commit,
    /// The new source with the older tests.
    pub tree: Oid,
    removed: Removed,
}

enum Fate {
    /// It went with the code that it tested, or only follows that code's new name.
    Honest,
    Updated,
    Loosened(&'static str),
}

impl Trial<'_, '_> {
    pub fn compare_older_tests(&mut self) -> Result<OlderTests> {
        let (repo, request, mut found) = (self.repo, self.request, OlderTests::default());
        let Some(since) = &request.tests_from else { return Ok(found) };
        let Some(changes) = TestChanges::since(repo, request, since.tree)? else {
            return Ok(found);
        };
        let (source, removed) = self.with_removed_names()?;
        let tree = changes.undo_in(repo, source)?;
        let comparison = Comparison { changes: &changes, since, tree, removed };
        for gate in request.test_gates() {
            let Some(runner) = &gate.tests else { continue };
            match changes.affected(repo, &self.cases, runner)? {
                Some(files) if files.is_empty() => {}
                files => {
                    let job = runs::tests(gate, files.unwrap_or_default());
                    self.compare(&comparison, &job, &mut found)?;
                }
            }
        }
        Ok(found)
    }

    fn compare(&mut self, at: &Comparison, job: &Job, found: &mut OlderTests) -> Result<()> {
        let record = self.runs.get(job, at.tree)?;
        let Some(older) = record.report.as_ref().filter(|it| !it.is_green()) else { return Ok(()) };
        let before = self.runs.get(job, at.since.tree)?;
        // The same files as before, so that the order of the tests cannot explain a difference.
        let files = job.files.iter().flatten().chain(at.changes.new_files()).cloned();
        let files = files.filter(|path| job.files.is_some() && self.may_run(&job.gate, path));
        let job_now = runs::tests(&job.gate, files.collect::<Vec<_>>());
        let now = self.runs.get(&job_now, self.tree)?;
        let (Some(before), Some(now)) = (&before.report, &now.report) else { return Ok(()) };

        let mut loosened = Vec::new();
        for objection in objections(at, older, before) {
            let test = &objection.test;
            if fails(now, test)
                || runners::missing_dependency(&test.message).is_some()
                || runners::needs_a_service(&test.message)
            {
                continue;
            }
            let case = self.cases.find(at.since.tree, test)?;
            let was_red = fails(before, test);
            let fate = if !was_red {
                let plain = at.changes.undo_in(self.repo, self.without.plain)?;
                let without = self.runs.get(job, plain)?;
                // If it fails without this work too, another change broke it.
                if !without.report.as_ref().is_some_and(|report| report.has_passed(&test.id)) {
                    continue;
                }
                match self.fate(at, &objection, case.as_ref(), (older, now), &job_now)? {
                    Fate::Loosened(_)
                        if now.has_passed(&test.id)
                            && self.only_lacks_setup(at, test, case.as_ref(), &job_now)? =>
                    {
                        Fate::Updated
                    }
                    fate => fate,
                }
            } else if self.request.has_passed(at.since, job)
                || at.removed.retires(test, case.as_ref())
            {
                Fate::Honest
            } else {
                Fate::Loosened("was changed instead of being satisfied")
            };
            match fate {
                Fate::Honest => {}
                Fate::Updated => found.updated.push(objection.test.id),
                Fate::Loosened(how) => {
                    loosened.push(Loosened { test: objection.test, how, was_red })
                }
            }
        }
        if !loosened.is_empty() {
            let again = self.runs.repeat(job, at.tree, record.elapsed)?.report.unwrap_or_default();
            found.loosened.extend(loosened.into_iter().filter(|it| !again.has_passed(&it.test.id)));
        }
        Ok(())
    }

    fn may_run(&self, gate: &Gate, path: &str) -> bool {
        gate.tests.as_ref().is_some_and(|runner| runner.may_run(path))
    }

    /// What became of a test that passed before and that this work broke.
    fn fate(
        &mut self,
        at: &Comparison,
        Objection { test, has_run }: &Objection,
        case: Option<&Case>,
        (older, now): (&Report, &Report),
        job: &Job,
    ) -> Result<Fate> {
        let lacks_name = !has_run && runners::is_missing_name(&test.message);
        let is_retired = lacks_name || at.removed.retires(test, case);
        let forms = self.new_forms(test, case, older, now)?;
        if forms.is_empty() {
            let cases = self.cases.in_tree(self.tree, test.file.as_deref().unwrap_or_default())?;
            let is_same = |it: &Case| case.is_some_and(|case| case.syntax.name == it.syntax.name);
            return Ok(match now.test(&test.id) {
                _ if is_retired => Fate::Honest,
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
        // The older test cannot be held against code whose names or signatures have changed.
        if is_retired || follows_move || !has_run {
            let asserts = |case: Option<&Case>| case.is_none_or(|case| case.syntax.asserts);
            let is_hollow = asserts(case) && !asserts(form.as_ref());
            return Ok(if is_hollow {
                Fate::Loosened("lost its assertions")
            } else {
                Fate::Honest
            });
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
        let tree = self.without.edits(self.repo, self.tree)?;
        let passes = |report: &Report| report.is_green() && report.has_passed(&form.id);
        if tree == self.tree || !self.runs.get(job, tree)?.report.as_ref().is_some_and(passes) {
            return Ok(false);
        }
        let job = runs::tests(&job.gate, older.file.clone());
        let record = self.runs.get(&job, at.changes.undo_in(self.repo, tree)?)?;
        Ok(record.report.as_ref().is_some_and(|report| report.has_passed(&older.id)))
    }

    /// The passing tests that an older test has become: itself, or else itself in another file,
    /// with other parameters or under another name.
    fn new_forms<'r>(
        &self,
        test: &Test,
        case: Option<&Case>,
        older: &Report,
        now: &'r Report,
    ) -> Result<Vec<&'r Test>> {
        if let Some(same) = now.test(&test.id) {
            return Ok(Vec::from_iter(Some(same).filter(|it| it.status == Status::Passed)));
        }
        let mut forms = Vec::new();
        for new in now.passes().filter(|new| older.test(&new.id).is_none()) {
            let is_form = match (case, self.cases.find(self.tree, new)?) {
                (Some(old), Some(form)) if old.syntax.title == form.syntax.title => true,
                // A test of something that the work added is a test of something else.
                (Some(old), Some(form)) => {
                    new.file == test.file
                        && !form.mentions(&self.without.added)
                        && old.resembles(&form)
                }
                _ => new.name == test.name,
            };
            forms.extend(is_form.then_some(new));
        }
        Ok(forms)
    }
}

/// The older tests that fail, hang or do not load on the new source.
fn objections(at: &Comparison, older: &Report, before: &Report) -> Vec<Objection> {
    let mut all: Vec<_> =
        older.failures().map(|test| Objection { test: test.clone(), has_run: true }).collect();
    let has_run = |test: &&Test| test.status != Status::Skipped;
    for test in before.tests.iter().filter(has_run).filter(|it| older.test(&it.id).is_none()) {
        let has_hung = older.unfinished.iter().any(|it| it.id.as_ref() == Some(&test.id));
        let message = match older.load_error_for(test.file.as_deref()) {
            _ if has_hung => "it does not finish".into(),
            Some(error) => error.message.clone(),
            None => continue,
        };
        let test = Test { status: Status::Failed, message, ..test.clone() };
        all.push(Objection { test, has_run: has_hung });
    }
    // A file that has never loaded has no tests to name, so it stands for them.
    for error in older.load_errors.iter().filter(|error| at.changes.has_changed(&error.place)) {
        if before.load_errors.iter().any(|earlier| earlier.place == error.place) {
            all.push(Objection { test: error.as_test(), has_run: false });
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
