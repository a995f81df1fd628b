//! Finds the plan and the log in the working tree, committed or not.

use walkdir::WalkDir;

use crate::git::{self, Repo};
use crate::parse::config::Config;
use crate::parse::plan::{Plan, PlanError, Syntax};
use crate::parse::{plan, progress};
use crate::util::error::{Error, Result};
use crate::util::text;

#[derive(Default)]
pub struct Survey {
    /// Every live plan, sorted by path.
    pub plans: Vec<Found>,
    /// The log that goes with the only plan, or with none.
    pub log: Option<String>,
    /// Whether git would never commit that log.
    pub log_is_ignored: bool,
}

pub struct Found {
    pub path: String,
    pub plan: Result<Plan, PlanError>,
}

impl Survey {
    /// What `config` names, or else what there is. Plans inside `folder` go before the others.
    /// It is an error if the only plans are ones that git ignores.
    pub fn of(repo: &Repo, config: &Config, folder: &str) -> Result<Self> {
        let visible = repo.visible_files()?;
        let mut plans = plans_among(repo, config, &visible)?;
        let mut hidden = Vec::new();
        let mut log = log_among(config, &plans, &visible);
        if plans.is_empty() || log.is_none() {
            hidden = ignored_files(repo, config)?;
        }
        if plans.is_empty() {
            let ignored = plans_among(repo, config, &hidden)?;
            if let Some(first) = ignored.first() {
                let log = log_among(config, &ignored, &hidden);
                return Err(ignored_plan(&first.path, log.as_deref(), folder));
            }
        }
        let is_near = |found: &Found| found.path.starts_with(&format!("{folder}/"));
        if plans.iter().any(is_near) {
            plans.retain(is_near);
            log = log_among(config, &plans, &visible);
        }
        let log_is_ignored = log.is_none();
        let log = log.or_else(|| log_among(config, &plans, &hidden));
        Ok(Self { plans, log_is_ignored: log_is_ignored && log.is_some(), log })
    }

    /// The plan, if there is one alone and the next task will not have its own elsewhere.
    pub fn fixed_plan(&self) -> Option<&str> {
        let [Found { path, .. }] = &self.plans[..] else { return None };
        let is_per_task = path.rsplit('/').skip(2).any(|folder| folder == "specs");
        (!is_per_task).then_some(path)
    }

    /// The plans and the log, as far as git would commit them.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let log = self.log.as_deref().filter(|_| !self.log_is_ignored);
        self.plans.iter().map(|found| found.path.as_str()).chain(log)
    }
}

/// Paths from the top, as words of a git command that is pasted in `folder`.
pub fn pathspecs<'a>(paths: impl IntoIterator<Item = &'a str>, folder: &str) -> String {
    let up = "../".repeat(folder.split_terminator('/').count());
    let from_here = |path: &str| match path.strip_prefix(&format!("{folder}/")) {
        Some(inner) => inner.to_owned(),
        None => format!("{up}{path}"),
    };
    let not_an_option =
        |path: String| if path.starts_with(['-', ':']) { format!("./{path}") } else { path };
    text::shell_words(paths.into_iter().map(from_here).map(not_an_option), 20)
}

/// The way to bring back a file that is committed but gone from the working tree.
pub fn restoration(repo: &Repo, path: &str, folder: &str) -> Result<Option<String>> {
    let is_committed = repo.file_id(repo.tree_of(repo.head()?)?, path)?.is_some();
    if !is_committed || git::on_disk(repo.root()?, path).exists() {
        return Ok(None);
    }
    // The index may hold an edit that HEAD does not.
    let is_staged = repo.visible_files()?.iter().any(|file| file == path);
    let source = if is_staged { "" } else { "--source=HEAD --staged --worktree " };
    Ok(Some(format!("bring it back: git restore {source}{}", pathspecs([path], folder))))
}

fn ignored_plan(path: &str, log: Option<&str>, folder: &str) -> Error {
    Error::invalid(format!("git ignores the plan, {path}, so history cannot show what was done"))
        .hint(format!(
            "track it, then try again: git add -f {}",
            pathspecs([path].into_iter().chain(log), folder)
        ))
}

fn plans_among(repo: &Repo, config: &Config, paths: &[String]) -> Result<Vec<Found>> {
    let is_wanted = |path: &&String| match &config.plan {
        Some(named) => named == *path,
        None => plan::is_candidate(path),
    };
    let mut plans = Vec::new();
    for path in paths.iter().filter(is_wanted) {
        let Some(bytes) = repo.working_file(path, plan::SIZE_LIMIT)? else { continue };
        let plan = plan::parse(path, &bytes);
        // A sound file with no stories is something else under a plan's name.
        let is_plan = match &plan {
            Ok(plan) => !plan.stories.is_empty() || plan.syntax == Syntax::Json,
            Err(error) => error.place.is_some(),
        };
        if is_plan || config.plan.is_some() {
            plans.push(Found { path: path.clone(), plan });
        }
    }
    plans.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(plans)
}

fn log_among(config: &Config, plans: &[Found], paths: &[String]) -> Option<String> {
    if let Some(named) = &config.progress {
        return paths.contains(named).then(|| named.clone());
    }
    let plan = plans.first().filter(|_| plans.len() == 1).map(|found| found.path.as_str());
    let candidates = paths.iter().map(String::as_str).filter(|path| progress::is_candidate(path));
    progress::pick(plan, candidates).map(str::to_owned)
}

/// The ignored files that could be a loop's. Nothing deep in a dependency's folder is.
fn ignored_files(repo: &Repo, config: &Config) -> Result<Vec<String>> {
    let root = repo.root()?;
    let mut paths = Vec::new();
    for path in repo.ignored()? {
        let folder = git::on_disk(root, &path);
        if !path.ends_with('/') {
            paths.push(path);
        } else if plan::is_live_place(&path) && !folder.join(".git").exists() {
            let walk = WalkDir::new(folder).min_depth(1).max_depth(2).into_iter();
            // A worktree kept in an ignored folder has its own plan.
            let own = walk.filter_entry(|entry| !entry.path().join(".git").exists()).flatten();
            paths.extend(own.filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
                Some(entry.path().strip_prefix(root).ok()?.to_str()?.replace('\\', "/"))
            }));
        }
    }
    for named in config.plan.iter().chain(&config.progress) {
        if !paths.contains(named) && git::on_disk(root, named).is_file() && repo.ignores(named)? {
            paths.push(named.clone());
        }
    }
    Ok(paths)
}
