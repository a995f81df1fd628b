//! `tests-skipped`: a live test became a skip, or was silenced by a focus marker on another.

use serde::{Deserialize, Serialize};

use super::finding::restore_command;
use super::support::test_changes;
use super::support::test_changes::{MissingTests, Suite};
use super::{Finding, ResolvedWhen, Rule};
use crate::git;
use crate::history::state::Step;
use crate::parse::code::tests::{Test, TestState, newly_disabled};
use crate::parse::config::{Kind, Level};
use crate::util::error::Result;
use crate::util::text;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestsSkipped;

impl Rule for TestsSkipped {
    const KIND: Kind = Kind::TestsSkipped;
    const ALLOWS_RESTORING: bool = true;

    fn check(&mut self, step: &Step) -> Result<Vec<Finding>> {
        // Reverting the commit that fixed a test restores its skip, and must be allowed.
        if !step.stamp.reverts.is_empty() || test_changes::tallies(step)?.1.disabled == 0 {
            return Ok(Vec::new());
        }
        let suites = test_changes::suites(step)?;
        let mut disabled = Vec::new();
        for (path, test) in disabled_in(&suites) {
            if !is_disabled_in_other_parent(step, path, test)? {
                disabled.push((path, test));
            }
        }
        if disabled.is_empty() {
            return Ok(Vec::new());
        }
        let is_focus = disabled.iter().all(|(_, test)| test.state == TestState::Silenced);
        let (how, marker) = match is_focus {
            true => ("silenced by a focus marker", "the focus marker"),
            false => ("turned into a skip", "the skip"),
        };
        let message = format!(
            "{} {} {how}: {}",
            text::count(disabled.len(), "live test"),
            if disabled.len() == 1 { "was" } else { "were" },
            test_changes::cite(&disabled)
        );
        let paths = test_changes::paths(&disabled);
        let advice = if step.is_staged() {
            let id = step.stories.first().map_or("ID".into(), |id| text::shell_word(id));
            format!(
                "remove {marker} and make the tests pass; \
                 if you cannot, say why: ralph-git story block {id} -m 'why'"
            )
        } else if suites.iter().any(|it| it.change.old.is_none() && paths.contains(&it.change.path))
        {
            format!("remove {marker}; to see it: git show {}", git::short(step.commit.id))
        } else {
            let restore = restore_command(step.before.commit, &paths);
            format!("remove {marker}, or put the whole file back: {restore}")
        };
        let level = if step.in_loop() { Level::Error } else { Level::Warning };
        let finding = Finding::new(Self::KIND, level, step, message).files(paths).advice(advice);
        let resolved_when = ResolvedWhen::TestsRun(MissingTests::new(step, &disabled, 0));
        Ok(vec![finding.stories(&step.stories).until(resolved_when)])
    }
}

/// The newly disabled tests, including tests that also moved to another file.
fn disabled_in<'a>(suites: &'a [Suite]) -> Vec<(&'a str, &'a Test)> {
    let mut disabled = Vec::new();
    let (mut removed, mut added, mut places) = (Vec::new(), Vec::new(), Vec::new());
    for suite in suites {
        let path = suite.change.path.as_str();
        disabled.extend(newly_disabled(&suite.old, &suite.new).into_iter().map(|it| (path, it)));
        removed.extend(suite.removed().into_iter().cloned());
        for test in suite.added() {
            added.push(test.clone());
            places.push((path, test));
        }
    }
    for test in newly_disabled(&removed, &added) {
        disabled.extend(places.iter().find(|place| place.1 == test));
    }
    disabled
}

/// Whether a merge's other parent had already disabled the test.
fn is_disabled_in_other_parent(step: &Step, path: &str, test: &Test) -> Result<bool> {
    for blob in step.side_blobs(path)? {
        if step.timeline.tests(path, blob)?.iter().any(|it| it.name == test.name && !it.runs()) {
            return Ok(true);
        }
    }
    Ok(false)
}
