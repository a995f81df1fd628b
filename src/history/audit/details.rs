//! What a story's commits show when their diffs are read. Only `review` pays for that.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::Serialize;
use similar::{DiffTag, TextDiff};

use super::check::CheckOrigin;
use super::excerpt::{self, Excerpt};
use super::{Audit, StoryReport, notes};
use crate::git::{Change, Repo};
use crate::history::state::Bookkeeping;
use crate::history::walk::IterationCommits;
use crate::parse::code::{self, Role};
use crate::parse::stamp::Proof;
use crate::util::error::Result;

pub struct StoryDetails<'a> {
    pub report: StoryReport<'a>,
    pub files: Vec<FileChange>,
    /// The numbers of the iterations that made its commits, as `log --json` gives them.
    pub iterations: Vec<i64>,
    /// How many commits the stamps say were refused in those iterations.
    pub rejected: usize,
    /// What was written in the progress log about it.
    pub notes: Vec<String>,
    pub check: Option<CheckOrigin>,
    /// How the older tests that it loosened or updated were changed.
    pub older_tests: Vec<Excerpt>,
    /// The start of its tests and its code, if those fail to prove it.
    pub unproven_work: Vec<Excerpt>,
}

#[derive(Serialize)]
pub struct FileChange {
    pub path: String,
    /// Lines. Both are `None` for a file that is binary or very large.
    pub added: Option<usize>,
    pub removed: Option<usize>,
}

impl Audit {
    /// The finished stories and then the others, each with its details.
    pub fn story_details(&self, repo: &Repo) -> Result<Vec<StoryDetails<'_>>> {
        let stories: Vec<_> = self.finished().into_iter().chain(self.other_stories()).collect();
        let all = self.commit_log.iterations();
        let mut iteration_of = FxHashMap::default();
        for (index, iteration) in all.iter().enumerate() {
            iteration_of.extend(iteration.entries.iter().map(|entry| (entry.commit, index)));
        }
        let notes = notes::by_story(repo, self, &self.iterations(), &stories)?;
        let config = self.status.as_ref().map(|it| it.config.clone()).unwrap_or_default();
        let bookkeeping = Bookkeeping::new(&config, &[self.state()]);
        let mut found = Vec::new();
        for (report, notes) in stories.into_iter().zip(notes) {
            let own: BTreeSet<_> =
                report.commits().filter_map(|it| iteration_of.get(&it)).collect();
            let own: Vec<&IterationCommits> = own.into_iter().map(|&index| &all[index]).collect();
            let changes = self.code_changes(repo, &report, &bookkeeping)?;
            let files = changes.iter().map(|change| FileChange::new(repo, change));
            let files = files.collect::<Result<Vec<_>>>()?;
            found.push(StoryDetails {
                iterations: own.iter().map(|iteration| iteration.number).collect(),
                rejected: own.iter().fold(0, |sum, it| it.rejected().saturating_add(sum)),
                check: CheckOrigin::of(repo, self, &report, &changes)?,
                older_tests: older_tests(repo, &report)?,
                unproven_work: unproven_work(repo, &report, &changes, &files)?,
                report,
                files,
                notes,
            });
        }
        Ok(found)
    }

    fn code_changes(
        &self,
        repo: &Repo,
        report: &StoryReport,
        bookkeeping: &Bookkeeping,
    ) -> Result<Vec<Change>> {
        let work = report.work.iter().map(|&id| repo.commit(id)).collect::<Result<Vec<_>>>()?;
        // An earlier sprint may have kept its plan and its log elsewhere.
        let logs = report.work.iter().filter_map(|&id| self.entry(id)?.log.as_ref());
        let own: Vec<_> = logs.map(|log| &*log.path).chain([report.plan]).collect();
        let mut changes = repo.combined_diff(&work)?;
        changes.retain(|it| !bookkeeping.contains(&it.path) && !own.contains(&&*it.path));
        Ok(changes)
    }
}

impl FileChange {
    fn new(repo: &Repo, change: &Change) -> Result<Self> {
        let count = |(old, new): (String, String)| {
            let diff = TextDiff::from_lines(&old, &new);
            let edits = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
            edits.fold((0, 0), |sum, op| {
                (sum.0 + op.new_range().len(), sum.1 + op.old_range().len())
            })
        };
        let (added, removed) = repo.texts(change)?.map(count).unzip();
        Ok(Self { path: change.path.clone(), added, removed })
    }
}

/// The tests are compared over the same span as in the proof, since a test may have been changed
/// in a commit that names no story.
fn older_tests(repo: &Repo, report: &StoryReport) -> Result<Vec<Excerpt>> {
    let (Some(proof), Some(flip)) = (&report.proof, report.record.flip) else {
        return Ok(Vec::new());
    };
    if proof.older.is_empty() && proof.result != Proof::Loosened {
        return Ok(Vec::new());
    }
    let before = match report.record.proof.tests_from {
        Some(commit) => repo.tree_of(Some(commit))?,
        None => repo.tree_before(&repo.commit(*report.work.first().unwrap_or(&flip))?)?,
    };
    excerpt::of_older_tests(repo, &repo.diff(before, repo.tree_of(Some(flip))?)?, &proof.older)
}

/// The largest change to its tests, if they are at fault, and the largest to its source.
fn unproven_work(
    repo: &Repo,
    report: &StoryReport,
    changes: &[Change],
    files: &[FileChange],
) -> Result<Vec<Excerpt>> {
    let roles: &[Role] = match report.proof.as_ref().map(|proof| proof.result) {
        Some(Proof::Weak | Proof::Failing) => &[Role::Test, Role::Source],
        Some(Proof::Untested) => &[Role::Source],
        _ => &[],
    };
    let mut excerpts = Vec::new();
    for &role in roles {
        let fits = |path: &str| Role::of(path) == role && !code::is_generated(path);
        let fitting = changes.iter().zip(files).filter(|(change, _)| fits(&change.path));
        let size = |(change, file): &(&Change, &FileChange)| {
            (code::is_program(&change.path), file.added, file.removed)
        };
        if let Some((change, _)) = fitting.max_by_key(size) {
            excerpts.extend(Excerpt::of_change(repo, change)?);
        }
    }
    Ok(excerpts)
}
