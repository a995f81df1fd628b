//! What a story's commits changed.

use std::collections::{BTreeMap, BTreeSet};

use super::case::Case;
use super::cases::Cases;
use super::request::Request;
use crate::git::{Change, Repo};
use crate::parse::code::{Role, syntax, tests};
use crate::parse::config::{self, Gate};
use crate::parse::plan;
use crate::util::error::Result;

#[derive(Default)]
pub struct Work {
    /// Whether it changed anything but documents and tests.
    pub has_code: bool,
    /// Whether it changed a test, or something that tests read, such as a snapshot.
    pub touches_tests: bool,
    /// The files with tests that it added or changed, and the names of the tests that it wrote or
    /// edited in each. `None` if the file cannot be parsed, so that any test may be one.
    pub test_files: BTreeMap<String, Option<BTreeSet<String>>>,
}

/// The part that a file plays. `None` for bookkeeping, which is never part of the work.
pub fn role(request: &Request, path: &str) -> Option<Role> {
    match Role::of(path) {
        _ if path == config::FILE || request.bookkeeping.contains(path) => None,
        Role::Source if plan::is_candidate(path) => Some(Role::Document),
        role => Some(role),
    }
}

/// Where a change to a Rust file lies. `None` for any other file.
pub fn rust_difference(repo: &Repo, change: &Change) -> Result<Option<syntax::Difference>> {
    if !change.path.ends_with(".rs") {
        return Ok(None);
    }
    let texts = repo.text(change.old_blob())?.zip(repo.text(change.new_blob())?);
    Ok(texts.and_then(|(old, new)| syntax::rust_difference(&old, &new).ok()))
}

impl Work {
    pub fn read(repo: &Repo, request: &Request, cases: &Cases) -> Result<Self> {
        let mut work = Self::default();
        for commit in &request.work {
            for change in repo.changes_in(commit)? {
                let has_tests = match role(request, &change.path) {
                    None | Some(Role::Document) => false,
                    Some(Role::Test) => {
                        work.touches_tests = true;
                        let mut runners =
                            request.settings.gates.iter().flat_map(|gate| &gate.tests);
                        tests::is_test_file(&change.path)
                            && (!Role::affects_all_tests(&change.path)
                                || runners.any(|runner| runner.may_run(&change.path)))
                    }
                    Some(Role::Manifest | Role::Source) => {
                        let inline = rust_difference(repo, &change)?.filter(|it| it.tests);
                        work.has_code |= inline.is_none_or(|difference| difference.code);
                        inline.is_some()
                    }
                };
                if has_tests {
                    work.add_tests(repo, request, cases, &change)?;
                }
            }
        }
        Ok(work)
    }

    fn add_tests(
        &mut self,
        repo: &Repo,
        request: &Request,
        cases: &Cases,
        change: &Change,
    ) -> Result<()> {
        let path = &change.path;
        let now = repo.file_id(request.commit.tree, path)?;
        // A helper has no tests of its own, and nor has a file that is gone.
        if cases.in_blob(path, now)?.is_some_and(|cases| cases.is_empty()) {
            return Ok(());
        }
        let versions =
            cases.in_blob(path, change.old_blob())?.zip(cases.in_blob(path, change.new_blob())?);
        let own = self.test_files.entry(path.clone()).or_insert_with(|| Some(BTreeSet::new()));
        match (versions, own) {
            (Some((old, new)), Some(names)) => {
                let is_new = |case: &&Case| old.iter().all(|older| !older.has_same_code(case));
                names.extend(new.iter().filter(is_new).map(|case| case.syntax.name.clone()));
            }
            (_, own) => *own = None,
        }
        Ok(())
    }

    /// The test files that `gate` may run.
    pub fn files_for(&self, gate: &Gate) -> Vec<String> {
        let may_run = |path: &&String| gate.tests.as_ref().is_some_and(|it| it.may_run(path));
        self.test_files.keys().filter(may_run).cloned().collect()
    }

    /// Whether the work wrote or edited this test.
    pub fn wrote(&self, file: Option<&str>, case: Option<&Case>) -> bool {
        match (file.and_then(|file| self.test_files.get(file)), case) {
            (Some(Some(names)), Some(case)) => names.contains(&case.syntax.name),
            (Some(names), _) => names.as_ref().is_none_or(|names| !names.is_empty()),
            (None, _) => false,
        }
    }

    /// The files in which the work wrote or edited a test.
    pub fn files_with_own_tests(&self) -> impl Iterator<Item = &String> {
        self.test_files.keys().filter(|path| self.wrote(Some(path), None))
    }
}
