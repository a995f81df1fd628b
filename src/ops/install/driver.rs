//! Registers the merge driver for the plan and the log, in this clone alone.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::git::Repo;
use crate::util::error::Result;
use crate::util::files;
use crate::util::text;

/// Names that are always registered, in any folder, because a loop may create its plan after
/// `install` has run.
const USUAL_NAMES: [&str; 11] = [
    "IMPLEMENTATION_PLAN.md",
    "PRD.md",
    "RALPH_TASK.md",
    "claude-progress.txt",
    "feature_list.json",
    "fix_plan.md",
    "@fix_plan.md",
    "prd.json",
    "prd.md",
    "progress.md",
    "progress.txt",
];

const ATTRIBUTE: &str = " merge=ralph-git";
const NAME_KEY: &str = "merge.ralph-git.name";
const DRIVER_KEY: &str = "merge.ralph-git.driver";

/// Has git merge these files, and any with a usual name, through `ralph-git merge-driver`.
pub fn install<'a>(repo: &Repo, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
    // Git reads a percent sign as the start of a placeholder.
    let installed = super::quoted_binary()?.replace('%', "%%");
    let command = format!(
        "for binary in ralph-git '{installed}'; do command -v \"$binary\" >/dev/null && \
         exec \"$binary\" merge-driver %O %A %B %P; done; \
         git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B"
    );
    repo.local_settings().set(DRIVER_KEY, command)?;
    repo.local_settings().set(NAME_KEY, "ralph-git's merge of plans and progress logs")?;
    let usual = |path: &&str| USUAL_NAMES.contains(&text::last_name(path));
    let others = paths.into_iter().filter(|path| !usual(path)).map(pattern);
    set_patterns(repo, USUAL_NAMES.map(String::from).into_iter().chain(others).collect())
}

pub fn uninstall(repo: &Repo) -> Result<()> {
    set_patterns(repo, BTreeSet::new())?;
    [NAME_KEY, DRIVER_KEY].iter().try_for_each(|key| repo.local_settings().unset(key, ""))
}

/// Whether `install` has run in this clone, and `uninstall` has not since.
pub fn is_registered(repo: &Repo) -> bool {
    repo.setting(NAME_KEY).is_some() && repo.setting(DRIVER_KEY).is_some()
}

/// Whether git would merge the file at `path` through the driver.
pub fn covers(repo: &Repo, path: &str) -> Result<bool> {
    Ok(repo.setting(DRIVER_KEY).is_some() && repo.merge_driver(path)? == "ralph-git")
}

/// Replaces ralph-git's lines. They go first, so that the user's own lines overrule them.
fn set_patterns(repo: &Repo, patterns: BTreeSet<String>) -> Result<()> {
    let file = attributes(repo);
    let before = files::read(&file, usize::MAX)?.unwrap_or_default();
    let is_ours = |line: &[u8]| line.trim_ascii_end().ends_with(ATTRIBUTE.as_bytes());
    let theirs = before.split_inclusive(|&byte| byte == b'\n').filter(|line| !is_ours(line));
    let ours: String = patterns.iter().map(|pattern| format!("{pattern}{ATTRIBUTE}\n")).collect();
    let after: Vec<u8> = ours.bytes().chain(theirs.flatten().copied()).collect();
    match after {
        _ if after == before => Ok(()),
        _ if after.is_empty() => files::remove(&file),
        _ => files::write(&file, &after),
    }
}

fn attributes(repo: &Repo) -> PathBuf {
    repo.common_dir().join("info").join("attributes")
}

/// An attributes pattern that matches only `path`. It is escaped as a glob, then as a quoted
/// string.
fn pattern(path: &str) -> String {
    let escaped = path.chars().map(|character| match character {
        '*' | '?' | '[' => format!(r"\\{character}"),
        '\\' => r"\\\\".into(),
        '"' => r#"\""#.into(),
        _ if character.is_ascii_control() => format!(r"\{:03o}", u32::from(character)),
        _ => character.into(),
    });
    format!("\"/{}\"", escaped.collect::<String>())
}
