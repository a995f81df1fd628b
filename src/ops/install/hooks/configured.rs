//! Hooks that are named in git's configuration, where no other tool can displace them.

use super::folder::Folder;
use super::{NAMES, home, script};
use crate::git::Repo;
use crate::util::error::Result;

/// The hook that runs the gates and writes the stamp.
const GATING_HOOK: &str = "prepare-commit-msg";

/// The name of ralph-git's entry for `hook` in git's configuration.
pub fn name(hook: &str) -> String {
    format!("ralph-git-{hook}")
}

pub fn install(repo: &Repo) -> Result<()> {
    Folder::within(&home(repo)).fill(&NAMES, "configuration")?;
    for hook in NAMES {
        // Git runs this in a shell at the top of the worktree, and appends the hook's arguments.
        let find_git_dir = "d=.git; [ -d .git/ralph-git ] || d=$(git rev-parse --git-common-dir)";
        let command = format!(r#"{find_git_dir}; "$d"/ralph-git/hooks/{hook}"#);
        repo.local_settings().set(&key(hook, "command"), command)?;
        repo.local_settings().set(&key(hook, "event"), hook)?;
    }
    // An older git, in an editor or a container, ignores those settings and needs a hook file.
    let usual = Folder::within(repo.common_dir());
    if usual.path().is_symlink() || usual.is_shared(GATING_HOOK) {
        return Ok(());
    }
    usual.fill(&[GATING_HOOK], "fallback")
}

pub fn switch_off(repo: &Repo) -> Result<()> {
    for hook in NAMES {
        for field in ["event", "command", "enabled"] {
            if repo.setting(&key(hook, field)).is_some() {
                repo.local_settings().unset(&key(hook, field), "")?;
            }
        }
    }
    Ok(())
}

pub fn is_used(repo: &Repo) -> bool {
    NAMES.iter().any(|hook| repo.setting(&key(hook, "event")).is_some())
}

/// Whether `hook` is configured and enabled, and its shim can run.
pub fn is_installed(repo: &Repo, hook: &str) -> bool {
    repo.setting(&key(hook, "event")).as_deref() == Some(hook)
        && disabled_by(repo, hook).is_none()
        && script::is_runnable(&home(repo).join("hooks").join(hook))
}

/// The setting, if any, that disables this hook or every hook for the same event.
pub fn disabled_by(repo: &Repo, hook: &str) -> Option<String> {
    let keys = [key(hook, "enabled"), format!("hook.{hook}.enabled")];
    keys.into_iter().find(|key| repo.setting(key).is_some() && !repo.config_bool(key))
}

fn key(hook: &str, field: &str) -> String {
    format!("hook.{}.{field}", name(hook))
}
