//! The files that the hooks live in, as a command line spells them.

use crate::cli::agent_hooks::settings;
use crate::ops::install::hooks;

/// `path` as seen after `cd folder`, without `.` and `..`.
pub fn join(folder: &str, path: &str) -> String {
    let asks_git = path.contains("rev-parse") && path.contains("hooks");
    let path = match path.rsplit_once("hooks") {
        Some((_, inner)) if asks_git => {
            format!("/.git/hooks{}", inner.trim_start_matches([')', '`']))
        }
        _ if path.starts_with(['/', '~', '$']) => path.to_owned(),
        _ => format!("{folder}/{path}"),
    };
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

/// Whether git's hooks, or Claude Code's, depend on it.
pub fn is_guarded(path: &str) -> bool {
    is_gits(path) || path == ".claude" || path.ends_with(settings::FILE)
}

/// Another tool's hook, such as `pre-push`, is not ours to guard.
pub fn is_gits(path: &str) -> bool {
    let inner: Vec<_> = path.split('/').skip_while(|&part| part != ".git").collect();
    match inner[..] {
        [_, "hooks" | "config"] | [_, "ralph-git", ..] => true,
        [_, "hooks", name] => {
            hooks::NAMES.contains(&name)
                || (name.contains(['*', '{']) && !name.ends_with(".sample"))
        }
        _ => false,
    }
}
