//! Older tests whose sample data the work's new validation turns away. With other data they pass
//! either way, and are still not loosened if a test expects that validation.

use super::case::Case;
use super::fate::{Fate, Objection, Outcome};
use super::trial::Trial;
use crate::git::{Entry, Oid};
use crate::parse::code::syntax::{self, EarlyExit};
use crate::util::error::Result;
use crate::verify::runners::{Report, Test};

/// Each costs a run of the tests.
const MOST_EXITS: usize = 16;

/// A file with the early exits that the work gave it.
struct ValidatingFile {
    path: String,
    entry: Entry,
    text: String,
    exits: Vec<EarlyExit>,
}

impl Trial<'_, '_> {
    /// The test's fate, if it keeps its assertions and nothing but new early exits breaks it.
    pub fn fate_by_validation(
        &mut self,
        Objection { test, case, .. }: &Objection,
        outcome: &Outcome,
    ) -> Result<Option<Fate>> {
        let Some((old, new)) = case.as_ref().zip(self.cases.find(self.tree, test)?) else {
            return Ok(None);
        };
        // A row of a table has its data in its id, so the rows are counted.
        let rows = self.count_runs(outcome.at.since.tree, old, test, outcome.older.tests.iter())?;
        let passing = self.count_runs(self.tree, old, test, outcome.now.passes())?;
        let still_runs = outcome.now.has_passed(&test.id) || (1..=passing).contains(&rows);
        if !(still_runs && old.stays_as_strict_in(&new)) {
            return Ok(None);
        }
        let &Outcome { at, job, .. } = outcome;
        let files = self.validating_files()?;
        let all: Vec<_> = files.iter().flat_map(|file| &file.exits).collect();
        if !(1..=MOST_EXITS).contains(&all.len())
            || !self.older_form_passes(at, job, test, self.without_exits(&files, &all)?)?
            || !self.runs_edited_code(at, job, test)?
        {
            return Ok(None);
        }
        let (usual, mut tested) = (self.runs.get(job, self.tree)?.elapsed, Vec::new());
        for &exit in &all {
            let tree = self.without_exits(&files, &[exit])?;
            let record = self.runs.without_work(job, tree, usual)?;
            for failed in record.report.iter().flat_map(Report::failures) {
                let case = self.cases.find(self.tree, failed)?;
                if self.work.wrote(failed.file.as_deref(), case.as_ref()) {
                    tested.push(exit);
                    break;
                }
            }
        }
        Ok(Some(
            match self.older_form_passes(at, job, test, self.without_exits(&files, &tested)?)? {
                true => Fate::Updated,
                false => Fate::Loosened(
                    "was given other data, but the new validation that rejects its old data has no test",
                ),
            },
        ))
    }

    /// How many of the `results` on `tree` are of `case`, which is in the file of `test`.
    fn count_runs<'t>(
        &self,
        tree: Oid,
        case: &Case,
        test: &Test,
        results: impl Iterator<Item = &'t Test>,
    ) -> Result<usize> {
        let mut count = 0;
        for result in results.filter(|it| it.file == test.file) {
            let found = self.cases.find(tree, result)?;
            count += usize::from(found.is_some_and(|it| it.syntax.name == case.syntax.name));
        }
        Ok(count)
    }

    fn validating_files(&self) -> Result<Vec<ValidatingFile>> {
        let mut files = Vec::new();
        for change in self.repo.diff(self.without.plain, self.tree)? {
            let Some((entry, (old, text))) = change.new.zip(self.repo.texts(&change)?) else {
                continue;
            };
            let mut older = syntax::early_exits(&change.path, &old);
            let mut exits = syntax::early_exits(&change.path, &text);
            exits.retain(|exit| {
                let same = older.iter().position(|it| it.key == exit.key);
                same.map(|at| older.swap_remove(at)).is_none()
            });
            if !exits.is_empty() {
                files.push(ValidatingFile { path: change.path, entry, text, exits });
            }
        }
        Ok(files)
    }

    /// The tree with the work, in which these `exits` of the `files` are never taken.
    fn without_exits(&self, files: &[ValidatingFile], exits: &[&EarlyExit]) -> Result<Oid> {
        let mut entries = Vec::new();
        for ValidatingFile { path, entry, text, exits: own } in files {
            let own = own.iter().filter(|exit| exits.iter().any(|it| std::ptr::eq(*it, *exit)));
            let mut entry = *entry;
            entry.id = self.repo.write_blob(syntax::without_exits(path, text, own).as_bytes())?;
            entries.push((path.as_str(), Some(entry)));
        }
        self.repo.edit_tree(self.tree, entries)
    }
}
