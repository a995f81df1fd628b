//! Finding the plan and the progress log in the working tree, whether or not they are committed.
//!
//! [`paths_to_edit`] picks one plan and one log for `story` and `note`. [`survey`] lists every plan
//! for `install` and `doctor`. The names that count as a plan's or a log's are decided in `parse`.

use std::collections::BTreeSet;

use walkdir::WalkDir;

use crate::git::{self, Commit, Entry, Repo};
use crate::history::walk::History;
use crate::parse::config::Config;
use crate::parse::plan::{Dialect, Files, Plan, PlanError, Source, Syntax};
use crate::parse::stamp::Stamp;
use crate::parse::{plan, progress};
use crate::util::error::Result;
use crate::util::text;

const NEW_PLAN: &str = "prd.json";

/// Where the plan and the log are, or where they should be created.
pub struct Paths {
    pub plan: Source,
    pub log: String,
}

/// Every plan in the working tree, and the log.
#[derive(Default)]
pub struct Survey {
    /// Every live plan, sorted by path.
    pub plans: Vec<FoundPlan>,
    /// Whether git ignores those plans. Ignored plans are listed only if there are no others.
    pub plans_are_ignored: bool,
    /// The log that goes with the plan. Without exactly one plan, the repository's general log.
    pub log: Option<String>,
    /// Whether git ignores that log.
    pub log_is_ignored: bool,
}

/// A plan file in the working tree.
pub struct FoundPlan {
    pub path: String,
    pub plan: Result<Plan, PlanError>,
}

/// Finds the files that `status` would use, or else files that are not committed yet.
/// `named_plan` is the plan given on the command line.
pub fn paths_to_edit(history: &History, named_plan: Option<String>) -> Result<Paths> {
    let repo = history.repo;
    let head = &history.summary(repo.head()?)?.state;
    let root = repo.root()?;
    // Once there is a baseline, only the trusted configuration may name the files.
    let working = match head.baseline() {
        Some(_) => Config::default(),
        None => Config::from_working_tree(repo)?.unwrap_or_default(),
    };
    let exists = |path: &&String| git::on_disk(root, path).exists();
    let source = |path: &str| match working
        .dialect
        .filter(|_| working.plan.as_deref().is_none_or(|it| it == path))
    {
        Some(dialect) => Source { dialect: Some(dialect), ..head.source(path) },
        None => head.source(path),
    };
    let committed = head.plan(repo.branch()?.as_deref()).filter(|tracked| !tracked.is_filed);
    let committed = committed.map(|tracked| &tracked.path);
    let committed = committed.filter(|path| head.named_plan.is_some() || !is_prose(repo, path));
    let visible = repo.visible_files()?;
    let known = named_plan
        .or(working.plan.clone())
        .or_else(|| committed.filter(|path| exists(path) || source(path).is_folder()).cloned())
        .or_else(|| head.named_plan.clone());
    let plan = match known {
        Some(plan) => plan,
        None => {
            let mut plans: Vec<_> = candidates(&visible).iter().map(|it| source(it)).collect();
            plans.retain(|plan| has_plan(repo, plan));
            choose_uncommitted(history, &plans, &visible)?.unwrap_or_else(|| NEW_PLAN.into())
        }
    };
    let log = (working.progress.clone())
        .or_else(|| head.named_log.clone())
        .or_else(|| pick_log(Some(&plan), &visible, exists))
        .unwrap_or_else(|| progress::new_path(&plan));
    Ok(Paths { plan: Source { log: Some(log.clone()), ..source(&plan) }, log })
}

/// The one of `plans` that history will choose once they are committed.
fn choose_uncommitted(
    history: &History,
    plans: &[Source],
    visible: &[String],
) -> Result<Option<String>> {
    let (repo, first) = (history.repo, plans.first().map(|plan| plan.path.clone()));
    if plans.len() < 2 {
        return Ok(first);
    }
    let settings: Vec<_> = plans.iter().flat_map(Source::settings).collect();
    let is_read =
        |path: &&String| settings.contains(path) || plans.iter().any(|it| it.has_file(path));
    let mut files = Vec::new();
    for path in visible.iter().filter(is_read) {
        if let Ok(Some(bytes)) = repo.working_file(path, plan::SIZE_LIMIT) {
            files.push((path.as_str(), Some(Entry::file(repo.write_blob(&bytes)?))));
        }
    }
    let commit = Commit {
        id: repo.null_id(),
        tree: repo.edit_tree(repo.empty_tree(), files)?,
        parents: Vec::new(),
        message: String::new(),
        time: 0,
    };
    let state = history.timeline.step(&[], &commit, Stamp::default())?.after;
    Ok(state.plan(repo.branch()?.as_deref()).map(|tracked| tracked.path.clone()).or(first))
}

/// The plans that `files` may be, or be a part of.
fn candidates(files: &[String]) -> BTreeSet<String> {
    files.iter().filter(|path| plan::is_candidate(path)).map(|path| plan::home(path)).collect()
}

/// Whether the working tree has a plan there, even a broken one.
fn has_plan(repo: &Repo, source: &Source) -> bool {
    let path = &source.path;
    match Files::working(repo).load(source) {
        Ok(Some(Ok(plan))) => plan::is_plan(path, &plan) && !is_prose(repo, path),
        Ok(Some(Err(error))) => {
            error.place.is_some() || (Dialect::Json.suits(path) && !plan::is_in_tools_place(path))
        }
        Ok(None) => false,
        Err(_) => true,
    }
}

/// Whether the file is a requirements document with no stories. Unlike `IMPLEMENTATION_PLAN.md`, a
/// `PRD.md` is often only prose.
fn is_prose(repo: &Repo, path: &str) -> bool {
    let read = || plan::parse(path, &repo.working_file(path, plan::SIZE_LIMIT).ok()??).ok();
    text::last_name(path).eq_ignore_ascii_case("prd.md")
        && read().is_some_and(|plan| plan.stories.is_empty())
}

/// Finds the files that `config` names, or else searches for them. If any plan is inside `folder`,
/// the plans outside it are left out.
pub fn survey(repo: &Repo, config: &Config, folder: &str) -> Result<Survey> {
    let visible = repo.visible_files()?;
    let mut plans = plans_among(repo, config, &visible)?;
    let mut log = log_among(config, &plans, &visible);
    let ignored =
        if plans.is_empty() || log.is_none() { ignored_files(repo, config)? } else { Vec::new() };
    if plans.is_empty() {
        let plans = plans_among(repo, config, &ignored)?;
        if !plans.is_empty() {
            let log = log_among(config, &plans, &ignored);
            let log_is_ignored = log.is_some();
            return Ok(Survey { plans, plans_are_ignored: true, log, log_is_ignored });
        }
    }
    let is_in_folder = |found: &FoundPlan| found.path.starts_with(&format!("{folder}/"));
    if plans.iter().any(is_in_folder) {
        plans.retain(is_in_folder);
        log = log_among(config, &plans, &visible);
    }
    let has_visible_log = log.is_some();
    let log = log.or_else(|| log_among(config, &plans, &ignored));
    let log_is_ignored = log.is_some() && !has_visible_log;
    Ok(Survey { plans, plans_are_ignored: false, log, log_is_ignored })
}

impl Survey {
    /// The plan to name in the configuration, if there is exactly one. The plan of one feature is
    /// not named, because the next feature will have its own.
    pub fn fixed_plan(&self) -> Option<&str> {
        let [FoundPlan { path, plan }] = &self.plans[..] else { return None };
        let is_per_task = path.rsplit('/').skip(2).any(|folder| folder == "specs")
            || plan.as_ref().is_ok_and(|plan| plan.dialect.is_per_feature());
        (!is_per_task).then_some(path)
    }

    /// The paths of the plans, and of the log unless git ignores it.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let log = self.log.as_deref().filter(|_| !self.log_is_ignored);
        self.plans.iter().map(|found| found.path.as_str()).chain(log)
    }
}

fn plans_among(repo: &Repo, config: &Config, paths: &[String]) -> Result<Vec<FoundPlan>> {
    let source = |path: String| {
        let dialect = config.dialect.filter(|it| config.plan.is_some() || it.suits(&path));
        Source { path, dialect, log: None }
    };
    let sources: Vec<_> = match config.plan.clone().map(source) {
        Some(named) => Vec::from_iter(paths.iter().any(|it| named.has_file(it)).then_some(named)),
        None => candidates(paths).into_iter().map(source).collect(),
    };
    let mut plans = Vec::new();
    for source in sources {
        let Some(plan) = Files::working(repo).load(&source)? else { continue };
        // A file that is well-formed but has no stories only has a plan's name.
        let is_plan = match &plan {
            Ok(plan) => {
                (!plan.stories.is_empty() || plan.syntax == Syntax::Json)
                    && plan::is_plan(&source.path, plan)
            }
            Err(error) => error.place.is_some(),
        };
        if is_plan || config.plan.is_some() {
            plans.push(FoundPlan { path: source.path, plan });
        }
    }
    Ok(plans)
}

fn log_among(config: &Config, plans: &[FoundPlan], paths: &[String]) -> Option<String> {
    if let Some(named) = &config.progress {
        return paths.contains(named).then(|| named.clone());
    }
    let plan = plans.first().filter(|_| plans.len() == 1).map(|found| found.path.as_str());
    pick_log(plan, paths, |_| true)
}

/// The log that goes with `plan`, among the `paths` that pass `filter`.
fn pick_log(
    plan: Option<&str>,
    paths: &[String],
    filter: impl Fn(&&String) -> bool,
) -> Option<String> {
    let logs = paths.iter().filter(|path| progress::is_candidate(path)).filter(filter);
    progress::pick(plan, logs.map(String::as_str)).map(str::to_owned)
}

/// The ignored files that could be a plan or a log. Ignored folders are searched three levels deep,
/// and dependency folders not at all.
fn ignored_files(repo: &Repo, config: &Config) -> Result<Vec<String>> {
    let root = repo.root()?;
    let mut paths = Vec::new();
    for path in repo.ignored()? {
        let folder = git::on_disk(root, &path);
        if !path.ends_with('/') {
            paths.push(path);
        } else if plan::is_in_use(&path) && !folder.join(".git").exists() {
            let walk = WalkDir::new(folder).min_depth(1).max_depth(3).into_iter();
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
