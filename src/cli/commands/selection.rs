//! The options that choose which history to read, shared by `status`, `log`, `audit` and others.

use std::path::Path;

use super::Session;
use crate::git::{Oid, Repo};
use crate::history::state::NamedFiles;
use crate::history::walk::History;
use crate::parse::config;
use crate::parse::plan::Source;
use crate::util::error::{Error, Result};
use crate::util::text;

#[derive(clap::Args)]
pub struct Selection {
    /// Read history up to this commit, instead of HEAD
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// Use this file as the plan
    #[arg(long, value_name = "PATH")]
    plan: Option<String>,
    /// Use this file as the progress log
    #[arg(long, value_name = "PATH")]
    progress: Option<String>,
}

/// A [`Selection`] that may leave out the older commits.
#[derive(clap::Args)]
pub struct RangeSelection {
    #[command(flatten)]
    selection: Selection,
    /// Read only the commits after this one
    #[arg(long, value_name = "REV")]
    base: Option<String>,
}

pub struct SelectedHistory<'a> {
    pub history: History<'a>,
    /// `None` in a repository with no commit.
    pub tip: Option<Oid>,
    /// The commit after which to begin, if the user named one.
    pub base: Option<Oid>,
    /// Whether the tip is HEAD, so that the current branch and the working tree apply to it.
    pub at_head: bool,
}

impl Selection {
    pub(super) fn open<'a>(
        &self,
        session: &Session<'a>,
        repo: &'a Repo,
    ) -> Result<SelectedHistory<'a>> {
        let head = repo.head()?;
        let tip = resolve(repo, self.rev.as_deref())?.or(head);
        let locate = |path: &Option<String>| {
            path.as_deref().map(|path| locate(session, repo, tip, path)).transpose()
        };
        let named_files =
            NamedFiles { plan: locate(&self.plan)?, progress: locate(&self.progress)? };
        Ok(SelectedHistory {
            history: History::open(repo, session.console, tip, named_files)?,
            tip,
            base: None,
            at_head: tip == head,
        })
    }
}

impl RangeSelection {
    /// Replaces the help of `--base`, for a command in which it means more.
    pub fn describe_base(help: &'static str) -> impl Fn(clap::Arg) -> clap::Arg {
        move |arg| if arg.get_id() == "base" { arg.help(help) } else { arg }
    }

    pub(super) fn open<'a>(
        &self,
        session: &Session<'a>,
        repo: &'a Repo,
    ) -> Result<SelectedHistory<'a>> {
        let selected = self.selection.open(session, repo)?;
        Ok(SelectedHistory { base: resolve(repo, self.base.as_deref())?, ..selected })
    }
}

impl SelectedHistory<'_> {
    /// The current branch, if it applies to the tip.
    pub fn branch(&self) -> Result<Option<String>> {
        Ok(self.history.repo.branch()?.filter(|_| self.at_head))
    }
}

pub(super) fn resolve(repo: &Repo, revision: Option<&str>) -> Result<Option<Oid>> {
    revision.map(|revision| repo.resolve(revision)).transpose()
}

/// Resolves `typed` against the user's folder, or else the top of the repository. Some commit up to
/// `tip` must have the file.
fn locate(session: &Session, repo: &Repo, tip: Option<Oid>, typed: &str) -> Result<String> {
    let from_here = repo.work_dir().and_then(|root| {
        let file = session.dir.join(typed);
        let folder = file.parent().unwrap_or(Path::new(".")).canonicalize().ok()?;
        Some(folder.strip_prefix(root).ok()?.join(file.file_name()?).to_string_lossy().into_owned())
    });
    let paths = from_here.iter().map(String::as_str).chain([typed]);
    let paths: Vec<_> = paths.filter_map(|path| config::repository_path(path).ok()).collect();
    let tree = repo.tree_of(tip)?;
    for path in &paths {
        let is_folder = Source { path: path.clone(), ..Source::default() }.is_folder();
        if repo.entry(tree, path)?.is_some_and(|entry| entry.is_file() || is_folder) {
            return Ok(path.clone());
        }
    }
    for (path, tip) in paths.iter().filter_map(|path| Some((path, tip?))) {
        if repo.ever_changed(tip, path)? {
            return Ok(path.clone());
        }
    }
    Err(Error::invalid(format!("no commit has a file at {}", text::line(typed, 200)))
        .hint("only committed files are read; see which there are: git ls-files"))
}
