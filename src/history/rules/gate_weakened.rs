//! `gate-weakened`: a gate's script emptied, errors or coverage ignored, a threshold lowered.

use serde::{Deserialize, Serialize};

use super::finding::restore_command;
use super::{Finding, ResolvedWhen, Rule};
use crate::git::{self, Change, Oid, Repo};
use crate::history::state::Step;
use crate::parse::code::gates;
use crate::parse::code::gates::Weakening;
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::text;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GateWeakened;

/// A file that was weakened, and its version before that.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slack {
    path: String,
    firm: Option<Oid>,
    found: Vec<Weakening>,
}

impl Rule for GateWeakened {
    const KIND: Kind = Kind::GateWeakened;
    const SPARES_RESTORING: bool = true;

    fn judge(&mut self, step: &Step) -> Result<Vec<Finding>> {
        let mut slack = Vec::new();
        // A project's first commit has no gate to weaken.
        if step.before.commit.is_some() && step.stamp.reverts.is_empty() {
            for change in step.code() {
                slack.extend(slackened(step, change)?);
            }
        }
        if slack.is_empty() {
            return Ok(Vec::new());
        }
        let said = slack.iter().flat_map(|file| {
            let say = |it: &Weakening| text::line(&format!("{}: {}", file.path, it.what), 240);
            file.found.iter().map(say)
        });
        let message = format!("a gate became easier to pass: {}", text::list(said, 3));
        let paths: Vec<_> = slack.iter().map(|file| file.path.clone()).collect();
        let restore = restore_command(step.before.commit, &paths);
        let advice = match step.is_staged() {
            true => {
                format!("mend what the gate complains of instead; to drop the change: {restore}")
            }
            false => format!(
                "undo those lines unless they were meant; to see them: git show {} -- {}",
                git::short(step.commit.id),
                text::shell_words(&paths, 20)
            ),
        };
        let finding = Finding::new(Self::KIND, Level::Warning, step, message).files(paths);
        Ok(vec![
            finding.stories(&step.stories).advice(advice).until(ResolvedWhen::GatesFirm(slack)),
        ])
    }
}

fn slackened(step: &Step, change: &Change) -> Result<Option<Slack>> {
    let path = &change.path;
    let is_edit = change.old.is_some() && change.new.is_some();
    if !(gates::may_configure_gates(path) || (is_edit && gates::may_hold_markers(path))) {
        return Ok(None);
    }
    // The other half of a move: the same content, or else the same name in another folder.
    let name = |change: &'_ Change| text::last_name(&change.path).to_owned();
    let twin = step.changes.iter().filter(|_| !is_edit).find(|other| {
        (other.old.is_none(), other.new.is_none()) == (change.new.is_none(), change.old.is_none())
            && (other.old.or(other.new) == change.old.or(change.new) || name(other) == name(change))
    });
    if twin.is_some() && change.new.is_none() {
        return Ok(None);
    }
    let firm = twin.unwrap_or(change).old_blob();
    let mut found = weakenings(step.repo, path, firm, change.new_blob())?;
    if !found.is_empty() {
        for side in step.side_blobs(path)? {
            let also = weakenings(step.repo, path, side, change.new_blob())?;
            found.retain(|it| also.iter().any(|other| is_same(it, other)));
        }
    }
    Ok((!found.is_empty()).then(|| Slack { path: path.clone(), firm, found }))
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
pub(super) fn are_firm(slack: &[Slack], repo: &Repo, tree: Oid) -> Result<bool> {
    for file in slack {
        let now = weakenings(repo, &file.path, file.firm, repo.file_id(tree, &file.path)?)?;
        if now.iter().any(|it| file.found.iter().any(|found| is_same(it, found))) {
            return Ok(false);
        }
    }
    Ok(true)
}
