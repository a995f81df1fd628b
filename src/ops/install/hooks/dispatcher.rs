//! The dispatcher, for a repository with a `core.hooksPath`. ralph-git cannot write in that folder,
//! which may be tracked, shared between repositories or regenerated.
//!
//! An included configuration file points git at a folder of ralph-git's own. The scripts there look
//! up the user's folder each time they run, and call its hooks. The include comes last, so it still
//! wins after `git config` has set `core.hooksPath` again, as husky does on every `npm install`.

use std::path::{Path, PathBuf};

use super::folder::{self, Folder};
use super::{NAMES, home, script};
use crate::git::Repo;
use crate::util::error::Result;
use crate::util::files;

/// How the scripts in `hooks/` tell ralph-git's own `core.hooksPath` from the others.
const OWN_FOLDER: &str = "/ralph-git/hooks$";

pub const RELATIVE_FOLDER: &str = ".git/ralph-git/hooks";

const INCLUDE: &str = "ralph-git/config";

/// The settings for linked worktrees, beside that file.
const LINKED: &str = "linked.config";

/// The same file, through a path that exists only once husky has made its folder. Git skips an
/// include that it cannot find, so until then `core.hooksPath` is unset, as pre-commit requires.
const INCLUDE_AFTER_HUSKY: &str = "../.husky/_/../../.git/ralph-git/config";

/// The folder that has to exist for `INCLUDE_AFTER_HUSKY` to take effect.
pub const HUSKY_FOLDER: &str = ".husky/_";

/// Hooks that always get a forwarder, a script that only calls the user's hook of the same name.
const ALWAYS_FORWARDED: [&str; 11] = [
    "applypatch-msg",
    "post-applypatch",
    "post-checkout",
    "post-merge",
    "post-rewrite",
    "pre-applypatch",
    "pre-auto-gc",
    "pre-merge-commit",
    "pre-push",
    "pre-rebase",
    "sendemail-validate",
];

/// Hooks that are rare, fire hundreds of times, or change what git does merely by existing.
const FORWARDED_IF_PRESENT: [&str; 12] = [
    "p4-changelist",
    "p4-post-changelist",
    "p4-pre-submit",
    "p4-prepare-changelist",
    "post-index-change",
    "post-receive",
    "post-update",
    "pre-receive",
    "proc-receive",
    "push-to-checkout",
    "reference-transaction",
    "update",
];

/// Whether git would take hooks from a folder that ralph-git must not write in.
pub fn is_needed(repo: &Repo) -> Result<bool> {
    Ok(repo.hooks_path_except(OWN_FOLDER)?.is_some()
        || repo.common_dir().join("hooks").is_symlink())
}

pub fn install(repo: &Repo) -> Result<()> {
    write(repo, "dispatcher")?;
    include_in_worktrees(repo)?;
    repo.local_settings().add("include.path", INCLUDE)
}

/// Installs an inactive dispatcher, which takes over by itself if husky is installed later.
pub fn install_standby(repo: &Repo) -> Result<()> {
    if !repo.common_dir().ends_with(".git") {
        return Ok(());
    }
    write(repo, "standby")?;
    include_in_worktrees(repo)?;
    repo.local_settings().add("include.path", INCLUDE_AFTER_HUSKY)
}

pub fn switch_off(repo: &Repo) -> Result<()> {
    let ours = format!("(^|/){INCLUDE}$");
    for (file, _) in worktree_settings(repo) {
        repo.settings_in(file).unset("include.path", &ours)?;
    }
    repo.local_settings().unset("include.path", &ours)
}

/// Git reads a worktree's own settings last, so a `core.hooksPath` there needs its own include.
fn include_in_worktrees(repo: &Repo) -> Result<()> {
    for (file, up) in worktree_settings(repo) {
        let settings = repo.settings_in(file);
        if settings.get("core.hooksPath")?.is_some() {
            settings.add("include.path", &format!("{up}{INCLUDE}"))?;
        }
    }
    Ok(())
}

/// Each worktree's `config.worktree`, and the relative path from there to the common git directory.
fn worktree_settings(repo: &Repo) -> impl Iterator<Item = (PathBuf, &'static str)> {
    let linked = files::list(&repo.common_dir().join("worktrees"));
    let all = linked.into_iter().map(|dir| (dir, "../../")).chain([(repo.common_dir().into(), "")]);
    all.map(|(dir, up)| (dir.join("config.worktree"), up)).filter(|(file, _)| file.is_file())
}

/// Removes the dispatcher's folder. Hooks that other tools wrote there move to `.git/hooks`.
pub fn remove(repo: &Repo) -> Result<()> {
    let own = Folder::within(&home(repo));
    own.clear()?;
    for hook in files::list(own.path()) {
        let place = repo.common_dir().join("hooks").join(hook.file_name().unwrap_or_default());
        if script::is_edited(&hook) {
            folder::move_without_loss(&hook, &place.with_extension(folder::EDITED))?;
        } else if !script::is_ours(&hook) {
            folder::move_without_loss(&hook, &place)?;
        }
    }
    files::remove(&home(repo))
}

/// The hooks whose forwarder another tool has overwritten, so that the user's hook no longer runs.
pub fn displaced(own: &Folder) -> Vec<&'static str> {
    let is_lost = |hook: &&str| {
        own.is_shared(hook) && !own.is_installed(hook) && !own.path().join(hook).is_symlink()
    };
    ALWAYS_FORWARDED.into_iter().filter(is_lost).collect()
}

fn write(repo: &Repo, placement: &str) -> Result<()> {
    let own = Folder::within(&home(repo));
    own.fill(&NAMES, placement)?;
    let theirs = repo.hooks_path_except(OWN_FOLDER)?;
    let theirs = theirs.unwrap_or_else(|| repo.common_dir().join("hooks"));
    let rare: Vec<_> =
        FORWARDED_IF_PRESENT.iter().filter(|hook| theirs.join(hook).exists()).collect();
    for hook in ALWAYS_FORWARDED.iter().chain(rare.iter().copied()) {
        let may_set_aside = ALWAYS_FORWARDED.contains(hook) && !own.path().join(hook).is_symlink();
        if !own.is_shared(hook) || may_set_aside {
            own.put(hook, script::FORWARDER)?;
        }
    }

    let settings = repo.settings_in(repo.common_dir().join(INCLUDE));
    // A relative path survives moving, copying or mounting the clone, but works only from the top
    // of the main worktree. Hooks start elsewhere in a linked worktree, and when they receive a
    // push.
    let relative = repo.common_dir().ends_with(".git") && rare.is_empty();
    settings
        .set("core.hooksPath", if relative { Path::new(RELATIVE_FOLDER) } else { own.path() })?;
    settings.set("includeIf.gitdir:**/worktrees/*.path", LINKED)?;
    repo.settings_in(home(repo).join(LINKED)).set("core.hooksPath", own.path())
}

/// Whether the absolute path that linked worktrees use leads nowhere, as once the clone has moved.
pub fn has_moved(repo: &Repo) -> bool {
    let path = repo.settings_in(home(repo).join(LINKED)).get("core.hooksPath");
    path.is_ok_and(|path| path.is_some_and(|path| !Path::new(&path).is_dir()))
}
