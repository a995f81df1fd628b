//! Keeps ignored files ignored after `.gitignore` has lost their rules.
//!
//! Their paths go into `.git/info/exclude`. So every later `git add --all` leaves them out, whoever
//! runs it, and `git add --force` or a `!` line in `.gitignore` still lets them in.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::git::{self, Oid, Repo};
use crate::util::error::Result;
use crate::util::files;

/// These often appear only after the loop has begun, so they count even while they do not exist.
const EXPECTED: [&str; 3] = [".env", ".venv", "node_modules"];
const HEADING: &str = "# ralph-git run: these were ignored until .gitignore changed\n";

/// The files and folders that git ignored at some moment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ignored(BTreeSet<String>);

impl Ignored {
    pub fn now(repo: &Repo) -> Result<Self> {
        // git lists no ignored folder that has taken the place of a tracked file.
        let (root, mut unlisted) = (repo.root()?, repo.index().unstaged()?);
        unlisted.retain(|path| git::on_disk(root, path).is_dir());
        unlisted.extend(EXPECTED.map(String::from));
        let (mut paths, _) = partition_by_rules(repo, unlisted)?;
        paths.extend(repo.ignored()?.iter().map(|path| path.trim_end_matches('/').to_owned()));
        Ok(Self(paths.into_iter().collect()))
    }

    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self(&self.0 | &other.0)
    }

    /// Whether `path` was ignored, or is in a folder that was.
    pub fn contains(&self, path: &str) -> bool {
        git::parents(path).chain([path]).any(|path| self.0.contains(path))
    }

    /// Has git ignore these paths again, except for what is committed by now or named by a `!`
    /// line. Returns the paths that needed it.
    pub fn keep_ignored(&self, repo: &Repo) -> Result<Vec<String>> {
        let (head, mut uncommitted) = (repo.head_tree()?, Vec::new());
        for path in partition_by_rules(repo, self.0.iter().cloned().collect())?.1 {
            find_uncommitted(repo, head, path, &mut uncommitted)?;
        }
        let (_, exposed) = partition_by_rules(repo, uncommitted)?;
        if exposed.is_empty() {
            return Ok(exposed);
        }
        let file = repo.common_dir().join("info/exclude");
        let before = files::read(&file, usize::MAX)?.unwrap_or_default();
        files::write(&file, &with_patterns(&before, &exposed))?;
        let (ignored, negated) = partition_by_rules(repo, exposed)?;
        if !negated.is_empty() {
            files::write(&file, &with_patterns(&before, &ignored))?;
        }
        Ok(ignored)
    }

    /// Unstages the new files among these that git still ignores, and returns them.
    pub fn unstage(&self, repo: &Repo) -> Result<Vec<String>> {
        let index = repo.index();
        // Nothing can be committed while there are conflicts.
        let Ok(staged) = index.tree() else { return Ok(Vec::new()) };
        let changes = repo.diff(repo.head_tree()?, staged)?;
        let added = changes.iter().filter(|it| it.old.is_none() && self.contains(&it.path));
        let paths = repo.ignored_among(added.map(|change| &*change.path))?;
        if !paths.is_empty() {
            index.set(paths.iter().map(|path| (path.as_str(), None)))?;
        }
        Ok(paths)
    }
}

/// Splits `paths` into those that git ignores and the rest. A folder also counts as ignored under a
/// rule such as `data/*`.
fn partition_by_rules(repo: &Repo, paths: Vec<String>) -> Result<(Vec<String>, Vec<String>)> {
    let inside = |path: &String| format!("{path}/any");
    let asked: Vec<_> = paths.iter().flat_map(|path| [path.clone(), inside(path)]).collect();
    let ignored = BTreeSet::from_iter(repo.ignored_among(asked.iter().map(String::as_str))?);
    let root = repo.root()?;
    let is_file = |path: &str| git::on_disk(root, path).is_file();
    Ok(paths.into_iter().partition(|path| {
        ignored.contains(path) || (ignored.contains(&inside(path)) && !is_file(path))
    }))
}

/// Adds the outermost paths at or below `path` that `head` lacks.
fn find_uncommitted(repo: &Repo, head: Oid, path: String, found: &mut Vec<String>) -> Result<()> {
    let is_folder = git::on_disk(repo.root()?, &path).symlink_metadata().ok().map(|it| it.is_dir());
    let committed = repo.entry(head, &path)?.filter(|entry| {
        is_folder.is_none_or(|is_folder| is_folder == (entry.is_tree() || entry.is_submodule()))
    });
    match committed {
        None if is_folder.is_some() || EXPECTED.contains(&&*path) => found.push(path),
        Some(entry) if entry.is_tree() && is_folder.is_some() => {
            for child in repo.children_on_disk(&path)? {
                find_uncommitted(repo, head, child, found)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// An exclude file with a line added for each of `paths`.
fn with_patterns(file: &[u8], paths: &[String]) -> Vec<u8> {
    if paths.is_empty() {
        return file.to_vec();
    }
    let escape = |character| match character {
        '\\' | '*' | '?' | '[' | ' ' => format!("\\{character}"),
        '\n' | '\r' => "?".into(),
        _ => character.into(),
    };
    let pattern = |path: &String| format!("/{}\n", path.chars().map(escape).collect::<String>());
    let lines: String = paths.iter().map(pattern).collect();
    [file, b"\n", HEADING.as_bytes(), &git::encode(&lines)].concat()
}
