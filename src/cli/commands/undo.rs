//! The `undo` command.

use super::Session;
use crate::cli::output::change::RevertFields;
use crate::cli::output::{Page, change};
use crate::history::walk::History;
use crate::ops::commit::review::Actor;
use crate::ops::journal::Journal;
use crate::ops::revert;
use crate::util::error::{Exit, Result};

/// Undo the last change that ralph-git made
///
/// The undo is a new commit, and a second undo reverses it. Work that `run` rolled back returns to
/// the working tree, uncommitted.
#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let (repo, actor) = (session.repo()?, Actor::from_environment()?);
        let history = History::for_committing(&repo, session.console)?;
        if let Some(record) = revert::last_rollback(&repo)? {
            let restored = Journal::of(&repo).undo(&history, &record)?;
            let mut page = Page::default();
            page.line(&format!(
                "Restored the files of journal record {} into the working tree. \
                 Nothing was committed.",
                record.record.number
            ));
            change::files(&mut page, &restored.changes);
            page.hint("to reverse this: ralph-git undo");
            if !restored.changes.is_empty() {
                let files = restored.changes.into_iter().map(|change| change.path).collect();
                let fields = RevertFields { files, ..RevertFields::default() };
                return session.report(self.json, &fields, &page).map(|()| Exit::Fine);
            }
        }
        let (undone, new_commit) = revert::undo(&history, &actor)?;
        let changes = repo.diff(repo.tree_of(Some(new_commit.parent))?, new_commit.tree)?;
        let created = revert::commit(&history, &actor, new_commit)?;
        let mut page = Page::default();
        let fields = RevertFields {
            commit: Some(created.commit.to_string()),
            reverts: vec![undone.id.to_string()],
            files: changes.iter().map(|change| change.path.clone()).collect(),
            ..RevertFields::default()
        };
        let set_aside = revert::work_set_aside_by(&repo, &undone);
        page.line("Undid:").line(&revert::list(&[undone], 1));
        change::files(&mut page, &changes);
        change::committed(&mut page, &created);
        if let Some(record) = set_aside {
            page.hint(&format!(
                "to have the story's work again: ralph-git journal restore {record}"
            ));
        }
        session.report(self.json, &fields, &page).map(|()| Exit::Fine)
    }
}
