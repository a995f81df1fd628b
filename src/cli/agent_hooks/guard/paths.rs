//! Recognises the files that the hooks depend on, as a command line writes them.

use crate::cli::agent_hooks::agents;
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

/// Whether git's hooks or an agent's depend on `path`.
pub fn is_guarded(path: &str) -> bool {
    is_git_hook_file(path) || is_agent_hook_file(path) || is_guarded_folder(path)
}

/// Whether `path` is a folder that holds such a file.
pub fn is_guarded_folder(path: &str) -> bool {
    path.ends_with(".git/hooks")
        || agents::all_hooks().any(|it| it.file.rsplit_once('/').is_some_and(|it| it.0 == path))
}

pub fn is_agent_hook_file(path: &str) -> bool {
    agents::all_hooks().any(|hooks| path.ends_with(hooks.file))
}

/// Whether ralph-git's git hooks depend on `path`. Other hooks, such as `pre-push`, do not count.
pub fn is_git_hook_file(path: &str) -> bool {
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
