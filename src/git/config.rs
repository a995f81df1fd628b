//! What installing the hooks needs from git: its configuration, and a way to run a hook.

use std::path::{Path, PathBuf};
use std::process::Output;

use super::command::Git;
use super::{Repo, path};
use crate::util::error::Result;

/// A git configuration file. Changes go through `git config`, which preserves the rest of the file.
pub struct ConfigFile<'a> {
    repo: &'a Repo,
    file: PathBuf,
}

impl Repo {
    /// The configuration file that this clone's worktrees share.
    pub fn local_settings(&self) -> ConfigFile<'_> {
        self.settings_in(self.common_dir.join("config"))
    }

    pub fn settings_in(&self, file: PathBuf) -> ConfigFile<'_> {
        ConfigFile { repo: self, file }
    }

    /// The last `core.hooksPath` that does not match the regular expression `except`.
    pub fn hooks_path_except(&self, except: &str) -> Result<Option<PathBuf>> {
        let git = self.git().args(["config", "--type=path", "--get", "core.hooksPath"]);
        Ok(git.arg(format!("!{except}")).answer()?.map(|folder| self.resolve_hook_path(&folder)))
    }

    /// The file that sets `key`, or `None` if the key is unset or comes from the environment.
    pub fn origin_of(&self, key: &str) -> Result<Option<PathBuf>> {
        let printed = self.git().args(["config", "-z", "--show-origin", "--get", key]).answer()?;
        let file = printed
            .as_deref()
            .and_then(|printed| printed.split('\0').next()?.strip_prefix("file:"));
        Ok(file.map(|file| self.resolve_hook_path(file)))
    }

    /// The folder in which git looks for hooks, as configured when the repository was opened.
    pub fn hooks_folder(&self) -> PathBuf {
        let expanded = |folder: String| match folder.starts_with(['~', '%']) {
            true => self.git().args(["config", "--type=path", "core.hooksPath"]).line().ok(),
            false => Some(folder),
        };
        match self.setting("core.hooksPath").and_then(expanded) {
            Some(folder) => self.resolve_hook_path(&folder),
            None => self.common_dir.join("hooks"),
        }
    }

    /// Whether git runs hooks that are named in its configuration, as it does from 2.54.
    pub fn has_configured_hooks(&self) -> Result<bool> {
        let probe = ["-c", "hook.trial.event=pre-commit", "-c", "hook.trial.command=true"];
        Ok(self.git().args(probe).args(["hook", "list", "pre-commit"]).answer()?.is_some())
    }

    /// Makes git run a single hook: the configured hook named `only`, or else the `hook` script in
    /// the hooks folder. Every other configured hook is disabled.
    pub fn run_hook(&self, hook: &str, only: Option<&str>, argument: &str) -> Result<Output> {
        let mut git = self.git().env("RALPH_GIT_FALSE", "false");
        let list = ["config", "--name-only", "--get-regexp", r"^hook\..+\.event$"];
        for key in self.git().args(list).answer()?.unwrap_or_default().lines() {
            let section = key.trim_end_matches(".event");
            if section.strip_prefix("hook.") != only {
                // Unlike `-c`, `--config-env` accepts a key that contains an equals sign.
                git = git.arg(format!("--config-env={section}.enabled=RALPH_GIT_FALSE"));
            }
        }
        if only.is_some() {
            git = git.args(["-c", "core.hooksPath=/dev/null/none"]);
        }
        git.args(["hook", "run", hook, "--", argument]).output()
    }

    /// Resolves a relative path against the folder in which git runs hooks.
    fn resolve_hook_path(&self, folder: &str) -> PathBuf {
        path::on_disk(self.work_dir().unwrap_or(&self.git_dir), folder)
    }
}

impl ConfigFile<'_> {
    pub fn set(&self, key: &str, value: impl AsRef<Path>) -> Result<()> {
        self.config().args(["--replace-all", key]).arg(value.as_ref()).run()
    }

    pub fn get(&self, key: &str) -> Result<Option<String>> {
        self.config().args(["--get", key]).answer()
    }

    /// Gives `key` one more value.
    pub fn add(&self, key: &str, value: &str) -> Result<()> {
        self.config().args(["--add", key, value]).run()
    }

    /// Removes the values of `key` that match a regular expression. git also removes the section if
    /// it becomes empty.
    pub fn unset(&self, key: &str, matching: &str) -> Result<()> {
        match self.config().args(["--get-all", key, matching]).answer()? {
            Some(_) => self.config().args(["--unset-all", key, matching]).run(),
            None => Ok(()),
        }
    }

    fn config(&self) -> Git {
        self.repo.git().args(["config", "--file"]).arg(&self.file)
    }
}
