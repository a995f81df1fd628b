//! `sync`: brings flags, log and stamps in line with history, in one commit.

mod plan;
mod proofs;
mod withheld;

use plan::SyncPlan;
pub use proofs::are_due as are_proofs_due;

use crate::git::Oid;
use crate::history::status::drift::Drift;
use crate::history::walk::History;
use crate::ops::commit::create;
use crate::ops::commit::create::{Created, NewCommit};
use crate::ops::commit::review::{Actor, Refusal};
use crate::util::error::{Error, Exit, Result};
use crate::util::text;

#[derive(Clone, Debug)]
pub struct Options {
    /// Makes the result the baseline, for this reason. Only a person may do so.
    pub accept: Option<String>,
    /// Write each finished story's commit beside it in a Markdown plan.
    pub annotate: bool,
    pub trusts_cache: bool,
    /// The commits whose proofs are to be tried again.
    pub doubted: Vec<Oid>,
}

impl Default for Options {
    fn default() -> Self {
        Self { accept: None, annotate: false, trusts_cache: true, doubted: Vec::new() }
    }
}

#[derive(Default)]
pub struct Synced {
    pub created: Option<Created>,
    /// What the commit did, one line for each action.
    pub actions: Vec<String>,
    /// Why something was left uncommitted.
    pub refusals: Vec<Refusal>,
    pub reopened: Vec<Reopened>,
}

/// A story that was reopened because it was not proven, or because a gate turned it down.
#[derive(Clone)]
pub struct Reopened {
    pub id: String,
    /// Its line in [`Synced::actions`].
    pub action: String,
    pub why: Refusal,
}

pub fn sync(history: &History, actor: &Actor, options: &Options) -> Result<Synced> {
    if options.accept.is_some() && actor.in_loop() {
        return Err(Error::refused("a loop cannot accept its own changes").hint(
            "a person must run this from their own terminal; \
             say what is needed: ralph-git note 'what is needed'",
        ));
    }
    let actor = &match &options.accept {
        Some(why) => Actor { overrides: Some(why.clone()), ..actor.clone() },
        None => Actor { is_distrusted: true, ..actor.clone() },
    };
    let (head, status) = create::configured_status(history)?;
    let mut flags = status.working.flags.clone();
    let mut synced = Synced { refusals: withheld::edits(&status), ..Synced::default() };
    if options.accept.is_none() {
        synced.refusals.extend(withheld::flags(history.repo, &status, &mut flags)?);
    }
    let proofs = proofs::prove(history, &status, options)?;
    let mut turned_down: Vec<Refusal> = Vec::new();
    loop {
        let mut sync_plan = SyncPlan::new(history, &status);
        sync_plan.reopen_refused(&turned_down);
        sync_plan.include_proofs(&proofs);
        sync_plan.fix_history()?;
        sync_plan.include_flags(&flags);
        if options.annotate {
            sync_plan.annotate()?;
        }
        // Log lines about a story that was just refused are not worth a commit of their own.
        if synced.refusals.is_empty() || !sync_plan.actions.is_empty() {
            sync_plan.include_log();
        }
        sync_plan
            .actions
            .extend(options.accept.iter().map(|why| format!("accepted all up to here: {why}")));
        if sync_plan.actions.is_empty() {
            return Ok(synced);
        }
        let (actions, reopened) = (sync_plan.actions.clone(), sync_plan.reopened.clone());
        let new_commit =
            NewCommit { trusts_cache: options.trusts_cache, ..sync_plan.into_commit(head)? };
        let mut refusal = match new_commit.commit(history, actor)? {
            Ok(created) => {
                return Ok(Synced { created: Some(created), actions, reopened, ..synced });
            }
            Err(refusal) => refusal,
        };
        // The hooks would have refused to mark this story done, so try again with it reopened.
        let is_late = |drift: &Drift| match drift {
            Drift::GateDue { id, .. } => refusal.stories.contains(id),
            _ => false,
        };
        if refusal.is_from_done_gate
            && options.accept.is_none()
            && status.drift.iter().any(is_late)
            && turned_down.iter().all(|earlier| earlier.stories != refusal.stories)
        {
            refusal.hints.retain(|hint| !hint.contains("story reopen"));
            turned_down.push(refusal);
            continue;
        }
        // Try again without the refused flags, so that one bad flag does not block the rest.
        let before = flags.len();
        flags.retain(|change| !refusal.stories.contains(&status.stories()[change.index].id));
        synced.refusals.push(refusal);
        if flags.len() == before {
            return Ok(synced);
        }
    }
}

/// Like [`sync`], but returns an error as a refusal. The loop then goes on, and the next iteration
/// can fix the problem.
pub fn try_sync(history: &History, actor: &Actor, options: &Options) -> Result<Synced> {
    match sync(history, actor, options) {
        Err(error) if error.exit != Exit::Interrupted => {
            let headline = format!("sync could not run: {}", text::line(&error.message, 400));
            let refusal = Refusal { hints: error.hints, ..Refusal::new(headline) };
            Ok(Synced { refusals: vec![refusal], ..Synced::default() })
        }
        synced => synced,
    }
}
