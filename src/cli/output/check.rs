//! The output of `check`.

use serde::Serialize;

use super::proof::{self, ProofFields};
use super::{Page, Tone};
use crate::ops::check::Checked;
use crate::parse::stamp::Outcome;
use crate::util::text;
use crate::verify::job::{GateResult, Job};

/// Characters of gate output, shared among the failures shown. The rest of the message needs room
/// too.
const OUTPUT_BUDGET: usize = 4_200;
const FAILURES_SHOWN: usize = 3;
/// With more jobs than this, the checks that passed are counted and not listed.
const JOBS_SHOWN: usize = 12;

#[derive(Serialize)]
pub struct Fields<'a> {
    ok: bool,
    gates: Vec<JobFields<'a>>,
    /// The stories that are marked done in the working tree.
    stories: Vec<StoryFields<'a>>,
    /// Why the rules, or a story's proof, would refuse a commit of the whole working tree.
    objection: Option<&'a str>,
}

#[derive(Serialize)]
struct StoryFields<'a> {
    id: &'a str,
    #[serde(flatten)]
    proof: ProofFields,
}

#[derive(Serialize)]
struct JobFields<'a> {
    name: &'a str,
    result: Outcome,
    cached: bool,
    metric: Option<f64>,
    message: Option<String>,
    output: Option<String>,
}

impl<'a> Fields<'a> {
    pub fn new(checked @ Checked { runs, proofs, objection }: &'a Checked) -> Self {
        let gates = runs.all.iter().zip(runs.results().0).map(|((job, result), (_, outcome))| {
            let (pass, failure) = (
                result.iter().flatten().next(),
                result.as_ref().and_then(|result| result.as_ref().err()),
            );
            JobFields {
                name: job.name(),
                result: outcome,
                cached: pass.is_some_and(|pass| pass.elapsed.is_none()),
                metric: pass.and_then(|pass| pass.value),
                message: failure.map(|failure| failure.headline()),
                output: failure.map(|failure| failure.transcript(OUTPUT_BUDGET)),
            }
        });
        let stories = proofs.0.iter().map(|(id, result)| StoryFields {
            id,
            proof: ProofFields::new(Some(result.proof.clone())),
        });
        Self {
            ok: checked.is_ok(),
            stories: stories.collect(),
            gates: gates.collect(),
            objection: objection.as_ref().map(|refusal| &*refusal.headline),
        }
    }
}

pub fn page(Checked { runs, proofs, objection }: &Checked) -> Page {
    let mut page = Page::default();
    let is_listed = |(job, result): &&(Job, Option<GateResult>)| {
        runs.all.len() <= JOBS_SHOWN || job.story.is_none() || !matches!(result, Some(Ok(_)))
    };
    let listed: Vec<_> = runs.all.iter().filter(is_listed).take(2 * JOBS_SHOWN).collect();
    for (job, result) in &listed {
        let (tone, word, remark) = match result {
            None => (Tone::Warning, Outcome::Skip, String::new()),
            Some(Err(_)) => (Tone::Bad, Outcome::Fail, String::new()),
            Some(Ok(pass)) => {
                let value = pass.value.map(|value| format!(" is {value}")).unwrap_or_default();
                let time = pass.elapsed.map_or("passed on this code before".into(), |time| {
                    format!("{:.1} s", time.as_secs_f64())
                });
                (Tone::Good, pass.outcome, format!("{value} ({time})"))
            }
        };
        page.toned(tone, &format!("{:<6}", word.to_string()))
            .line(&format!("{}{remark}", text::line(job.name(), 60)));
    }
    if listed.len() < runs.all.len() {
        page.line(&format!(
            "and {} more, of which {} failed",
            runs.all.len() - listed.len(),
            runs.failures().count()
                - listed.iter().filter(|job| matches!(job.1, Some(Err(_)))).count()
        ));
    }
    if runs.all.is_empty() {
        page.line("No gate is active, so nothing ran.");
        page.hint("add a [[gate]] with a `name` and a `run` to ralph-git.toml");
    }
    let is_explained = |id| objection.as_ref().is_some_and(|it| it.stories.first() == Some(id));
    for (id, result) in proofs.0.iter().filter(|story| !is_explained(&story.0)).take(JOBS_SHOWN) {
        proof::brief(&mut page, id, &result.proof);
    }
    let failures: Vec<_> = runs.failures().take(FAILURES_SHOWN).collect();
    for failure in &failures {
        page.line("")
            .toned(Tone::Bad, &failure.headline())
            .line("")
            .line(&failure.transcript(OUTPUT_BUDGET / failures.len()));
        for hint in failure.hints() {
            page.hint(&hint);
        }
    }
    if !failures.is_empty() {
        page.hint("fix the cause, then try again: ralph-git check");
    }
    if let Some(refusal) = objection {
        page.line("")
            .toned(Tone::Warning, "a commit of all this would be refused: ")
            .line(&refusal.headline);
        for line in refusal.detail.lines() {
            page.line(line);
        }
        for hint in &refusal.hints {
            page.hint(hint);
        }
    }
    page.within_limit()
}
