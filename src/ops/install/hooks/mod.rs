//! Getting git to run the four hooks, beside whatever it ran before.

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
use crate::util::error::{Context, Error, Result};
use crate::util::{files, text};

/// The hooks, in the order in which a commit fires them.
pub const NAMES: [&str; 4] = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];

/// Fires whenever the index is written, so before every commit. It only calls [`reclaim`].
pub const LOOKOUT: &str = "post-index-change";

/// How git comes to run the shims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// They lie in the git directory's `hooks`.
    Folder,
    /// They stand in front of another `core.hooksPath`.
    Dispatcher,
    /// They are named in git's configuration.
    Configuration,
}

/// Puts the hooks in place, or brings them up to date.
pub fn install(repo: &Repo) -> Result<Placement> {
    let _turn = wait_for_turn(repo)?;
    // Hooks in a folder serve every version of git, so those that work stay.
    let stay = !configured::is_used(repo) && missing(repo).is_empty();
    let placement = if !stay && repo.has_configured_hooks()? {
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
        dispatcher::hand_back(repo)?;
    }
    match placement {
        Placement::Folder => {
            usual.fill(&with_lookout(repo, &NAMES), "folder")?;
            dispatcher::stand_by(repo)
        }
        Placement::Dispatcher => dispatcher::install(repo),
        Placement::Configuration => configured::install(repo),
    }?;
    Ok(placement)
}

/// Takes the hooks out and puts back what was there.
pub fn uninstall(repo: &Repo) -> Result<()> {
    let _turn = wait_for_turn(repo)?;
    configured::switch_off(repo)?;
    dispatcher::switch_off(repo)?;
    Folder::within(repo.common_dir()).clear()?;
    dispatcher::hand_back(repo)
}

/// The hooks that a commit would not run. Starts no program.
pub fn missing(repo: &Repo) -> Vec<&'static str> {
    let folder = active_folder(repo);
    let is_on = |hook: &str| {
        configured::holds(repo, hook) || folder.as_ref().is_some_and(|(it, _)| it.holds(hook))
    };
    NAMES.into_iter().filter(|hook| !is_on(hook)).collect()
}

/// Takes back the places that another tool's installer has written over, and keeps its hooks
/// running. Any hook that still fires calls this, as do the commands that start an iteration.
/// A shim that was only removed stays removed.
pub fn reclaim(repo: &Repo) -> Result<()> {
    let Some((folder, placement)) = active_folder(repo) else { return Ok(()) };
    let is_lost = |hook: &&str| folder.is_shared(hook) && !folder.holds(hook);
    let lost: Vec<_> = NAMES.into_iter().filter(is_lost).collect();
    // Where ralph-git is not installed, another's hook has displaced nothing.
    let is_installed = || {
        driver::is_registered(repo) || NAMES.iter().chain([&LOOKOUT]).any(|hook| folder.holds(hook))
    };
    if lost.is_empty() || !is_installed() {
        return Ok(());
    }
    let _turn = wait_for_turn(repo)?;
    // Only now, since looking at these too would slow every commit.
    displaced(repo).iter().try_for_each(|hook| folder.put(hook, script::FORWARDER))?;
    folder.fill(&with_lookout(repo, &lost), placement)
}

/// The hooks of a `core.hooksPath` that are no longer passed on, as another tool's stand in the way.
pub fn displaced(repo: &Repo) -> Vec<&'static str> {
    dispatching(repo).map(|own| dispatcher::displaced(&own)).unwrap_or_default()
}

/// The command that takes the dispatcher away, if it stands in front of nothing any more.
pub fn needless_dispatcher(repo: &Repo) -> Result<Option<String>> {
    if dispatching(repo).is_none() || dispatcher::is_needed(repo)? {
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
fn dispatching(repo: &Repo) -> Option<Folder> {
    active_folder(repo).filter(|(_, placement)| *placement == "dispatcher").map(|(own, _)| own)
}

/// Has git fire `hook`, with nobody else's running, and returns the version that answered.
/// `repo` must have been opened after the hooks were installed.
pub fn probe(repo: &Repo, hook: &str) -> Result<String> {
    let off = |why: &str| Error::refused(format!("the {hook} hook does not fire: {why}"));
    let output = match active_folder(repo) {
        _ if configured::is_used(repo) && !repo.has_configured_hooks()? => {
            return Err(off("it was installed with a newer git than the one on PATH"));
        }
        _ if configured::holds(repo, hook) => {
            repo.run_hook(hook, Some(&configured::name(hook)), script::PROBE)?
        }
        None if configured::is_used(repo) => {
            let Some(key) = configured::disabled_by(repo, hook) else {
                return Err(off("it is incomplete"));
            };
            let fix = match repo.origin_of(&key)? {
                Some(file) => format!(
                    "switch it on: git config --file {} --unset-all {key} && ralph-git install",
                    text::shell_word(&file.to_string_lossy())
                ),
                None => "take that setting out of git's environment".into(),
            };
            return Err(off(&format!("{key} is false")).hint(fix));
        }
        None => {
            return Err(off(&format!("git takes hooks from {}", repo.hooks_folder().display())));
        }
        Some((folder, _)) if !folder.holds(hook) => {
            let slot = folder.slot(hook);
            let state = match script::exists(&slot) {
                false => "missing",
                true if script::is_ours(&slot) => "not executable",
                true => "another tool's",
            };
            return Err(off(&format!("{} is {state}", slot.display())));
        }
        // Git would start the tool that calls the shim, and with it that tool's jobs.
        Some((folder, _)) if folder.is_shared(hook) => {
            let mut shim = Command::new("sh");
            shim.arg(folder.slot(hook)).arg(script::PROBE).current_dir(repo.root()?);
            shim.stdin(Stdio::null()).output().cannot("start sh")?
        }
        Some(_) => repo.run_hook(hook, None, script::PROBE)?,
    };
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let is_version = |rest: &&str| rest.starts_with(|first: char| first.is_ascii_digit());
    match said.lines().filter_map(|line| line.strip_prefix("ralph-git ")).find(is_version) {
        Some(version) if output.status.success() => Ok(text::line(version, 40)),
        _ if output.status.success() => Err(off("it cannot find the ralph-git binary")),
        _ => Err(off(&text::line(&said, 300))),
    }
}

/// lefthook writes over the hooks that it has jobs for on every `npm install`. With a lookout they
/// are back before the next commit starts, and not only after it.
fn with_lookout<'a>(repo: &Repo, hooks: &[&'a str]) -> Vec<&'a str> {
    let places = repo.work_dir().into_iter().flat_map(|root| [root.into(), root.join(".config")]);
    let is_lefthooks = |file: PathBuf| {
        file.file_stem().is_some_and(|stem| stem == "lefthook" || stem == ".lefthook")
    };
    let used = places.flat_map(|place| folder::entries(&place)).any(is_lefthooks);
    hooks.iter().copied().chain(used.then_some(LOOKOUT)).collect()
}

/// Where ralph-git keeps its own hooks and settings. Unlike the cache, it must stay.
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

/// Two worktrees that moved the same hook at once could set a shim aside as someone else's.
fn wait_for_turn(repo: &Repo) -> Result<File> {
    files::wait_for_turn(&repo.common_dir().join("ralph").join("hooks.lock"))
}
