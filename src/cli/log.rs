use super::Session;
use super::selection::Selection;
use crate::error::{Error, Exit, Result};
use crate::history::{Chronicle, Round};
use crate::{report, text};

/// List the loop's iterations, newest first
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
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
        let reading = self.selection.open(session, &repo)?;
        let chronicle = reading.history.chronicle(reading.tip)?;
        let mut rounds = chronicle.rounds();
        if let Some(id) = &self.story {
            let branch = repo.branch()?.filter(|_| reading.at_head);
            keep_story(&mut rounds, &chronicle, branch.as_deref(), id)?;
        }
        rounds.reverse();
        rounds.truncate(self.limit.unwrap_or(usize::MAX));
        if self.json {
            session.show_json(&report::log::Fields::new(&rounds))?;
        } else {
            session.show(&report::log::page(&rounds));
        }
        Ok(Exit::Fine)
    }
}

/// An id means today's story, not an earlier sprint's of the same id. One that today's plan lacks
/// is looked for in the commits.
fn keep_story(
    rounds: &mut Vec<Round>,
    chronicle: &Chronicle,
    branch: Option<&str>,
    id: &str,
) -> Result<()> {
    let track = chronicle.standing.state.plan(branch);
    if let Some(key) = track.and_then(|track| Some(track.records[track.plan.position(id)?].key)) {
        rounds.retain(|round| round.entries.iter().any(|entry| entry.story_keys.contains(&key)));
        return Ok(());
    }
    rounds.retain(|round| round.stories().contains(&id) || round.done().contains(&id));
    match track {
        _ if !rounds.is_empty() => Ok(()),
        Some(track) => track.plan.find(id).map(drop),
        None => Err(Error::invalid(format!(
            "there is no plan, and no commit names a story {}",
            text::line(id, 80)
        ))
        .hint("name the plan: ralph-git log --plan PATH")),
    }
}
