//! `large-step`: a commit changes very many lines.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::support::lines;
use super::{Finding, ResolvedWhen, Rule};
use crate::git::{self, Change};
use crate::history::state::Step;
use crate::parse::code;
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::text;

/// More than a person reads with care, and several times a usual story.
const LINES: usize = 2_000;
/// A low estimate of the bytes in a line: real code averages three times as many. Unless the rule
/// is configured, file sizes are compared first, so that an audit need not read every blob.
const MIN_BYTES_PER_LINE: u64 = 12;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LargeStep;

impl Rule for LargeStep {
    const KIND: Kind = Kind::LargeStep;
    const ALLOWS_RESTORING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        if step.commit.parents.len() != 1 || step.is_baseline || !step.reverts.is_empty() {
            return Ok(Vec::new());
        }
        let limit = step.config.threshold(Self::KIND, LINES);
        let changes: Vec<_> = step.code().filter(|it| !code::is_generated(&it.path)).collect();
        if !step.config.rules.contains_key(&Self::KIND)
            && change_in_size(step, &changes)? < limit as u64 * MIN_BYTES_PER_LINE
        {
            return Ok(Vec::new());
        }
        let lines = changed_lines(step, &changes)?;
        if lines <= limit {
            return Ok(Vec::new());
        }
        let files = text::count(changes.len(), "file");
        let message = format!("one commit changed {lines} lines in {files}, more than {limit}");
        let advice = match step.is_staged() {
            true => {
                "commit it in parts that each pass the gates; to unstage one: git reset -q -- FILE"
                    .into()
            }
            false => format!("see where: git show --stat {}", git::short(step.commit.id)),
        };
        let resolved_when =
            ResolvedWhen::Restored(changes.iter().map(|it| (it.path.clone(), it.old)).collect());
        let finding = Finding::new(Self::KIND, Level::Note, step, message).advice(advice);
        Ok(vec![
            finding
                .files(changes.iter().map(|it| &it.path))
                .stories(&step.stories)
                .until(resolved_when),
        ])
    }
}

fn change_in_size(step: &Step, changes: &[&Change]) -> Result<u64> {
    let size = |blob| step.repo.size(blob);
    changes.iter().map(|it| Ok(size(it.old_blob())?.abs_diff(size(it.new_blob())?))).sum()
}

/// Lines added and lines removed, but not those that only moved, within a file or between two.
fn changed_lines(step: &Step, changes: &[&Change]) -> Result<usize> {
    let mut balance = FxHashMap::<u64, isize>::default();
    for change in changes {
        let texts = (step.repo.text(change.old_blob())?, step.repo.text(change.new_blob())?);
        let (Some(old), Some(new)) = texts else { continue };
        for (text, sign) in [(old, -1), (new, 1)] {
            for line in lines::trimmed(&text) {
                *balance.entry(lines::hash(line)).or_default() += sign;
            }
        }
    }
    Ok(balance.values().map(|count| count.unsigned_abs()).sum())
}
