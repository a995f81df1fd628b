//! What a run is doing right now, for `status` and for the live line of `run`.

use jiff::Timestamp;
use serde::Serialize;

use super::Page;
use super::units::duration;
use crate::git::Repo;
use crate::ops::runs::Run;
use crate::util::text;

#[derive(Serialize)]
pub struct Fields<'a> {
    branch: &'a str,
    worktree: &'a str,
    /// How many are finished.
    iterations: u32,
    story: Option<&'a str>,
    attempt: Option<u32>,
    waiting: Option<&'a str>,
    stopping: bool,
    seconds: u64,
    cost: Option<f64>,
    tokens: Option<u64>,
}

impl<'a> Fields<'a> {
    pub fn new(run: &'a Run) -> Self {
        let activity = run.activity.as_ref();
        let on_story = activity.filter(|activity| activity.story.is_some());
        Self {
            branch: &run.branch,
            worktree: &run.worktree,
            iterations: run.iterations,
            story: on_story.and_then(|activity| activity.story.as_deref()),
            attempt: on_story.map(|activity| activity.attempt),
            waiting: activity.and_then(|activity| activity.waiting.as_deref()),
            stopping: run.is_stopping,
            seconds: run.seconds(),
            cost: run.usage.cost,
            tokens: run.usage.tokens,
        }
    }
}

/// The lines that `status` begins with.
pub fn page(repo: &Repo, runs: &[Run]) -> Page {
    let mut page = Page::default();
    for run in runs {
        page.field("Run", &format!("alive{}: {}", place(repo, run), line(run)));
    }
    page
}

/// Where a run is, unless it is here.
pub fn place(repo: &Repo, run: &Run) -> String {
    match run.is_in(repo) {
        true => String::new(),
        false => text::inert(&format!(" on branch {} in {}", run.branch, run.worktree)).into(),
    }
}

/// "working on US-002 (attempt 2 of 5) for 3m 10s; 3 iterations, 1h 12m and $4.20 so far".
pub fn line(run: &Run) -> String {
    let now = Timestamp::now().as_second();
    let doing = match &run.activity {
        None if run.iterations == 0 => "starting".into(),
        None => "between iterations".into(),
        Some(activity) => match (&activity.waiting, &activity.story) {
            (Some(why), _) => {
                format!("waiting {} more, since {why}", time(activity.until.unwrap_or(now) - now))
            }
            (None, story) => {
                let mut words = "working".to_owned();
                words.extend(story.iter().map(|id| {
                    let cue = if id.contains(char::is_alphabetic) { "" } else { "story " };
                    format!(" on {cue}{}", text::line(id, 40))
                }));
                if story.is_some() && (2..=run.focus.max_attempts).contains(&activity.attempt) {
                    words +=
                        &format!(" (attempt {} of {})", activity.attempt, run.focus.max_attempts);
                }
                format!("{words} for {}", time(now - activity.since))
            }
        },
    };
    let tokens = run.usage.tokens.map(|tokens| format!(" and {tokens} tokens"));
    let cost = run.usage.cost.map(|cost| format!(" and ${cost:.2}")).or(tokens).unwrap_or_default();
    let ending = if run.is_stopping { "; stops after this iteration" } else { "" };
    let count = text::count(run.iterations as usize, "iteration");
    text::line(&format!("{doing}; {count}, {}{cost} so far{ending}", time(now - run.began)), 400)
}

fn time(seconds: i64) -> String {
    duration(seconds.try_into().unwrap_or(0))
}
