//! Which files a job reads. The hooks, `run`, replay and bisect all ask here.

use globset::Glob;

use super::Job;
use crate::git::{Digest, Oid, Repo};
use crate::history::state::Bookkeeping;
use crate::parse::config::Globs;
use crate::util::error::Result;
use crate::util::text;

/// How many of the files that a check names, directly or through each other, are searched.
const SCRIPTS_SEARCHED: usize = 16;

/// Programs that take their commands from a file which the command line does not name.
const TASK_FILES: &[(&str, &str)] =
    &[("npm pnpm yarn bun", "package.json"), ("make", "Makefile"), ("just", "justfile")];

impl Job {
    /// The bookkeeping that this job is taken not to read, in `tree`.
    ///
    /// A gate reads none of it. A check may be about a note, so it reads all except the plan and
    /// the log, and those too if it or one of its scripts names them.
    pub fn unread(&self, repo: &Repo, tree: Oid, bookkeeping: &Bookkeeping) -> Result<Bookkeeping> {
        if !self.is_check() {
            return Ok(bookkeeping.clone());
        }
        let texts = with_scripts(repo, tree, &self.gate.run)?;
        Ok(bookkeeping.plans_and_logs(|path| {
            let is_named = texts.iter().any(|text| text.contains(text::last_name(path)));
            !is_named && !words(&self.gate.run).any(|word| covers(word, path))
        }))
    }

    /// Whether the gate's `inputs` include `path`.
    pub fn has_input(&self, path: &str) -> bool {
        self.gate.inputs.as_ref().is_none_or(|inputs| inputs.matches(path))
    }
}

/// `command`, and the text of each file in `tree` that it names or that those files name.
fn with_scripts(repo: &Repo, tree: Oid, command: &str) -> Result<Vec<String>> {
    let (mut texts, mut seen, mut searched) = (vec![command.to_owned()], Vec::new(), 0);
    while let Some(text) = texts.get(searched).cloned() {
        searched += 1;
        for word in words(&text) {
            let task_file = TASK_FILES.iter().find(|file| text::is_among(word, file.0));
            let path = task_file.map_or(word.trim_start_matches("./"), |file| file.1);
            if seen.len() < SCRIPTS_SEARCHED
                && let Some(blob) = repo.file_id(tree, path)?.filter(|blob| !seen.contains(blob))
            {
                seen.push(blob);
                texts.extend(repo.text(Some(blob))?);
            }
        }
    }
    Ok(texts)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let ends_word = |c: char| c.is_whitespace() || "\"'`;&|()<>=,:".contains(c);
    text.split(ends_word).filter(|word| !word.is_empty())
}

/// Whether a command's argument is a folder above `path`, or a pattern that matches it.
fn covers(word: &str, path: &str) -> bool {
    let word = word.trim_start_matches("./").trim_end_matches('/');
    let matches = |glob: Glob| glob.compile_matcher().is_match(path);
    matches!(word, "" | ".")
        || path.strip_prefix(word).is_some_and(|rest| rest.starts_with('/'))
        || (word.contains(['*', '?']) && Glob::new(word).is_ok_and(matches))
}

/// A hash of the files in `tree` that are among `inputs` and not among `unread`.
pub fn fingerprint(
    repo: &Repo,
    tree: Oid,
    inputs: Option<&Globs>,
    unread: &Bookkeeping,
) -> Result<String> {
    let mut key = Digest::default();
    // Where all of a folder is read, its tree id stands for its files. That keeps large trees cheap.
    let mut folders = vec![(String::new(), tree)];
    while let Some((folder, tree)) = folders.pop() {
        for (name, entry) in repo.entries(tree)? {
            let mut path = folder.clone() + &name;
            if entry.is_tree() {
                path.push('/');
                if unread.may_split(&path) || inputs.is_some_and(|inputs| inputs.may_split(&path)) {
                    folders.push((path, entry.id));
                    continue;
                }
                path.push_str("any");
            }
            let is_input = |inputs: &Globs| match entry.is_tree() || entry.is_file() {
                true => inputs.matches(&path),
                false => inputs.may_reach_into(&path),
            };
            if inputs.is_none_or(is_input) && !unread.contains(&path) {
                key.add(&path).add(entry.mode().to_le_bytes()).add(entry.id.as_slice());
            }
        }
    }
    Ok(key.hex())
}
