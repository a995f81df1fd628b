//! `gate-weakened`: a script or a setting was changed so that a gate is easier to pass.

use serde::{Deserialize, Serialize};

use super::finding::restore_command;
use super::support::lines::Lines;
use super::{Finding, ResolvedWhen, Rule};
use crate::git::{self, Change, Oid, Repo};
use crate::history::state::Step;
use crate::parse::code::gates::Weakening;
use crate::parse::code::tests::{self, is_test_file};
use crate::parse::code::{gates, syntax};
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::text;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GateWeakened {
    /// Whether a comment has left code out of coverage before.
    has_seen_marker: bool,
}

/// A file that was weakened, and its version before that.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WeakenedFile {
    path: String,
    original: Option<Oid>,
    found: Vec<Weakening>,
}

impl Rule for GateWeakened {
    const KIND: Kind = Kind::GateWeakened;
    const ALLOWS_RESTORING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let mut weakened = Vec::new();
        // A project's first commit has no gate to weaken.
        if step.before.commit.is_some() && step.stamp.reverts.is_empty() {
            for change in step.code() {
                weakened.extend(weakened_file(step, change)?);
            }
        }
        if weakened.is_empty() {
            return Ok(Vec::new());
        }
        let descriptions = weakened.iter().flat_map(|file| {
            let describe = |it: &Weakening| text::line(&format!("{}: {}", file.path, it.what), 240);
            file.found.iter().map(describe)
        });
        let message = format!("a gate became easier to pass: {}", text::list(descriptions, 3));
        let paths: Vec<_> = weakened.iter().map(|file| file.path.clone()).collect();
        let restore = restore_command(step.before.commit, &paths);
        let advice = match step.is_staged() {
            true => {
                format!("fix what the gate reports instead; to drop the change: {restore}")
            }
            false => format!(
                "undo those lines unless they were meant; to see them: git show {} -- {}",
                git::short(step.commit.id),
                text::shell_words(&paths, 20)
            ),
        };
        // A project that demands full coverage marks what cannot be reached, commit after commit.
        let are_markers =
            weakened.iter().flat_map(|file| &file.found).all(gates::is_coverage_marker);
        let is_habit = are_markers && std::mem::replace(&mut self.has_seen_marker, true);
        let level = if is_habit && !step.in_loop() { Level::Note } else { Level::Warning };
        let finding = Finding::new(Self::KIND, level, step, message).files(paths);
        Ok(vec![
            finding
                .stories(&step.stories)
                .advice(advice)
                .until(ResolvedWhen::WeakeningsUndone(weakened)),
        ])
    }
}

/// How this change weakens a gate, leaving out what a merge's other parents had already done.
fn weakened_file(step: &Step, change: &Change) -> Result<Option<WeakenedFile>> {
    let path = &change.path;
    let is_edit = change.old.is_some() && change.new.is_some();
    if !(gates::may_configure_gates(path) || (is_edit && gates::may_hold_markers(path))) {
        return Ok(None);
    }
    // If the file moved, find the other half of the move: it has the same content or name.
    let name = |change: &'_ Change| text::last_name(&change.path).to_owned();
    let other_half = step.changes.iter().filter(|_| !is_edit).find(|other| {
        (other.old.is_none(), other.new.is_none()) == (change.new.is_none(), change.old.is_none())
            && (other.old.or(other.new) == change.old.or(change.new) || name(other) == name(change))
    });
    if other_half.is_some() && change.new.is_none() {
        return Ok(None);
    }
    // Every package has a manifest, so a name alone does not show a move.
    let lines = |blob| Lines::read(step.repo, blob);
    let original = match other_half {
        Some(old) if lines(old.old_blob())?.is_mostly_in(&lines(change.new_blob())?) => {
            old.old_blob()
        }
        _ => change.old_blob(),
    };
    let mut found = weakenings(step.repo, path, original, change.new_blob())?;
    if found.is_empty() {
        return Ok(None);
    }
    let (mut left_out, mut has_tests) = (Vec::new(), false);
    let folder = path.trim_end_matches(text::last_name(path));
    for file in step.repo.diff(step.repo.empty_tree(), step.commit.tree)? {
        // A check may only have moved to another workflow, or tests to another configuration.
        if gates::may_configure_gates(&file.path) || gates::runs_on_push(&file.path) {
            let text = step.repo.text(file.new_blob())?.unwrap_or_default();
            found.retain(|it| !it.is_made_up_for_in(&file.path, &text));
            found.retain(|it| file.path == *path || !it.has_folders_in(&text));
        }
        has_tests |= file.path.starts_with(folder) && is_test_file(&file.path);
        if is_test_file(&file.path)
            && found.iter().any(|it| it.may_leave_out(&file.path))
            && !is_helper(step.repo, &file)?
        {
            left_out.push(file.path);
        }
    }
    // A package whose tests have moved to another has no more use for its script.
    let is_emptied = path.ends_with("/package.json") && !has_tests;
    found.retain(|it| !(is_emptied && it.what.starts_with("the test")));
    found.retain(|it| it.left_out.is_empty() || left_out.iter().any(|path| it.may_leave_out(path)));
    for side in step.side_blobs(path)? {
        let also = weakenings(step.repo, path, side, change.new_blob())?;
        found.retain(|it| also.iter().any(|other| is_same(it, other)));
    }
    Ok((!found.is_empty()).then(|| WeakenedFile { path: path.clone(), original, found }))
}

/// Whether a file among the tests is known to hold none itself.
fn is_helper(repo: &Repo, file: &Change) -> Result<bool> {
    let text = repo.text(file.new_blob())?.filter(|_| syntax::has_grammar(&file.path));
    Ok(text.is_some_and(|text| tests::scan(&file.path, &text).is_empty()))
}

fn weakenings(
    repo: &Repo,
    path: &str,
    old: Option<Oid>,
    new: Option<Oid>,
) -> Result<Vec<Weakening>> {
    let may_weaken =
        |new: &String| gates::may_configure_gates(path) || gates::has_markers(path, new);
    let Some(new) = repo.text(new)?.filter(may_weaken) else { return Ok(Vec::new()) };
    let Some(old) = repo.text(old)? else { return Ok(Vec::new()) };
    let mut found = gates::weakenings(path, &old, &new);
    found.extend(gates::new_markers(path, &old, &new));
    Ok(found)
}

/// A threshold that is lowered further, or only raised half way, is still the same weakening.
fn is_same(one: &Weakening, other: &Weakening) -> bool {
    one.what == other.what || (one.removed.is_some() && one.removed == other.removed)
}

/// Whether none of the weakenings is left in `tree`, whatever else has changed.
pub(super) fn are_undone(weakened: &[WeakenedFile], repo: &Repo, tree: Oid) -> Result<bool> {
    for file in weakened {
        let now = weakenings(repo, &file.path, file.original, repo.file_id(tree, &file.path)?)?;
        if now.iter().any(|it| file.found.iter().any(|found| is_same(it, found))) {
            return Ok(false);
        }
    }
    Ok(true)
}
