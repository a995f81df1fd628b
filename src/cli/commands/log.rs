//! The `log` command.

use super::Session;
use super::selection::RangeSelection;
use crate::cli::output;
use crate::history::walk::{CommitLog, IterationCommits};
use crate::util::error::{Error, Exit, Result};
use crate::util::text;

/// List the loop's iterations, newest first
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: RangeSelection,
    /// Only the iterations that worked on this story, or finished it
    #[arg(long, value_name = "ID")]
    story: Option<String>,
    /// Only the newest N iterations
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let selected = self.selection.open(session, &repo)?;
        let commit_log = selected.history.commit_log(selected.tip)?;
        let excluded =
            selected.base.map(|base| repo.ancestry(base)).transpose()?.unwrap_or_default();
        let mut iterations = commit_log.iterations_without(&excluded);
        if let Some(id) = &self.story {
            keep_story(&mut iterations, &commit_log, selected.branch()?.as_deref(), id)?;
        }
        iterations.reverse();
        iterations.truncate(self.limit.unwrap_or(usize::MAX));
        if self.json {
            session.show_json(&output::log::Fields::new(&iterations))?;
        } else {
            session.show(&output::log::page(&commit_log, &iterations, &excluded));
        }
        Ok(Exit::Fine)
    }
}

/// Keeps the iterations that touched story `id` of the current plan, and not an earlier sprint's
/// story with the same id. If the plan has no such story, the id is looked for in the commits.
fn keep_story(
    iterations: &mut Vec<IterationCommits>,
    commit_log: &CommitLog,
    branch: Option<&str>,
    id: &str,
) -> Result<()> {
    let tracked = commit_log.summary.state.plan(branch);
    if let Some(key) =
        tracked.and_then(|tracked| Some(tracked.records[tracked.plan.position(id)?].key))
    {
        iterations.retain(|iteration| {
            iteration.entries.iter().any(|entry| entry.story_keys.contains(&key))
        });
        return Ok(());
    }
    iterations
        .retain(|iteration| iteration.stories().contains(&id) || iteration.done().contains(&id));
    match tracked {
        _ if !iterations.is_empty() => Ok(()),
        Some(tracked) => tracked.plan.find(id).map(drop),
        None => Err(Error::invalid(format!(
            "there is no plan, and no commit names a story {}",
            text::line(id, 80)
        ))
        .hint("name the plan: ralph-git log --plan PATH")),
    }
}
