//! Running the older tests on the new source, although one of them may keep the others from running.

use super::fate::Comparison;
use super::trial::Trial;
use crate::git::Oid;
use crate::util::error::Result;
use crate::verify::gate::cache::RunRecord;
use crate::verify::job::Job;
use crate::verify::runners::{Report, Test};

/// Each costs a run of the tests.
const MOST_PANICS: usize = 4;

impl Trial<'_, '_> {
    /// The record of the older tests, and the tree that they last ran on.
    pub fn run_older_tests(&mut self, at: &Comparison, job: &Job) -> Result<(Oid, RunRecord)> {
        let load_errors =
            |record: &RunRecord| record.report.as_ref().map(|it| it.load_errors.len());
        let (mut tree, mut record) = (at.tree, self.runs.get(job, at.tree)?);
        // One test that lacks a new argument or field can keep all from compiling.
        if load_errors(&record) > Some(0) {
            let with_input = at.changes.add_input_in(self.repo, tree)?;
            let again = self.runs.get(job, with_input)?;
            if load_errors(&again) == Some(0) {
                (tree, record) = (with_input, again);
            }
        }
        let mut record = RunRecord::clone(&record);
        if let Some(report) = &mut record.report {
            self.run_past_panics(job, tree, report)?;
        }
        Ok((tree, record))
    }

    /// In Go, a panic ends its package's tests. Adds the results of those that come after it.
    fn run_past_panics(&mut self, job: &Job, mut tree: Oid, report: &mut Report) -> Result<()> {
        let mut last = report.clone();
        for _ in 0..MOST_PANICS {
            let panicked = last.failures().filter(|it| it.message.contains("panic: "));
            let without = self.without_go_tests(tree, panicked)?;
            if without == tree {
                break;
            }
            tree = without;
            last = self.runs.get(job, tree)?.report.clone().unwrap_or_default();
            let later = last.tests.iter().filter(|it| report.test(&it.id).is_none());
            report.tests.extend(Vec::from_iter(later.cloned()));
            report.tests.sort_by(|one, other| one.id.cmp(&other.id));
        }
        Ok(())
    }

    fn without_go_tests<'t>(
        &self,
        mut tree: Oid,
        tests: impl Iterator<Item = &'t Test>,
    ) -> Result<Oid> {
        for test in tests {
            let Some(path) = test.file.as_deref().filter(|it| it.ends_with(".go")) else {
                continue;
            };
            let Some(mut entry) = self.repo.entry(tree, path)? else { continue };
            let name = test.name.split('/').next().unwrap_or_default();
            let text = self.repo.text(Some(entry.id))?.unwrap_or_default();
            let text = text.replace(&format!("func {name}("), &format!("func skip{name}("));
            entry.id = self.repo.write_blob(text.as_bytes())?;
            tree = self.repo.edit_tree(tree, [(path, Some(entry))])?;
        }
        Ok(tree)
    }
}
