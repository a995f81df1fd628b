//! Walking a history: `Timeline` turns each commit into a step, and the rules check that step.

mod cache;
mod commit_log;
mod summary;
mod traverse;

use std::cell::RefCell;
use std::sync::Arc;

pub use commit_log::{CommitLog, Entry, IterationCommits};
use rustc_hash::FxHashMap;
pub use summary::{CommitSummary, Evaluated};

use crate::git::{Commit, Oid, Repo};
use crate::history::rules::Finding;
use crate::history::state::{NamedFiles, Step, Timeline};
use crate::parse::config;
use crate::parse::config::Config;
use crate::parse::stamp::Stamp;
use crate::util::console::Console;
use crate::util::error::Result;

/// The entry point for reading a repository's commits.
pub struct History<'a> {
    pub repo: &'a Repo,
    pub console: &'a dyn Console,
    pub timeline: Timeline<'a>,
    /// Whether the repository has a configuration. If so, errors from before it was added cannot
    /// halt the loop, and the rules can skip those commits.
    is_configured: bool,
    cache: Option<cache::Cache>,
    /// Summaries that this process worked out itself, and can therefore trust.
    known: RefCell<FxHashMap<Oid, Arc<CommitSummary>>>,
}

impl<'a> History<'a> {
    /// Opens the history for reading `tip` and its ancestors. The working tree is not consulted.
    pub fn open(
        repo: &'a Repo,
        console: &'a dyn Console,
        tip: Option<Oid>,
        named_files: NamedFiles,
    ) -> Result<Self> {
        let committed = committed_config(repo, tip)?;
        let is_configured = committed.is_some();
        Ok(Self::new(repo, console, named_files, &committed.unwrap_or_default(), is_configured))
    }

    /// Opens the history for checking new commits on HEAD. The configuration may be uncommitted.
    pub fn for_committing(repo: &'a Repo, console: &'a dyn Console) -> Result<Self> {
        // An error is ignored here, because the code that needs this file reports it.
        let working = || Config::from_working_tree(repo).ok().flatten();
        let current = committed_config(repo, repo.head()?)?.or_else(working);
        Ok(Self::new(repo, console, NamedFiles::default(), &current.unwrap_or_default(), true))
    }

    fn new(
        repo: &'a Repo,
        console: &'a dyn Console,
        named_files: NamedFiles,
        current: &Config,
        is_configured: bool,
    ) -> Self {
        let timeline = Timeline::new(repo, named_files, current);
        let cache = Some(cache::Cache::new(&timeline, is_configured));
        Self { repo, console, timeline, is_configured, cache, known: RefCell::default() }
    }

    /// Turns the disk cache off. An agent can write to the cache, so code that checks an agent's
    /// work must not read it.
    #[must_use]
    pub fn without_cache(self) -> Self {
        Self { cache: None, ..self }
    }

    /// Keeps `summary` in memory, so that later walks stop at its commit.
    pub fn remember(&self, summary: &Arc<CommitSummary>) {
        let entry = summary.state.commit.map(|commit| (commit, Arc::clone(summary)));
        self.known.borrow_mut().extend(entry);
    }

    /// Like [`History::remember`], but first forgets every other summary.
    pub fn remember_only(&self, summary: &Arc<CommitSummary>) {
        self.known.borrow_mut().clear();
        self.remember(summary);
    }

    /// The summary at `commit`. Only commits that the cache does not cover are read.
    pub fn summary(&self, commit: Option<Oid>) -> Result<Arc<CommitSummary>> {
        match commit {
            Some(commit) => self.walk(commit, None),
            None => Ok(Arc::default()),
        }
    }

    /// Reads and caches a commit that was just made. Returns its summary and its own findings.
    pub fn read_new(&self, commit: &Commit) -> Result<(Arc<CommitSummary>, Vec<Finding>)> {
        let parents = self.summaries(&commit.parents)?;
        let parents: Vec<_> = parents.iter().map(|parent| &**parent).collect();
        let mut evaluated = self.advance(&parents, commit, Stamp::read(&commit.message), false)?;
        let findings = std::mem::take(&mut evaluated.findings);
        let summary = Arc::new(evaluated.into_summary());
        if let Some(cache) = &self.cache {
            cache.store(commit.id, &summary);
        }
        Ok((summary, findings))
    }

    pub fn summaries(&self, commits: &[Oid]) -> Result<Vec<Arc<CommitSummary>>> {
        commits.iter().map(|&commit| self.walk(commit, None)).collect()
    }

    /// Every commit up to `tip`, with all that the rules find.
    pub fn commit_log(&self, tip: Option<Oid>) -> Result<CommitLog> {
        let mut commit_log = CommitLog::default();
        if let Some(tip) = tip {
            commit_log.summary = self.visit_commits(tip, |step, findings| {
                commit_log.record(step, findings);
                Ok(())
            })?;
        }
        Ok(commit_log)
    }

    /// Calls `visit` with the step and findings of every commit up to `tip`, parents first.
    pub fn visit_commits(
        &self,
        tip: Oid,
        mut visit: impl FnMut(&Step, Vec<Finding>) -> Result<()>,
    ) -> Result<Arc<CommitSummary>> {
        self.walk(tip, Some(&mut visit))
    }
}

/// The configuration in `commit`, if there is one. A file that does not parse gives the defaults.
fn committed_config(repo: &Repo, commit: Option<Oid>) -> Result<Option<Config>> {
    let blob = repo.file_id(repo.tree_of(commit)?, config::FILE)?;
    Ok(blob.map(|blob| Config::from_blob(repo, blob).unwrap_or_default()))
}
