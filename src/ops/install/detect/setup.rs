//! Working out from lock files which commands install a fresh clone's dependencies.

use std::path::Path;

use super::{Detected, has_any, node};

/// Each package manager, with a lock file of its own and the command that installs from that file.
const NODE: [(&str, &str, &str); 6] = [
    ("npm", "package-lock.json", "npm ci"),
    ("npm", "npm-shrinkwrap.json", "npm ci"),
    ("pnpm", "pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
    ("yarn", "yarn.lock", "yarn install --frozen-lockfile"),
    ("bun", "bun.lock", "bun install --frozen-lockfile"),
    ("bun", "bun.lockb", "bun install --frozen-lockfile"),
];

/// The folders and commands that install what `gate` needs. `None` if it needs something that no
/// lock file describes. `is_in_clone` says whether a fresh clone will have a file.
pub fn installers(
    root: &Path,
    gate: &Detected,
    is_in_clone: &dyn Fn(&str) -> bool,
) -> Option<Vec<(String, &'static str)>> {
    let dir = root.join(&gate.folder);
    // A workspace member's lock file is in a parent folder.
    let locked = |lock: &str, command| {
        let mut ancestors = Path::new(&gate.folder).ancestors().filter_map(Path::to_str);
        let has_lock =
            |folder: &&str| is_in_clone(format!("{folder}/{lock}").trim_start_matches('/'));
        ancestors.find(has_lock).map(|folder| (folder.to_owned(), command))
    };
    let mut found = Vec::new();
    if has_any(&dir, &["package.json"]) {
        let manager = node::manager_in(&dir);
        match NODE.iter().filter(|it| it.0 == manager).find_map(|it| locked(it.1, it.2)) {
            Some((folder, _))
                if manager == "yarn" && has_any(&root.join(&folder), &[".yarnrc.yml"]) =>
            {
                found.push((folder, "yarn install --immutable"));
            }
            None if dir.join("node_modules").exists() => return None,
            installer => found.extend(installer),
        }
    }
    let is_in_project = gate.run.contains(".venv/");
    let poetry = match is_in_project {
        true => "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install",
        false => "poetry install",
    };
    let python = locked("uv.lock", "uv sync --frozen").or_else(|| locked("poetry.lock", poetry));
    if gate.run.contains("venv/") && !(is_in_project && python.is_some()) {
        return None;
    }
    found.extend(python);
    found.extend(locked("Gemfile.lock", "bundle install"));
    found.extend(locked("composer.lock", "composer install"));
    Some(found)
}
