//! Getting git to run ralph-git's four hooks, as well as any hooks that it ran before.
//!
//! Each hook is a shim: a short script that calls the binary. [`Placement`] lists where shims go.

mod configured;
mod dispatcher;
mod folder;
mod script;

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use folder::Folder;

use super::driver;
use crate::git::Repo;
use crate::parse::config;
use crate::util::error::{Context, Error, Result};
use crate::util::{files, text};

/// The hooks, in the order in which a commit fires them.
pub const NAMES: [&str; 4] = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];

/// A hook that fires whenever the index is written, and so before every commit. It only calls
/// [`repair`].
pub const REPAIR_HOOK: &str = "post-index-change";

/// How git comes to run the shims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The shims are in `.git/hooks`.
    Folder,
    /// The shims are in ralph-git's own folder, and also call the hooks in the user's
    /// `core.hooksPath`.
    Dispatcher,
    /// The shims are named in git's configuration.
    Configuration,
}

/// Puts the hooks in place, or brings them up to date.
pub fn install(repo: &Repo) -> Result<Placement> {
    let _lock = lock_hooks(repo)?;
    // Hooks in a folder work with every version of git, so keep them there if they all fire.
    let keep_folder = !configured::is_used(repo) && missing(repo).is_empty();
    let placement = if !keep_folder && repo.has_configured_hooks()? {
        Placement::Configuration
    } else if dispatcher::is_needed(repo)? {
        Placement::Dispatcher
    } else {
        Placement::Folder
    };
    configured::switch_off(repo)?;
    dispatcher::switch_off(repo)?;
    let usual = Folder::within(repo.common_dir());
    if placement != Placement::Folder {
        usual.clear()?;
    }
    if placement != Placement::Dispatcher {
        dispatcher::remove(repo)?;
    }
    match placement {
        Placement::Folder => {
            usual.fill(&with_repair_hook(repo, &NAMES), "folder")?;
            dispatcher::install_standby(repo)
        }
        Placement::Dispatcher => dispatcher::install(repo),
        Placement::Configuration => configured::install(repo),
    }?;
    Ok(placement)
}

/// Takes the hooks out and puts back what was there.
pub fn uninstall(repo: &Repo) -> Result<()> {
    let _lock = lock_hooks(repo)?;
    configured::switch_off(repo)?;
    dispatcher::switch_off(repo)?;
    Folder::within(repo.common_dir()).clear()?;
    dispatcher::remove(repo)
}

/// The copies that were kept of shims which someone had edited. Git does not run them.
pub fn edited_copies(repo: &Repo) -> Vec<PathBuf> {
    let folders = [Folder::within(repo.common_dir()), Folder::within(&home(repo))];
    let is_copy = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.split('.').nth(1) == Some(folder::EDITED) && script::is_ours(file)
    };
    folders.iter().flat_map(|folder| files::list(folder.path())).filter(is_copy).collect()
}

/// The hooks that a commit would not run. Runs none of them.
pub fn missing(repo: &Repo) -> Vec<&'static str> {
    let is_cut_off = |placement| {
        placement == "dispatcher" && repo.is_linked_worktree() && dispatcher::has_moved(repo)
    };
    let folder = active_folder(repo).filter(|it| !is_cut_off(it.1));
    // A newer git may have installed them, in a way that this one does not read.
    let reads_configured = configured::is_used(repo) && repo.has_configured_hooks().unwrap_or(true);
    let is_on = |hook: &str| {
        (reads_configured && configured::is_installed(repo, hook))
            || folder.as_ref().is_some_and(|(it, _)| it.is_installed(hook))
    };
    NAMES.into_iter().filter(|hook| !is_on(hook)).collect()
}

/// The hooks that are off in a project that has a configuration, and so should have them.
pub struct HooksOff {
    pub names: Vec<&'static str>,
    /// Whether git's environment sets `core.hooksPath`, which `install` cannot undo.
    pub by_environment: bool,
}

impl HooksOff {
    pub fn find(repo: &Repo) -> Option<Self> {
        repo.work_dir().filter(|root| root.join(config::FILE).exists())?;
        let names = Some(missing(repo)).filter(|names| !names.is_empty())?;
        let by_environment = repo.setting("core.hooksPath").is_some()
            && repo.origin_of("core.hooksPath").is_ok_and(|file| file.is_none());
        Some(Self { names, by_environment })
    }
}

/// Restores the shims that another tool's installer has overwritten, and keeps that tool's hooks
/// running. Every hook that still fires calls this, as do the commands that start an iteration. A
/// shim that was only deleted is not restored.
pub fn repair(repo: &Repo) -> Result<()> {
    let Some((folder, placement)) = active_folder(repo) else { return Ok(()) };
    let is_lost = |hook: &&str| folder.is_shared(hook) && !folder.is_installed(hook);
    let lost: Vec<_> = NAMES.into_iter().filter(is_lost).collect();
    // If ralph-git is not installed, another tool's hook has not overwritten anything.
    let was_set_up = || {
        driver::is_registered(repo)
            || NAMES.iter().chain([&REPAIR_HOOK]).any(|hook| folder.is_installed(hook))
    };
    if lost.is_empty() || !was_set_up() {
        return Ok(());
    }
    let _lock = lock_hooks(repo)?;
    // The forwarders are checked only here, because checking them every time would slow each
    // commit.
    displaced(repo).iter().try_for_each(|hook| folder.put(hook, script::FORWARDER))?;
    folder.fill(&with_repair_hook(repo, &lost), placement)
}

/// The hooks in the user's `core.hooksPath` that no longer run, because another tool has
/// overwritten their forwarders.
pub fn displaced(repo: &Repo) -> Vec<&'static str> {
    active_dispatcher(repo).map(|own| dispatcher::displaced(&own)).unwrap_or_default()
}

/// The command that removes the dispatcher, if the user no longer has a `core.hooksPath`.
pub fn needless_dispatcher(repo: &Repo) -> Result<Option<String>> {
    if active_dispatcher(repo).is_none() || dispatcher::is_needed(repo)? {
        return Ok(None);
    }
    let husky = repo.common_dir().with_file_name(dispatcher::HUSKY_FOLDER);
    let first = match husky.is_dir() {
        true => format!("rm -r {} && ", text::shell_word(&husky.to_string_lossy())),
        false => String::new(),
    };
    Ok(Some(format!("{first}ralph-git install")))
}

/// The dispatcher's folder, if git takes hooks from there.
fn active_dispatcher(repo: &Repo) -> Option<Folder> {
    active_folder(repo).filter(|(_, placement)| *placement == "dispatcher").map(|(own, _)| own)
}

/// Makes git fire `hook` without running any other tool's hook, and returns the version of
/// ralph-git that answered. `repo` must have been opened after the hooks were installed.
pub fn probe(repo: &Repo, hook: &str) -> Result<String> {
    let not_firing = |why: &str| Error::refused(format!("the {hook} hook does not fire: {why}"));
    let output = match active_folder(repo) {
        _ if configured::is_used(repo) && !repo.has_configured_hooks()? => {
            return Err(not_firing("it was installed with a newer git than the one on PATH"));
        }
        _ if configured::is_installed(repo, hook) => {
            repo.run_hook(hook, Some(&configured::name(hook)), script::PROBE)?
        }
        None if configured::is_used(repo) => {
            let Some(key) = configured::disabled_by(repo, hook) else {
                return Err(not_firing("its installation is incomplete"));
            };
            let fix = match repo.origin_of(&key)? {
                Some(file) => format!(
                    "switch it on: git config --file {} --unset-all {key} && ralph-git install",
                    text::shell_word(&file.to_string_lossy())
                ),
                None => "take that setting out of git's environment".into(),
            };
            return Err(not_firing(&format!("{key} is false")).hint(fix));
        }
        None => {
            return Err(not_firing(&format!(
                "git takes hooks from {}",
                repo.hooks_folder().display()
            )));
        }
        Some((folder, _)) if !folder.is_installed(hook) => {
            let slot = folder.slot(hook);
            let state = match script::exists(&slot) {
                false => "missing",
                true if script::is_ours(&slot) => "not executable",
                true => "another tool's",
            };
            return Err(not_firing(&format!("{} is {state}", slot.display())));
        }
        // Run the shim directly. Git would start the tool that calls it, and all of that tool's
        // jobs.
        Some((folder, _)) if folder.is_shared(hook) => {
            let mut shim = Command::new("sh");
            shim.arg(folder.slot(hook)).arg(script::PROBE).current_dir(repo.root()?);
            shim.stdin(Stdio::null()).output().cannot("start sh")?
        }
        Some(_) => repo.run_hook(hook, None, script::PROBE)?,
    };
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let is_version = |rest: &&str| rest.starts_with(|first: char| first.is_ascii_digit());
    match printed.lines().filter_map(|line| line.strip_prefix("ralph-git ")).find(is_version) {
        Some(version) if output.status.success() => Ok(text::line(version, 40)),
        _ if output.status.success() => Err(not_firing("it cannot find the ralph-git binary")),
        _ => Err(not_firing(&text::line(&printed, 300))),
    }
}

/// Adds [`REPAIR_HOOK`] to `hooks` if the project uses lefthook, which overwrites hooks on every
/// `npm install`. The shims are then restored before the next commit starts, and not only after it.
fn with_repair_hook<'a>(repo: &Repo, hooks: &[&'a str]) -> Vec<&'a str> {
    let places = repo.work_dir().into_iter().flat_map(|root| [root.into(), root.join(".config")]);
    let is_lefthooks = |file: PathBuf| {
        file.file_stem().is_some_and(|stem| stem == "lefthook" || stem == ".lefthook")
    };
    let used = places.flat_map(|place| files::list(&place)).any(is_lefthooks);
    hooks.iter().copied().chain(used.then_some(REPAIR_HOOK)).collect()
}

/// Where ralph-git keeps its own hooks and settings. Unlike the cache, this must not be deleted.
fn home(repo: &Repo) -> PathBuf {
    repo.common_dir().join("ralph-git")
}

/// The folder that git takes hooks from and its shims' placement, if shims belong there.
fn active_folder(repo: &Repo) -> Option<(Folder, &'static str)> {
    if configured::is_used(repo) {
        return None;
    }
    let active = match repo.setting("core.hooksPath").as_deref() {
        // gix does not follow the include that leads a linked worktree there.
        Some(dispatcher::RELATIVE_FOLDER) => home(repo).join("hooks"),
        _ => repo.hooks_folder(),
    };
    let active = active.canonicalize().unwrap_or(active);
    [(Folder::within(repo.common_dir()), "folder"), (Folder::within(&home(repo)), "dispatcher")]
        .into_iter()
        .find(|(folder, _)| folder.path() == active)
}

/// Takes the lock for changing hooks. Without it, two worktrees could move the same hook at once,
/// and set a shim aside as if it were another tool's.
fn lock_hooks(repo: &Repo) -> Result<File> {
    files::wait_for_lock(&repo.common_dir().join("ralph").join("hooks.lock"))
}
