//! A `package.json`, with its package manager and its workspace.

use serde_json::Value;

use super::files::{self, Files, inside};
use crate::parse::config::Globs;
use crate::parse::yaml;

/// Each package manager with a lock file of its own, and the command that installs from that file.
const LOCKS: [(&str, &str, &str); 6] = [
    ("pnpm", "pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
    ("yarn", "yarn.lock", "yarn install --frozen-lockfile"),
    ("bun", "bun.lock", "bun install --frozen-lockfile"),
    ("bun", "bun.lockb", "bun install --frozen-lockfile"),
    ("npm", "package-lock.json", "npm ci"),
    ("npm", "npm-shrinkwrap.json", "npm ci"),
];

pub struct Package {
    pub folder: String,
    json: Value,
}

impl Package {
    /// A file that is missing or broken reads as an empty one.
    pub fn read(files: &Files, folder: &str) -> Self {
        let json = files.read(folder, "package.json").and_then(|it| serde_json::from_str(&it).ok());
        Self { folder: folder.into(), json: json.unwrap_or_default() }
    }

    pub fn name(&self) -> Option<&str> {
        self.json["name"].as_str()
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.json["scripts"][name].as_str()
    }

    pub fn script_names(&self) -> impl Iterator<Item = &String> {
        self.json["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys())
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &String> {
        let lists = ["dependencies", "devDependencies"].map(|key| self.json[key].as_object());
        lists.into_iter().flatten().flat_map(|list| list.keys())
    }

    pub fn depends_on(&self, name: &str) -> bool {
        self.dependencies().any(|it| it == name)
    }

    /// The package that this one is installed with: the top of its workspace, or itself.
    pub fn workspace(&self, files: &Files) -> Self {
        let has_it =
            |top: &&str| is_member(files, top, inside(top, &self.folder).unwrap_or_default());
        Self::read(files, files::upwards(&self.folder).skip(1).find(has_it).unwrap_or(&self.folder))
    }

    pub fn manager(&self, files: &Files) -> &'static str {
        let top = self.workspace(files);
        let declared = top.json["packageManager"].as_str().and_then(|it| it.split('@').next());
        let locked = || {
            let lock_in = |folder| LOCKS.iter().find(|lock| files.exists(folder, lock.1));
            files::upwards(&top.folder).find_map(lock_in)
        };
        let is_bun = self.depends_on("@types/bun") || self.depends_on("bun-types");
        let chosen = LOCKS.iter().find(|lock| Some(lock.0) == declared).or_else(locked);
        chosen.map_or(if is_bun { "bun" } else { "npm" }, |lock| lock.0)
    }

    /// The command that installs from the lock file in this folder, if a clone has one.
    pub fn locked_install(&self, files: &Files) -> Option<&'static str> {
        let manager = self.manager(files);
        let lock =
            LOCKS.iter().find(|lock| lock.0 == manager && files.has(&self.folder, lock.1))?;
        let is_berry = manager == "yarn" && files.has(&self.folder, ".yarnrc.yml");
        Some(if is_berry { "yarn install --immutable" } else { lock.2 })
    }

    /// The packages of this workspace. Where it lists none, all that are below it.
    pub fn members(&self, files: &Files) -> Vec<Self> {
        let listed = member_patterns(files, &self.folder);
        let is_listed = |folder: &&str| {
            let path = inside(&self.folder, folder).unwrap_or_default();
            !path.is_empty() && listed.as_ref().is_none_or(|listed| listed.matches(path))
        };
        let manifests = files.below(&self.folder).iter().filter(|it| !it.contains("node_modules/"));
        let folders = manifests.filter_map(|path| path.strip_suffix("/package.json"));
        folders.filter(is_listed).map(|folder| Self::read(files, folder)).collect()
    }
}

/// Whether the workspace in `top` lists the package at `path` below it.
pub fn is_member(files: &Files, top: &str, path: &str) -> bool {
    member_patterns(files, top).is_some_and(|patterns| patterns.matches(path))
}

fn member_patterns(files: &Files, top: &str) -> Option<Globs> {
    let json = Package::read(files, top).json;
    let listed = json["workspaces"].as_array().or(json["workspaces"]["packages"].as_array());
    let pnpm = files.read(top, "pnpm-workspace.yaml").unwrap_or_default();
    let pnpm = yaml::document(&pnpm).ok();
    let items = pnpm.iter().filter_map(|it| it.pair("packages")).flat_map(|it| it.1.items());
    let patterns = (listed.into_iter().flatten().filter_map(Value::as_str))
        .chain(items.map(yaml::Node::text))
        .filter(|pattern| *pattern != ".");
    let patterns: Vec<_> = patterns.map(str::to_owned).collect();
    Globs::try_from(patterns).ok().filter(|globs| !globs.patterns().is_empty())
}
