//! The output of `bisect`.

use serde::Serialize;

use super::{Page, Tone};
use crate::git;
use crate::util::text;
use crate::verify::bisect::{Answer, Bisection};

const OUTPUT_BUDGET: usize = 4_000;

#[derive(Serialize)]
pub struct Fields {
    result: &'static str,
    commit: Option<String>,
    runs: usize,
    message: Option<String>,
    output: Option<String>,
}

impl Fields {
    pub fn new(Bisection { answer, runs, .. }: &Bisection) -> Self {
        let (result, commit, failure) = match answer {
            Answer::NotBroken => ("not-broken", None, None),
            Answer::NeverPassed { failure, .. } => ("never-passed", None, Some(failure)),
            Answer::BrokenBy { commit, failure } => ("found", Some(commit.id), Some(failure)),
        };
        Self {
            result,
            commit: commit.map(|commit| commit.to_string()),
            runs: *runs,
            message: failure.map(|failure| failure.headline()),
            output: failure.map(|failure| failure.transcript(OUTPUT_BUDGET)),
        }
    }
}

pub fn page(Bisection { label, tip, runs, answer }: &Bisection) -> Page {
    let mut page = Page::default();
    let (tip, runs) = (git::short(*tip), text::count(*runs, "run"));
    match answer {
        Answer::NotBroken => page
            .toned(Tone::Good, "not broken: ")
            .line(&format!("{label} passes at the tip, {tip}")),
        Answer::NeverPassed { failure, hint } => page
            .toned(Tone::Bad, "never passed: ")
            .line(&format!("{label} fails at the tip and wherever else it was tried, in {runs}"))
            .line(&format!("at {tip} it {}", failure.ending()))
            .line(&failure.transcript(OUTPUT_BUDGET))
            .hint(hint),
        Answer::BrokenBy { commit, failure } => {
            let id = git::short(commit.id);
            let show = if commit.parents.len() > 1 { "git show -m" } else { "git show" };
            page.toned(Tone::Bad, "broken by: ")
                .line(&format!("{id} {}", text::line(commit.subject(), 200)))
                .line(&format!("{} there (the search took {runs})", failure.headline()))
                .line(&failure.transcript(OUTPUT_BUDGET))
                .hint(&format!("see what it changed: {show} {id}"))
        }
    };
    page
}
