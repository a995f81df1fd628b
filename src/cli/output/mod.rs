//! Formats results for people and for programs. Each command's text is a [`Page`], and its `--json`
//! output is a struct whose name ends in `Fields`.

pub mod alive;
pub mod bisect;
pub mod briefing;
pub mod change;
pub mod check;
pub mod ci_log;
pub mod finding;
pub mod first_run;
pub mod install;
pub mod journal;
pub mod log;
mod page;
pub mod proof;
pub mod report;
pub mod run;
pub mod status;
mod units;
pub mod verify;

pub use page::{Page, Tone};
use serde::Serialize;

use crate::ops::hook::AfterCommit;
use crate::parse::config::Level;
use crate::parse::stamp::StoryProof;
use crate::util::error::Error;
use crate::util::text;

/// Follows a list of what is out of sync.
pub const SYNC_HINT: &str = "to update the plan, the log and the stamps: ralph-git sync";

const SCHEMA: u32 = 1;
/// Each hint is cut to this length, so that one long hint cannot crowd out the others.
const LONGEST_HINT: usize = 900;

/// One JSON object: the schema's version, then `fields`.
pub fn json(fields: &impl Serialize) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct Versioned<Fields> {
        schema: u32,
        #[serde(flatten)]
        fields: Fields,
    }
    let json = serde_json::to_string_pretty(&Versioned { schema: SCHEMA, fields })?;
    // JSON allows these control characters in a string, but some terminals act on them.
    let escaped = json.chars().fold(String::with_capacity(json.len() + 1), |mut out, character| {
        match character {
            '\u{7f}'..='\u{9f}' => out.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => out.push(character),
        }
        out
    });
    Ok(ci_log::json_without_commands(&escaped) + "\n")
}

/// Formats an error within `text::MESSAGE_LIMIT`. The message is cut to make room for the hints.
pub fn error(error: &Error) -> Page {
    let hints: Vec<_> =
        error.hints.iter().take(7).map(|hint| text::clip(hint, LONGEST_HINT)).collect();
    let reserved: usize = hints.iter().map(|hint| hint.chars().count() + "hint: \n".len()).sum();
    let mut page = Page::default();
    page.toned(Tone::Bad, "ralph-git: ")
        .line(&text::clip(&error.message, text::MESSAGE_LIMIT - reserved - 20));
    for hint in &hints {
        page.hint(hint);
    }
    page
}

/// What post-commit prints: one line if all is well.
pub fn after_commit(AfterCommit { stamp, findings, status }: &AfterCommit) -> Page {
    let mut page = Page::default();
    if let (Some(iteration), Some(results)) = (stamp.iteration, &stamp.results) {
        let mut facts = vec![
            format!("iteration {iteration}"),
            format!("gates: {}", text::line(&results.to_string(), 200)),
        ];
        facts.extend(stamp.metrics.iter().map(|(name, value)| format!("{name} is {value}")));
        facts.extend(stamp.progress.map(|(done, all)| status::progress(done, all)));
        page.toned(Tone::Good, "ralph-git: ").line(&facts.join(", "));
    }
    const PROOFS_SHOWN: usize = 5;
    let mut proofs: Vec<_> = stamp.proofs.0.iter().collect();
    proofs.sort_by_key(|(_, proof)| std::cmp::Reverse(proof.proof().is_refused()));
    for (id, stamped) in proofs.into_iter().take(PROOFS_SHOWN) {
        let story = status.stories().iter().find(|story| story.id == *id);
        let waiver = story.map_or(stamped.waiver.clone(), |story| story.unproven.clone());
        page.toned(proof::tone(stamped.proof()), "ralph-git: ");
        page.text(if stamped.proof().is_refused() { "warning: " } else { "" });
        proof::brief(&mut page, id, &StoryProof { waiver, ..stamped.clone() });
    }
    let older = status
        .unresolved()
        .filter(|error| !findings.iter().any(|finding| finding.is_same_as(error)));
    for finding in findings.iter().chain(older).take(4) {
        let tone = if finding.severity == Level::Error { Tone::Bad } else { Tone::Warning };
        page.toned(tone, "ralph-git: ");
        finding::brief(&mut page, finding);
    }
    if !status.drift.is_empty() {
        let drift =
            status.drift.iter().take(3).map(ToString::to_string).collect::<Vec<_>>().join("; ");
        page.toned(Tone::Warning, "ralph-git: out of sync: ").line(&text::line(&drift, 600));
        page.hint(SYNC_HINT);
    }
    page
}
