//! `sync`: brings flags, log and stamps in line with history, in one commit.

use chrono::Local;

use crate::commit::{Actor, Refusal, Scope};
use crate::error::{Error, Result};
use crate::git::{self, Oid};
use crate::history::History;
use crate::own::{self, Draft, Ledger, Made};
use crate::plan::{Edit, Flag, Syntax};
use crate::progress::{self, Entry};
use crate::stamp::Action;
use crate::text;
use crate::timeline::Bookkeeping;
use crate::verdict::Status;
use crate::verdict::drift::{self, Drift, FlagChange, WorkingPlan};

#[derive(Clone, Debug)]
pub struct Options {
    /// Why a person makes the result the baseline.
    pub accept: Option<String>,
    /// Write each finished story's commit beside it in a Markdown plan.
    pub annotate: bool,
    pub trusts_receipts: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { accept: None, annotate: false, trusts_receipts: true }
    }
}

#[derive(Default)]
pub struct Synced {
    pub made: Option<Made>,
    /// What the commit did, a line each.
    pub deeds: Vec<String>,
    /// Why something was left uncommitted.
    pub refusals: Vec<Refusal>,
}

/// HEAD's status, for a command that needs a baseline.
pub fn governed_status(history: &History) -> Result<(Oid, Status)> {
    let head = own::require_calm(history.repo)?;
    let status = Status::new(history, history.standing(Some(head))?, true)?;
    status.state().baseline().ok_or_else(own::unconfigured)?;
    Ok((head, status))
}

pub fn sync(history: &History, actor: &Actor, options: &Options) -> Result<Synced> {
    if options.accept.is_some() && actor.in_loop() {
        return Err(Error::refused("a loop cannot accept its own changes")
            .hint("a person must run this from their own terminal; say what is needed: ralph-git note 'what is needed'"));
    }
    let actor = &match &options.accept {
        Some(why) => Actor { overrides: Some(why.clone()), ..actor.clone() },
        None => Actor { is_distrusted: true, ..actor.clone() },
    };
    let (head, status) = governed_status(history)?;
    let mut flags = status.working.flags.clone();
    let mut synced = Synced { refusals: unreadable_flags(&status), ..Synced::default() };
    if options.accept.is_none() {
        synced.refusals.extend(withhold_flips_ahead_of_work(history, &status, &mut flags)?);
    }
    loop {
        let mut agenda = Agenda {
            history,
            status: &status,
            ledger: Ledger::default(),
            deeds: Vec::new(),
            seals: false,
        };
        agenda.mend_history()?;
        agenda.take_flags(&flags);
        if options.annotate {
            agenda.annotate()?;
        }
        // Lines about a story that was just refused are no reason for a commit.
        if synced.refusals.is_empty() || !agenda.deeds.is_empty() {
            agenda.take_log();
        }
        agenda
            .deeds
            .extend(options.accept.iter().map(|why| format!("accepted all up to here: {why}")));
        if agenda.deeds.is_empty() {
            return Ok(synced);
        }
        let deeds = agenda.deeds.clone();
        let draft = Draft { trusts_receipts: options.trusts_receipts, ..agenda.into_draft(head)? };
        let refusal = match draft.commit(history, actor)? {
            Ok(made) => return Ok(Synced { made: Some(made), deeds, ..synced }),
            Err(refusal) => refusal,
        };
        // Try again without the flags to blame, so that one bad flag does not hold up the rest.
        let before = flags.len();
        flags.retain(|change| !refusal.stories.contains(&status.stories()[change.index].id));
        synced.refusals.push(refusal);
        if flags.len() == before {
            return Ok(synced);
        }
    }
}

/// What the working plan holds that `sync` cannot commit, and must not pass over in silence.
fn unreadable_flags(status: &Status) -> Vec<Refusal> {
    let WorkingPlan { fault, cancelled, .. } = &status.working;
    let broken = fault.iter().map(|fault| Refusal {
        hints: Error::from(fault.clone()).hints,
        ..Refusal::new(format!("the plan in the working tree does not parse: {fault}"))
    });
    let cut = (!cancelled.is_empty()).then(|| Refusal {
        hints: vec![format!("only a person may commit that; to set it aside instead: ralph-git story block {} -m 'why'", text::shell_words(cancelled, 20))],
        stories: cancelled.clone(),
        ..Refusal::new(format!("story {} is cancelled in the working tree", text::line(&text::list(cancelled, 8), 400)))
    });
    broken.chain(cut).collect()
}

/// Where an agent's commit was refused, or it stopped before committing, the flag is set and the
/// work is still in the working tree. Committing the flag alone would have the loop move on.
fn withhold_flips_ahead_of_work(
    history: &History,
    status: &Status,
    flags: &mut Vec<FlagChange>,
) -> Result<Option<Refusal>> {
    let (repo, state) = (history.repo, status.state());
    let Some(track) = &status.plan else { return Ok(None) };
    let is_bare = |change: &FlagChange| {
        let (story, record) = track.story(change.index);
        change.flag == Flag::Done && !state.is_backed(story, record) && !state.has_loose_work()
    };
    if !flags.iter().any(is_bare) {
        return Ok(None);
    }
    let bookkeeping = Bookkeeping::new(&status.config, &[state]);
    let mut files = repo.uncommitted()?;
    files.retain(|path| !bookkeeping.contains(path) && !crate::gate::is_output_log(path));
    if files.is_empty() {
        return Ok(None);
    }
    let stories: Vec<_> = flags
        .extract_if(.., |change| is_bare(change))
        .map(|change| track.story(change.index).0.id.clone())
        .collect();
    let headline = format!(
        "story {} is marked done, but no commit holds its work, and there are uncommitted changes to {}",
        text::list(&stories, 8),
        text::list(&files, 5)
    );
    let subject = text::shell_word(&format!("feat: {}", stories[0]));
    let hints = vec![
        format!("commit the work with its flag: git add -A && git commit -m {subject}"),
        format!("or clear the flag: ralph-git story reopen {}", text::shell_words(&stories, 20)),
    ];
    Ok(Some(Refusal { hints, stories, ..Refusal::new(text::line(&headline, 600)) }))
}

/// What one commit is to do.
struct Agenda<'a> {
    history: &'a History<'a>,
    status: &'a Status,
    ledger: Ledger,
    deeds: Vec<String>,
    seals: bool,
}

impl Agenda<'_> {
    fn mend_history(&mut self) -> Result<()> {
        let state = self.status.state();
        for drift in &self.status.drift {
            let (plan, index, id) = match drift {
                Drift::Unsealed { since } => {
                    self.seals = true;
                    self.deeds.push(format!("sealed the work from {} on", git::short(*since)));
                    continue;
                }
                Drift::Unlogged { plan, index, id } | Drift::Undone { plan, index, id } => {
                    (plan, *index, id)
                }
                Drift::UncommittedFlags { .. } | Drift::UncommittedLog { .. } => continue,
            };
            let Some(track) = state.plans.get(plan) else { continue };
            let (story, log) = (track.story(index).0, state.log(Some(plan)));
            let entry = if matches!(drift, Drift::Undone { .. }) {
                self.ledger.edit(track, Edit::Reopen(index));
                self.deeds.push(format!("reopened story {id}, whose work was undone"));
                Entry {
                    lines: vec!["All of its work was undone.".into()],
                    ..Entry::reopened(story, Local::now())
                }
            } else if let Some((path, blob)) = log
                && progress::has_entry(
                    &drift::uncommitted_lines(self.history.repo, path, blob)?,
                    story,
                )
            {
                continue;
            } else {
                self.deeds.push(format!("logged story {id}"));
                Entry::done(story, Local::now())
            };
            if let Some((path, _)) = log {
                self.ledger.log(path, entry);
            }
        }
        Ok(())
    }

    fn take_flags(&mut self, flags: &[FlagChange]) {
        for (track, change) in self
            .status
            .plan
            .iter()
            .flat_map(|track| flags.iter().map(move |change| (track, change)))
        {
            let (edit, word) = match change.flag {
                Flag::Done => (Edit::Done(change.index), "done"),
                Flag::Blocked => {
                    (Edit::Block(change.index, change.why.clone().unwrap_or_default()), "blocked")
                }
                Flag::Open | Flag::Cancelled => (Edit::Reopen(change.index), "open"),
            };
            self.ledger.edit(track, edit);
            self.deeds
                .push(format!("committed story {} as {word}", track.story(change.index).0.id));
        }
    }

    fn take_log(&mut self) {
        for drift in &self.status.drift {
            if let Drift::UncommittedLog { path } = drift {
                self.ledger.adopt_log(path);
                self.deeds.push(format!("committed the new lines of {path}"));
            }
        }
    }

    fn annotate(&mut self) -> Result<()> {
        let (repo, state) = (self.history.repo, self.status.state());
        let Some(track) =
            self.status.plan.as_ref().filter(|track| track.plan.syntax == Syntax::Markdown)
        else {
            return Err(Error::invalid(
                "--annotate is for a Markdown plan, and there is none here",
            )
            .hint("see each story's commit instead: ralph-git status"));
        };
        let tree = repo.tree_of(state.commit)?;
        let plain = self.ledger.apply_to_tree(repo, tree)?;
        let Some(edited) = repo.file(plain, &track.path)? else { return Ok(()) };
        let flags = crate::plan::parse(&track.path, &edited)?.stories;
        for (index, (_, record)) in
            track.stories().enumerate().filter(|(index, _)| flags[*index].flag == Flag::Done)
        {
            // The commit worth finding is the one with the code.
            let commit = state
                .work(record)
                .find(|&work| Some(work) == record.flip)
                .or(state.work(record).last())
                .or(record.flip);
            if let Some(commit) = commit {
                self.ledger.edit(track, Edit::Annotate(index, git::short(commit)));
            }
        }
        if self.ledger.apply_to_tree(repo, tree)? != plain {
            self.deeds.push("wrote each finished story's commit beside it".into());
        }
        Ok(())
    }

    fn into_draft(self, head: Oid) -> Result<Draft> {
        let subject = match self.seals && self.ledger.is_empty() {
            true => "chore: seal unstamped work",
            false => "chore: bring the plan, log and stamps in line with history",
        };
        let deeds: String =
            self.deeds.iter().map(|deed| format!("- {}\n", text::line(deed, 200))).collect();
        let draft = Draft::new(
            Action::Sync,
            head,
            self.history.repo.tree_of(Some(head))?,
            format!("{subject}\n\n{deeds}"),
        );
        Ok(Draft {
            ledger: self.ledger,
            scope: if self.seals { Scope::Forced } else { Scope::Due },
            ..draft
        })
    }
}
