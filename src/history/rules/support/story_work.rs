//! What all of a story's commits have changed, as it is marked done.

use std::collections::BTreeMap;

use super::claims::Claim;
use crate::git::Oid;
use crate::history::state::{Step, StoryRecord};
use crate::parse::code;
use crate::parse::code::syntax::{self, Function};
use crate::parse::code::tests::{RustFile, is_test_file, may_contain_tests};
use crate::util::error::Result;
use crate::util::lines;

pub struct StoryWork<'a> {
    step: &'a Step<'a>,
    pub last_commit: Option<Oid>,
    /// Each file but the bookkeeping, with its blob from before the work.
    before: BTreeMap<String, Option<Oid>>,
}

/// A file before the work, and now.
pub struct Versions<'a> {
    pub path: &'a str,
    pub old: String,
    pub new: String,
}

impl<'a> StoryWork<'a> {
    pub fn of(step: &'a Step, claim: &Claim) -> Result<Self> {
        let commits = || step.after.work(claim.record);
        let own = step.code().map(|change| (change.path.clone(), change.old_blob()));
        let mut before: BTreeMap<_, _> = own.collect();
        // One diff, however many commits there were.
        if let Some(first) = commits().next().filter(|&it| it != step.commit.id) {
            let start = step.repo.tree_before(&step.repo.commit(first)?)?;
            let mut changes = step.repo.diff(start, step.commit.tree)?;
            changes.retain(|change| StoryRecord::may_touch(&change.path)(claim.record));
            before.extend(changes.iter().map(|change| (change.path.clone(), change.old_blob())));
        }
        before.retain(|path, _| !step.bookkeeping.contains(path));
        Ok(Self { step, last_commit: commits().last(), before })
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> + Clone {
        self.before.keys()
    }

    pub fn may_have_tests(&self) -> bool {
        self.paths().any(|path| may_contain_tests(path))
    }

    /// The files of the product's code.
    pub fn sources(&self) -> Result<Vec<Versions<'_>>> {
        self.versions(code::is_product_code)
    }

    /// The lines that it added to tests.
    pub fn added_tests(&self) -> Result<String> {
        let added = |file: Versions| match is_test_file(file.path) {
            true => file.added(),
            false => {
                let [old, new] = [&file.old, &file.new].map(|text| RustFile::split(text).tests);
                Versions { old, new, ..file }.added()
            }
        };
        Ok(self.versions(may_contain_tests)?.into_iter().map(added).collect())
    }

    fn versions(&self, is_wanted: fn(&str) -> bool) -> Result<Vec<Versions<'_>>> {
        let Step { repo, commit, .. } = self.step;
        let read = |blob| repo.text(blob).map(Option::unwrap_or_default);
        let wanted = self.before.iter().filter(|(path, _)| is_wanted(path));
        wanted
            .map(|(path, old)| {
                Ok(Versions {
                    path,
                    old: read(*old)?,
                    new: read(repo.file_id(commit.tree, path)?)?,
                })
            })
            .collect()
    }
}

impl Versions<'_> {
    pub fn added(&self) -> String {
        lines::added(&self.old, &self.new)
    }

    /// The functions whose names are new to the file, and that `tests` call.
    pub fn new_functions_called_by(&self, tests: &str) -> Vec<Function> {
        let calls = tests.split_inclusive('(').filter_map(|it| code::tokens::names(it).last());
        let mut calls: Vec<_> = calls.collect();
        calls.sort_unstable();
        calls.dedup();
        calls.retain(|name| self.new.contains(name) && !self.old.contains(name));
        let functions = (!calls.is_empty()).then(|| syntax::functions_in(self.path, &self.new));
        functions.into_iter().flatten().filter(|it| calls.contains(&&*it.name)).collect()
    }
}
