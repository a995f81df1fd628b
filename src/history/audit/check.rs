//! Who wrote a story's check, and what it runs. A check is worth little if the story wrote it.

use serde::Serialize;

use super::excerpt::Excerpt;
use super::{Audit, StoryReport};
use crate::git::{Change, Oid, Repo};
use crate::history::walk::Entry;
use crate::parse::code::Role;
use crate::parse::code::tests::may_contain_tests;
use crate::parse::stamp::Mode;
use crate::util::error::Result;
use crate::util::text;

const MOST_SCRIPTS: usize = 3;

pub struct CheckOrigin {
    pub command: String,
    /// The commit that wrote the check as it is now.
    pub commit: Oid,
    pub author: Author,
    /// Whether that commit came before any of the story's work.
    pub precedes_work: bool,
    pub scripts: Vec<Script>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Author {
    Person,
    /// An agent that a person was working with.
    AttendedAgent,
    PlanningLoop,
    Loop,
    /// The commit is older than the hooks, so no stamp says.
    BeforeHooks,
    /// The commit got past the hooks.
    Unknown,
}

/// A file that the check names, or a script of `package.json`.
#[derive(Serialize)]
pub struct Script {
    pub path: String,
    /// Whether the story's own work wrote or changed it.
    pub changed_by_story: bool,
    /// What it holds, if it is a list of commands.
    pub excerpt: Option<Excerpt>,
}

impl CheckOrigin {
    /// `changes` are those of the story's work.
    pub(super) fn of(
        repo: &Repo,
        audit: &Audit,
        report: &StoryReport,
        changes: &[Change],
    ) -> Result<Option<Self>> {
        let Some(command) = report.story.check.clone() else { return Ok(None) };
        let commit = report.record.check_changed_in;
        let first_work = report.commits().filter_map(|commit| audit.position(commit)).min();
        let tree = repo.tree_of(report.record.flip.or(audit.state().commit))?;
        Ok(Some(Self {
            commit,
            author: audit.entry(commit).map_or(Author::Unknown, Author::of),
            precedes_work: first_work.is_none_or(|first| audit.position(commit) < Some(first)),
            scripts: scripts(repo, tree, &command, changes)?,
            command,
        }))
    }
}

impl Author {
    fn of(entry: &Entry) -> Self {
        match entry.stamp.mode {
            _ if entry.precedes_stamps => Self::BeforeHooks,
            _ if entry.stamp.iteration.is_none() => Self::Unknown,
            Some(Mode::Attended) => Self::AttendedAgent,
            Some(Mode::Plan) if entry.stamp.in_loop() => Self::PlanningLoop,
            _ if entry.stamp.in_loop() => Self::Loop,
            _ => Self::Person,
        }
    }
}

fn scripts(repo: &Repo, tree: Oid, command: &str, changes: &[Change]) -> Result<Vec<Script>> {
    let words: Vec<_> = command.split(ends_word).filter(|word| !word.is_empty()).collect();
    let mut scripts: Vec<Script> = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let script = if text::is_among(word, "npm pnpm yarn bun") {
            let name = words[index + 1..].iter().find(|it| **it != "run" && !it.starts_with('-'));
            package_script(repo, tree, name.unwrap_or(&""), changes)?
        } else {
            file(repo, tree, word.trim_start_matches("./"), changes)?
        };
        scripts.extend(script.filter(|new| scripts.iter().all(|known| known.path != new.path)));
    }
    scripts.truncate(MOST_SCRIPTS);
    Ok(scripts)
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || "\"'`;&|()<>=".contains(character)
}

fn file(repo: &Repo, tree: Oid, word: &str, changes: &[Change]) -> Result<Option<Script>> {
    // A test may be chosen as `file::name`.
    let path = word.split("::").next().unwrap_or(word);
    let Some(blob) = repo.file_id(tree, path)? else { return Ok(None) };
    let is_commands = |content: &String| path.ends_with(".sh") || content.starts_with("#!");
    let content = repo.text(Some(blob))?.filter(is_commands);
    // A check is meant to look at the story's source, so that is not worth naming.
    if content.is_none() && !may_contain_tests(path) && Role::of(path) != Role::Test {
        return Ok(None);
    }
    Ok(Some(Script {
        path: path.into(),
        changed_by_story: changes.iter().any(|change| change.path == path),
        excerpt: content.map(|content| Excerpt::of_file(path, &content)),
    }))
}

fn package_script(
    repo: &Repo,
    tree: Oid,
    name: &str,
    changes: &[Change],
) -> Result<Option<Script>> {
    const PATH: &str = "package.json";
    let script_in = |content: &str| {
        let package: serde_json::Value =
            serde_json::from_str(content.trim_start_matches('\u{feff}')).ok()?;
        package["scripts"][name].as_str().map(str::to_owned)
    };
    let content = repo.text(repo.file_id(tree, PATH)?)?.unwrap_or_default();
    let Some(script) = script_in(&content) else { return Ok(None) };
    let change = changes.iter().find(|change| change.path == PATH);
    let texts = change.map(|change| repo.texts(change)).transpose()?.flatten();
    let key = format!("\"{name}\"");
    let line = content.lines().position(|line| line.contains(&key)).unwrap_or(0) + 1;
    Ok(Some(Script {
        path: PATH.into(),
        changed_by_story: texts.is_some_and(|(old, new)| script_in(&old) != script_in(&new)),
        excerpt: Some(Excerpt { line, ..Excerpt::of_file(PATH, &format!("{key}: {script}")) }),
    }))
}
