//! Hooks that are named in git's configuration, where no other tool can displace them.

use super::folder::Folder;
use super::{NAMES, home, script};
use crate::git::Repo;
use crate::util::error::Result;

/// The one hook that gates and stamps.
const ESSENTIAL: &str = "prepare-commit-msg";

pub fn name(hook: &str) -> String {
    format!("ralph-git-{hook}")
}

pub fn install(repo: &Repo) -> Result<()> {
    Folder::within(&home(repo)).fill(&NAMES, "configuration")?;
    for hook in NAMES {
        // Git has a shell run this at the top of the worktree, with the hook's arguments added.
        let command = format!(
            r#"d=.git; [ -d .git/ralph-git ] || d=$(git rev-parse --git-common-dir); "$d"/ralph-git/hooks/{hook}"#
        );
        repo.local_settings().set(&key(hook, "command"), command)?;
        repo.local_settings().set(&key(hook, "event"), hook)?;
    }
    // An older git in an editor or a container reads none of that.
    let usual = Folder::within(repo.common_dir());
    if usual.path().is_symlink() || usual.is_shared(ESSENTIAL) {
        return Ok(());
    }
    usual.fill(&[ESSENTIAL], "fallback")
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

pub fn holds(repo: &Repo, hook: &str) -> bool {
    repo.setting(&key(hook, "event")).as_deref() == Some(hook)
        && disabled_by(repo, hook).is_none()
        && script::is_runnable(&home(repo).join("hooks").join(hook))
}

/// The setting that switches this hook off, alone or with all others for its event.
pub fn disabled_by(repo: &Repo, hook: &str) -> Option<String> {
    let keys = [key(hook, "enabled"), format!("hook.{hook}.enabled")];
    keys.into_iter().find(|key| repo.setting(key).is_some() && !repo.config_bool(key))
}

fn key(hook: &str, field: &str) -> String {
    format!("hook.{}.{field}", name(hook))
}
