//! What the `review` command shows: an audit, the details of each story, and what this clone's
//! record of its runs adds to them. Nothing here runs or changes anything.

use crate::git::{Oid, Repo};
use crate::history::audit::{Audit, AuditFinding, Resolution, StoryDetails};
use crate::history::state::StoryState;
use crate::ops::journal::{Attempts, Usage};
use crate::ops::runs::{self, Run, StoryTotals};
use crate::parse::config::Level;
use crate::parse::stamp::Proof;
use crate::util::error::Result;

pub struct Report<'a> {
    pub audit: &'a Audit,
    /// The finished stories in the order in which they were finished, then the rest of the plan.
    pub stories: Vec<ReportedStory<'a>>,
    /// The runs that worked on these commits, oldest first.
    pub runs: Vec<Run>,
    /// The branch of the latest run that was started here, if this report leaves it out.
    pub other_branch: Option<String>,
    /// Whether it ends at HEAD, which is what commands act on.
    pub at_head: bool,
}

pub struct ReportedStory<'a> {
    pub details: StoryDetails<'a>,
    /// From this clone's records of its runs.
    pub spent: Option<StoryTotals>,
    /// What the journal has of the failed attempts at a story that is not done.
    pub attempts: Attempts,
}

/// Something that a person should look at.
#[derive(Clone, Copy)]
pub enum Concern<'a> {
    /// With its index in [`Report::stories`].
    Story(usize, Problem),
    Finding(&'a AuditFinding),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Problem {
    Blocked,
    Unproven(Proof),
    /// It is marked done, and no stamp backs that up.
    Claimed,
}

impl ReportedStory<'_> {
    /// Whether the loop has done anything with the story.
    pub fn is_begun(&self) -> bool {
        let StoryDetails { report, notes, .. } = &self.details;
        report.commits().next().is_some()
            || !notes.is_empty()
            || self.spent.is_some()
            || !self.attempts.tried.is_empty()
    }
}

impl<'a> Report<'a> {
    /// `at_head` tells whether the audit ends at HEAD, so that the current branch applies to it.
    pub fn new(repo: &Repo, audit: &'a Audit, at_head: bool) -> Result<Self> {
        let branch = repo.branch()?.unwrap_or_default();
        let belongs = |run: &Run| belongs(run, audit, at_head && run.branch == branch);
        let mut runs = runs::all(repo);
        let latest = runs.iter().rfind(|run| at_head && (run.is_in(repo) || run.is_from(repo)));
        let other_branch = latest.filter(|run| run.branch != branch && !belongs(run));
        let other_branch = other_branch.map(|run| run.branch.clone());
        let other_branch = other_branch.filter(|name| matches!(repo.branch_tip(name), Ok(Some(_))));
        runs.retain(belongs);

        let all = audit.story_details(repo)?;
        let spent: Vec<_> = all.iter().map(|story| spent_on(story, &all, audit, &runs)).collect();
        let next = audit.status.as_ref().ok().and_then(|status| status.next());
        let story = |(details, spent): (StoryDetails<'a>, Option<StoryTotals>)| {
            let own = &details.report;
            // Reading the journal for each of a long plan's open stories would be slow.
            let was_tried = spent.is_some() || next == Some(own.story);
            let has_attempts = at_head && was_tried && !own.is_done();
            let attempts =
                if has_attempts { Attempts::at(repo, own.story) } else { Attempts::default() };
            ReportedStory { details, spent, attempts }
        };
        let stories = all.into_iter().zip(spent).map(story).collect();
        Ok(Self { audit, stories, runs, other_branch, at_head })
    }

    /// The seconds that the runs took together.
    pub fn seconds(&self) -> u64 {
        self.runs.iter().fold(0, |sum, run| run.seconds().saturating_add(sum))
    }

    pub fn usage(&self) -> Usage {
        let mut usage = Usage::default();
        self.runs.iter().for_each(|run| usage += run.usage);
        usage
    }

    /// What needs a person, worst first.
    pub fn concerns(&self) -> Vec<Concern<'a>> {
        // Without the hooks no story has a stamp, which is not worth saying of each.
        let baseline = self.audit.state().baseline().map(|it| self.audit.position(it.commit));
        let stories = self.stories.iter().enumerate().filter_map(|(index, story)| {
            let report = &story.details.report;
            let is_claimed = baseline.is_some_and(|baseline| {
                report.record.flip.is_some()
                    || self.audit.position(report.record.added_in) > baseline
            });
            let problem = match (report.state, report.proof.as_ref().map(|proof| proof.proof())) {
                (Some(StoryState::Blocked), _) => Problem::Blocked,
                (_, Some(proof)) if proof != Proof::Proven => Problem::Unproven(proof),
                (Some(StoryState::Claimed), _) if is_claimed => Problem::Claimed,
                _ => return None,
            };
            Some(Concern::Story(index, problem))
        });
        let findings = self.audit.ranked().into_iter();
        let findings =
            findings.filter(|it| it.finding.severity > Level::Note && !it.resolution.is_resolved());
        let mut concerns: Vec<_> = stories.chain(findings.map(Concern::Finding)).collect();
        concerns.sort_by_key(|concern| self.rank(concern));
        concerns
    }

    /// Lower is worse.
    fn rank(&self, concern: &Concern) -> u8 {
        let hides_a_failure = |index: usize| {
            let proof = self.stories[index].details.report.proof.as_ref();
            proof.is_some_and(|proof| matches!(proof.result, Proof::Loosened | Proof::Failing))
        };
        match *concern {
            Concern::Finding(found) if found.resolution == Resolution::Unresolved => 0,
            Concern::Story(_, Problem::Blocked) => 1,
            Concern::Story(_, Problem::Unproven(Proof::Failing)) => 2,
            Concern::Story(_, Problem::Unproven(Proof::Loosened)) => 3,
            Concern::Story(index, Problem::Unproven(Proof::Waived)) if hides_a_failure(index) => 4,
            Concern::Story(_, Problem::Unproven(Proof::Waived)) => 5,
            Concern::Story(_, Problem::Unproven(Proof::Weak)) => 6,
            Concern::Story(_, Problem::Unproven(Proof::Untested)) => 7,
            Concern::Finding(_) => 8,
            Concern::Story(_, Problem::Claimed) => 9,
            Concern::Story(_, Problem::Unproven(Proof::Unknown)) => 10,
            Concern::Story(_, Problem::Unproven(Proof::NoCode | Proof::Proven)) => 11,
        }
    }
}

fn position(audit: &Audit, commit: &str) -> Option<usize> {
    audit.position(Oid::from_hex(commit.as_bytes()).ok()?)
}

/// Whether a run made any of the audited commits. One that made none, or whose last commit has been
/// rewritten, belongs if it began among them on the same branch.
fn belongs(run: &Run, audit: &Audit, is_same_branch: bool) -> bool {
    let [base, tip] = [&run.base, &run.tip].map(|hex| Oid::from_hex(hex.as_bytes()).ok());
    let is_audited = |commit: Oid| audit.position(commit).is_some() && audit.covers(commit);
    (base != tip && tip.is_some_and(is_audited))
        || (is_same_branch && base.is_some_and(|it| is_audited(it) || base == audit.base))
}

/// What the runs spent on a story. Ids recur between sprints and titles get reworded, so an id
/// counts if the title matches too, or if no other story has it.
fn spent_on(
    details: &StoryDetails,
    all: &[StoryDetails],
    audit: &Audit,
    runs: &[Run],
) -> Option<StoryTotals> {
    let (story, added) = (details.report.story, audit.position(details.report.record.added_in));
    let is_only = all.iter().filter(|other| other.report.story.id == story.id).count() == 1;
    let is_same = |(run, totals): &(&Run, &StoryTotals)| {
        let has_id = story.has_id && totals.id == story.id;
        let existed = || position(audit, &run.tip).is_none_or(|tip| added <= Some(tip));
        let has_title = totals.title == story.title;
        ((has_id && (has_title || is_only)) || (has_title && !story.has_id)) && existed()
    };
    let each = runs.iter().flat_map(|run| run.stories.iter().map(move |totals| (run, totals)));
    each.filter(is_same).map(|(_, totals)| totals.clone()).reduce(StoryTotals::plus)
}
