//! `run --worktree`: gives the loop a worktree of its own, so that the user can go on working.

use std::path::{Path, PathBuf};

use super::{Host, Options, RunEvent, branch};
use crate::git::Repo;
use crate::history::status::Status;
use crate::history::walk::History;
use crate::ops::commit::create;
use crate::ops::plan_files::PlanFiles;
use crate::ops::runs;
use crate::ops::worktree::Ignored;
use crate::parse::plan;
use crate::util::console::Console;
use crate::util::error::{Context, Error, Result};
use crate::util::text;
use crate::verify::checkout;
use crate::verify::job::search_paths;

/// Opens the loop's worktree, and makes it first if need be. The default `folder` is the same each
/// time for one branch and one choice of stories, so that the same command carries on.
pub fn open(
    repo: &Repo,
    console: &dyn Console,
    folder: Option<PathBuf>,
    options: &mut Options,
    host: &dyn Host,
) -> Result<Repo> {
    let history = History::for_committing(repo, console)?;
    let (head, status) = create::configured_status(&history)?;
    checkout::require_no_outside_install(repo)?;
    let folder = folder.map_or_else(|| usual_folder(repo, &options.focus.only), Ok)?;
    let folder = std::path::absolute(&folder).cannot_use(&folder)?;
    let remark = |words: &str| host.report(RunEvent::Remark(words));

    let lock = branch::lock(repo)?;
    let is_new = !folder.join(".git").exists();
    if is_new {
        require_outside(repo, &folder)?;
        repo.forget_deleted_worktree(&folder).ok();
        let name = branch::for_new_worktree(&history)?;
        branch::bring_up_to(repo, &name, head)?;
        repo.add_worktree(&folder, &name).map_err(|error| {
            Error::invalid(format!("cannot make a worktree at {}: {error}", folder.display()))
                .hint("name another folder: ralph-git run --worktree=DIR")
        })?;
    }
    drop(lock);
    let own = Repo::open(&folder)?;
    if own.common_dir() != repo.common_dir() || own.git_dir() == repo.git_dir() {
        return Err(Error::invalid(format!(
            "{} is not another worktree of this repository",
            folder.display()
        ))
        .hint("name a new folder: ralph-git run --worktree=DIR"));
    }
    if runs::alive_here(&own).is_some() {
        return Err(Error::invalid(format!(
            "another run is already at work in {}",
            folder.display()
        ))
        .hint("to end it after its iteration: ralph-git stop")
        .hint("to start a second beside it, name a new folder: ralph-git run --worktree=DIR"));
    }
    let name = own.branch()?.unwrap_or_default();
    remark(&format!("working in {}, on branch {name}", own.root()?.display()));
    catch_up(repo, &own)?.iter().for_each(|words| remark(words));
    if search_paths::origin_of(&own).is_none() {
        checkout::install_dependencies(repo, &own, status.config.setup.as_ref(), console)?;
        // A secret may be ignored only by a rule that is not committed yet.
        Ignored::now(repo)?.keep_ignored(&own)?;
        search_paths::set_origin(&own, repo.root()?)?;
    }
    bring_uncommitted(&history, &status, &own, options)?.iter().for_each(|words| remark(words));
    (options.origin, options.in_place) = (Some(repo.root()?.into()), true);
    Ok(own)
}

/// `../shop.ralph/main` for the branch `main` of `shop`.
fn usual_folder(repo: &Repo, stories: &[String]) -> Result<PathBuf> {
    let mut folder = repo.root()?.as_os_str().to_owned();
    folder.push(".ralph");
    let branch = repo.branch()?.unwrap_or("detached".into());
    let name = [&branch].into_iter().chain(stories).cloned().collect::<Vec<_>>().join("-");
    let name: String =
        name.replace(|c: char| !c.is_alphanumeric() && c != '_', "-").chars().take(60).collect();
    Ok(Path::new(&folder).join(name))
}

/// Test runners would find a second copy of every test there, and git would list it as untracked.
fn require_outside(repo: &Repo, folder: &Path) -> Result<()> {
    let nearest = folder.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
    if !nearest.is_some_and(|nearest| repo.root().is_ok_and(|root| nearest.starts_with(root))) {
        return Ok(());
    }
    Err(Error::invalid(format!("{} is inside this working tree", folder.display()))
        .hint("name a folder beside it: ralph-git run --worktree=../night"))
}

/// Brings a worktree whose work has been merged up to the user's HEAD. Otherwise, says what it lacks.
fn catch_up(repo: &Repo, own: &Repo) -> Result<Option<String>> {
    let (Some(head), Some(tip)) = (repo.head()?, own.head()?) else { return Ok(None) };
    let base = repo.merge_base(head, tip)?;
    if base == Some(head) || (base == Some(tip) && own.fast_forward(head).is_ok()) {
        return Ok(None);
    }
    let folder = text::shell_word(&own.root()?.to_string_lossy());
    let source = text::shell_word(&repo.branch()?.unwrap_or(head.to_string()));
    Ok(Some(format!(
        "that branch carries on from its earlier work, without your newer commits; \
         to add them, stop the run and merge: git -C {folder} merge {source}"
    )))
}

/// Gives the loop the user's uncommitted plan and prompt, and says what it does not get.
fn bring_uncommitted(
    history: &History,
    status: &Status,
    own: &Repo,
    options: &mut Options,
) -> Result<Vec<String>> {
    let repo = history.repo;
    let (mut left, mut remarks) = (repo.uncommitted()?, Vec::new());
    let source = PlanFiles::open(history, None)?.source;
    // Once the loop has its own version, the user's would undo what the loop has done.
    let is_untouched = own.head()? == status.state().commit
        && !own.uncommitted()?.iter().any(|path| source.has_file(path));
    for plan in left.clone().iter().filter(|path| is_untouched && source.has_file(path)) {
        if let Some(bytes) = repo.working_file(plan, plan::SIZE_LIMIT)? {
            own.write_working_file(plan, &bytes)?;
            left.retain(|path| path != plan);
            remarks.push(format!("copied your uncommitted {plan} there"));
        }
    }
    let prompt = options
        .prompt_names()
        .iter()
        .find(|name| repo.working_path(name).is_ok_and(|it| it.exists()));
    if let Some(name) =
        prompt.filter(|name| options.prompt.is_none() && left.iter().any(|it| it == *name))
    {
        options.prompt = Some(repo.working_path(name)?);
        left.retain(|path| path != name);
    }
    if !left.is_empty() {
        let files = text::list(&left, 5);
        remarks.push(format!(
            "your uncommitted changes to {files} stay here, and the loop does not see them"
        ));
    }
    Ok(remarks)
}
