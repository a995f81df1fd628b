//! Reading a history: one walk, in which the timeline makes steps and the rules judge them.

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

pub struct History<'a> {
    pub repo: &'a Repo,
    pub console: &'a dyn Console,
    pub timeline: Timeline<'a>,
    /// Where there is a configuration, no error from before it can hold, so the rules need not
    /// read that far back.
    is_configured: bool,
    cache: Option<cache::Cache>,
    /// Standings that this process worked out, and so can trust.
    known: RefCell<FxHashMap<Oid, Arc<CommitSummary>>>,
}

impl<'a> History<'a> {
    /// For reading `tip` and its ancestors, from history alone.
    pub fn open(
        repo: &'a Repo,
        console: &'a dyn Console,
        tip: Option<Oid>,
        choice: NamedFiles,
    ) -> Result<Self> {
        let committed = committed_config(repo, tip)?;
        let is_configured = committed.is_some();
        Ok(Self::new(repo, console, choice, &committed.unwrap_or_default(), is_configured))
    }

    /// For judging new commits on HEAD, where the configuration may not be committed yet.
    pub fn for_committing(repo: &'a Repo, console: &'a dyn Console) -> Result<Self> {
        // Whoever needs the working tree's file reports what is wrong with it.
        let working = || Config::from_working_tree(repo).ok().flatten();
        let current = committed_config(repo, repo.head()?)?.or_else(working);
        Ok(Self::new(repo, console, NamedFiles::default(), &current.unwrap_or_default(), true))
    }

    fn new(
        repo: &'a Repo,
        console: &'a dyn Console,
        choice: NamedFiles,
        current: &Config,
        is_configured: bool,
    ) -> Self {
        let timeline = Timeline::new(repo, choice, current);
        let cache = Some(cache::Cache::new(&timeline, is_configured));
        Self { repo, console, timeline, is_configured, cache, known: RefCell::default() }
    }

    /// Reads every commit anew. An agent can write to the cache, so whoever checks it must not
    /// read from there.
    #[must_use]
    pub fn distrusting_cache(self) -> Self {
        Self { cache: None, ..self }
    }

    /// From now on, a walk that reaches this standing's commit goes no further back.
    pub fn remember(&self, summary: &Arc<CommitSummary>) {
        let entry = summary.state.commit.map(|commit| (commit, Arc::clone(summary)));
        self.known.borrow_mut().extend(entry);
    }

    pub fn remember_only(&self, summary: &Arc<CommitSummary>) {
        self.known.borrow_mut().clear();
        self.remember(summary);
    }

    /// Where things stand at `commit`. Only commits that the cache has not seen are read.
    pub fn summary(&self, commit: Option<Oid>) -> Result<Arc<CommitSummary>> {
        match commit {
            Some(commit) => self.walk(commit, None),
            None => Ok(Arc::default()),
        }
    }

    /// Where things stand at a commit that was just made, and what its own change yields.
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

    /// Shows `visit` every commit up to `tip`, parents first, with what its own change yields.
    pub fn visit_commits(
        &self,
        tip: Oid,
        mut visit: impl FnMut(&Step, Vec<Finding>) -> Result<()>,
    ) -> Result<Arc<CommitSummary>> {
        self.walk(tip, Some(&mut visit))
    }
}

/// `None` if there is no file. One that does not parse gives the defaults.
fn committed_config(repo: &Repo, commit: Option<Oid>) -> Result<Option<Config>> {
    let blob = repo.file_id(repo.tree_of(commit)?, config::FILE)?;
    Ok(blob.map(|blob| Config::from_blob(repo, blob).unwrap_or_default()))
}
